// The matchers and formatters against the C library, on seeded random input.
#include "base/switches.h"
#include "text/character_index.h"
#include "text/format/format.h"
#include "text/regex/regex.h"
#include "text/scan.h"
#include "text/utf8.h"

#include <clocale>
#include <cmath>
#include <fnmatch.h>
#include <gtest/gtest.h>
#include <random>
#include <regex.h>
#include <set>

namespace vshvm {
namespace {

class Matching : public testing::Test {
protected:
  size_t below(size_t bound) { return random_() % bound; }
  std::string pick(std::initializer_list<const char *> choices) { return choices.begin()[below(choices.size())]; }
  std::string joined(size_t most, std::initializer_list<const char *> choices) {
    std::string text;
    for (size_t count = below(most + 1); count > 0; --count)
      text += pick(choices);
    return text;
  }
  std::string randomRegex(int depth) {
    std::string regex;
    for (size_t count = 1 + below(4); count > 0; --count) {
      regex += depth > 0 && below(4) == 0
                   ? "(" + randomRegex(depth - 1) + (below(2) ? "|" + randomRegex(depth - 1) : "") + ")"
                   : pick({"a", "b", "c", "ab", "é", "x", ".", "[ab]", "[^a]", "[[:alpha:]]", " "});
      regex += pick({"", "", "", "", "*", "+", "?", "{2}", "{1,2}"});
    }
    return regex;
  }

  std::mt19937_64 random_{1};
};

std::string describe(const std::vector<Span> &groups) {
  std::string text;
  for (const Span group : groups)
    text += group.found() ? "(" + std::to_string(group.start) + "," + std::to_string(group.end) + ")" : "(none)";
  return text;
}

std::string captures(Regex &regex, const std::string &text) {
  std::vector<Span> groups(regex.groupCount() + 1);
  return regex.search(text, 0, groups) ? describe(groups) : "";
}

// Extended regular expressions with many groups. It leaves out the kinds that glibc gets wrong.
class GroupedPatterns {
public:
  explicit GroupedPatterns(std::mt19937_64 &random) : random_(random) {}

  std::string next() {
    groupCount_ = 0;
    referable_.clear();
    std::string pattern;
    for (size_t count = 1 + below(3); count > 0; --count) {
      const int group = groupCount_ + 1;
      const Part part = !referable_.empty() && below(4) == 0 ? backReference() : repeated(2);
      // With a reference to a group that is repeated or may be empty, it misses matches.
      if (part.text.ends_with(')') && !part.hasRepeatedGroup && !part.mayBeEmpty && group <= 9)
        referable_.push_back(group);
      pattern += part.text;
    }
    return pattern;
  }

private:
  struct Part {
    std::string text;
    bool mayBeEmpty = false;
    bool hasEarlyEmptyBranch = false; // One that may be empty comes before another.
    bool hasRepeatedGroup = false, hasEmptyRound = false;
  };

  size_t below(size_t bound) { return random_() % bound; }
  std::string pick(std::initializer_list<const char *> choices) { return choices.begin()[below(choices.size())]; }
  Part backReference() { return {"\\" + std::to_string(referable_[below(referable_.size())])}; }

  static void absorb(Part &whole, const Part &part) {
    whole.text += part.text;
    whole.hasEarlyEmptyBranch |= part.hasEarlyEmptyBranch;
    whole.hasRepeatedGroup |= part.hasRepeatedGroup;
    whole.hasEmptyRound |= part.hasEmptyRound;
  }

  Part group(int depth) {
    ++groupCount_;
    Part whole{"("};
    for (size_t branches = 1 + below(5) / 3 + below(8) / 7; branches > 0; --branches) {
      whole.hasEarlyEmptyBranch |= whole.mayBeEmpty;
      bool mayBeEmpty = true;
      for (size_t count = below(10) == 0 ? 0 : 1 + below(2); count > 0; --count) {
        const Part part = repeated(depth - 1);
        absorb(whole, part);
        mayBeEmpty &= part.mayBeEmpty;
      }
      whole.mayBeEmpty |= mayBeEmpty;
      whole.text += branches > 1 ? "|" : ")";
    }
    return whole;
  }

  Part repeated(int depth) {
    const bool isGroup = depth > 0 && below(2) == 0;
    Part part = isGroup ? group(depth) : Part{pick({"a", "a", "b", "c", ".", "[ab]"})};
    // An empty round inside another repeat makes it report a group that spans several rounds. With an empty branch
    // early in a repeat it can loop for ever. And of (a*){1,2} and (a*){1,3} it keeps the empty round in only one.
    if (part.hasEmptyRound || (part.mayBeEmpty && part.hasEarlyEmptyBranch))
      return part;
    const std::string repeat = part.mayBeEmpty ? pick({"", "*", "*", "+", "?", "{2}", "{1,2}", "{2,}"})
                                               : pick({"", "", "*", "*", "+", "?", "{2}", "{0,2}", "{1,3}", "{2,}"});
    part.text += repeat;
    part.hasRepeatedGroup |= isGroup && !repeat.empty();
    part.hasEmptyRound = part.mayBeEmpty && !repeat.empty();
    part.mayBeEmpty |= repeat == "*" || repeat == "?" || repeat == "{0,2}";
    return part;
  }

  std::mt19937_64 &random_;
  int groupCount_ = 0;
  std::vector<int> referable_;
};

std::string asBasic(const std::string &extended) {
  std::string basic;
  for (const char c : extended)
    basic += contains("(){}|+?", c) ? std::string{'\\', c} : std::string{c};
  return basic;
}

class LibcRegex {
public:
  LibcRegex(const std::string &pattern, int flags)
      : locale_(newlocale(LC_ALL_MASK, "C.UTF-8", nullptr)), outer_(uselocale(locale_)) {
    EXPECT_EQ(regcomp(&compiled_, pattern.c_str(), flags), 0) << pattern;
  }
  ~LibcRegex() {
    regfree(&compiled_);
    uselocale(outer_);
    freelocale(locale_);
  }
  Span find(const std::string &text) const {
    regmatch_t match;
    return regexec(&compiled_, text.c_str(), 1, &match, 0)
               ? Span{}
               : Span{static_cast<size_t>(match.rm_so), static_cast<size_t>(match.rm_eo)};
  }
  // Where each group is, as describe() gives it.
  std::string captures(const std::string &text) const {
    std::vector<regmatch_t> matches(compiled_.re_nsub + 1);
    std::vector<Span> groups;
    if (regexec(&compiled_, text.c_str(), matches.size(), matches.data(), 0) == 0)
      for (const regmatch_t &match : matches)
        groups.push_back({static_cast<size_t>(match.rm_so), static_cast<size_t>(match.rm_eo)});
    return describe(groups);
  }

private:
  locale_t locale_, outer_;
  regex_t compiled_;
};

// There is enough text for each regex to go on to its prefilter and RE2.
TEST_F(Matching, RegexFindsWhatLibcFindsWhetherColdOrTuned) {
  for (int round = 0; round < 300; ++round) {
    const std::string pattern = pick({"", "", "", "^", "\\<"}) + randomRegex(2) + pick({"", "", "", "$", "\\>"});
    const bool ignoresCase = below(4) == 0;
    const RegexFlags flags = kRegexUtf8 | (ignoresCase ? kRegexIgnoreCase : 0);
    String error;
    const Ref<Regex> regex = Regex::compile(pattern, RegexDialect::Extended, flags, error);
    const Ref<Regex> inLines = Regex::compile(pattern, RegexDialect::Extended, flags | kRegexLines, error);
    ASSERT_TRUE(regex && inLines) << pattern << ": " << error;
    const LibcRegex reference(pattern, REG_EXTENDED | (ignoresCase ? REG_ICASE : 0));
    const std::string filler(below(2) * 40, '-');
    std::string lines;
    std::vector<size_t> matchingLines;
    for (int line = 0; line < 250; ++line) {
      const std::string text = joined(12, {"a", "b", "c", "é", "É", "A", "x", " ", "ab"}) + (line % 2 ? filler : "");
      const Span wanted = reference.find(text), found = regex->find(text);
      ASSERT_EQ(std::pair(found.start, found.end), std::pair(wanted.start, wanted.end)) << pattern << " on " << text;
      ASSERT_EQ(regex->matches(text), wanted.found()) << pattern << " on " << text;
      if (wanted.found())
        matchingLines.push_back(lines.size());
      lines += text + '\n';
    }
    for (int pass = 0; pass < 3; ++pass) {
      std::vector<size_t> found;
      for (size_t from = 0, hit; (hit = inLines->findLine(lines, from)) != kNotFound; from = lines.find('\n', hit) + 1)
        found.push_back(findLastByte(std::string_view(lines).substr(0, hit), '\n') + 1);
      ASSERT_EQ(found, matchingLines) << pattern;
    }
  }
}

TEST_F(Matching, RegexCapturesWhatLibcCaptures) {
  std::vector<std::string> patterns = {"((a*)*)*b", "((a*)+)*b",  "(a*|b)*",     "(a|b*)*c",   "(a*b*)*(b*)",
                                       "(|a)+",     "(a*){0,2}b", "(b?|a)*(a*)", "(b*|a)*(c?)"};
  for (GroupedPatterns generator(random_); patterns.size() < 3000;)
    patterns.push_back(generator.next());
  for (const std::string &extended : patterns) {
    const bool isBasic = below(2) == 0;
    const std::string pattern = isBasic ? asBasic(extended) : extended;
    String error;
    const Ref<Regex> regex = Regex::compile(pattern, isBasic ? RegexDialect::Basic : RegexDialect::Extended, 0, error);
    ASSERT_TRUE(regex) << pattern << ": " << error;
    const LibcRegex reference(pattern, isBasic ? 0 : REG_EXTENDED);
    for (int round = 0; round < 10; ++round) {
      const std::string text = joined(7, {"a", "a", "b", "b", "c"});
      EXPECT_EQ(captures(*regex, text), reference.captures(text)) << pattern << " on " << text;
    }
  }
}

TEST_F(Matching, LongListsMatchAsTheyDoUnfactored) {
  for (int round = 0; round < 300; ++round) {
    std::string list;
    for (size_t count = 20 + below(20); count > 0; --count)
      list += pick({"a", "b", "A", "é", "."}) +
              joined(4, {"a", "b", "c", "B", "É", "a", "b", ".", "[ab]", "b*", "(c|ab)", "\\b", "$"}) +
              (count > 1 ? "|" : "");
    const std::string pattern = below(2) ? list : "(" + list + ")" + pick({"c", "(b*)", "+$"});
    const RegexDialect dialect = below(2) ? RegexDialect::Rust : RegexDialect::Extended;
    const RegexFlags flags = kRegexUtf8 | (below(3) ? 0 : kRegexIgnoreCase) | (below(3) ? 0 : kRegexWholeWord);
    String error;
    const Ref<Regex> factored = Regex::compile(pattern, dialect, flags, error);
    const Switches usual = std::exchange(switches, {.isPlain = true});
    const Ref<Regex> plain = Regex::compile(pattern, dialect, flags, error);
    switches = usual;
    ASSERT_TRUE(factored && plain) << pattern << ": " << error;
    for (int line = 0; line < 30; ++line) {
      const std::string text = joined(8, {"a", "b", "c", "A", "é", " ", "ab"});
      ASSERT_EQ(captures(*factored, text), captures(*plain, text)) << pattern << " on " << text;
    }
  }
}

TEST_F(Matching, VeryLongListsOfStringsFindEachOne) {
  const auto word = [&] { return pick({"aa", "ab", "é", "Ba", "cc"}) + "-" + std::to_string(below(1'000'000)) + ";"; };
  std::vector<std::string> words(6000);
  std::string list, text;
  for (std::string &each : words)
    list += (list.empty() ? "" : "\n") + (each = word());
  const std::set<std::string> known(words.begin(), words.end());
  std::vector<size_t> wanted, found;
  for (int count = 0; count < 5000; ++count) {
    const std::string next = below(3) ? word() : words[below(words.size())];
    if (known.contains(next))
      wanted.push_back(text.size());
    text += next;
  }
  String error;
  const Ref<Regex> regex = Regex::compile(list, RegexDialect::Fixed, kRegexUtf8 | kRegexList, error);
  for (Span match = regex->find(text); match.found(); match = regex->find(text, match.end))
    found.push_back(match.start);
  EXPECT_EQ(found, wanted);
}

TEST_F(Matching, RegexTakesLinearWorkOnLongLists) {
  const auto workFor = [&](size_t count, RegexDialect dialect) {
    const auto word = [&] { return std::to_string(100'000'000 + below(900'000'000)); };
    std::string list = "x+y", text;
    for (size_t index = 0; index < count; ++index) {
      list += "|" + (index % 10 ? word() : pick({"[0-9]+z", "^", ".*q"}) + word());
      text += word() + '\n';
    }
    Meter meter;
    const Meter::Scope scope(&meter);
    String error;
    Regex::compile(list, dialect, kRegexLines, error)->find(text);
    return Meter::kWorkPerSlice - meter.fuel;
  };
  for (const RegexDialect dialect : {RegexDialect::Egrep, RegexDialect::Rust})
    EXPECT_LT(workFor(20000, dialect), 20 * workFor(2000, dialect));
}

TEST_F(Matching, RegexTakesLinearWorkOnNestedRepeats) {
  const std::string text(20000, 'a');
  for (const char *pattern : {"(a*)*b", "(a|aa)+b", "(.*)(.*)(.*)b", "(a?){20}a{20}b"}) {
    Meter meter;
    const Meter::Scope scope(&meter);
    String error;
    Span groups[2];
    EXPECT_FALSE(Regex::compile(pattern, RegexDialect::Extended, 0, error)->search(text, 0, groups));
    EXPECT_LT(-meter.fuel, 1000 * static_cast<int64_t>(text.size())) << pattern;
  }
}

std::string allCaptures(Regex &regex, const std::string &text, size_t groupCount, SearchSeries *series) {
  std::string all;
  std::vector<Span> groups(groupCount + 1);
  for (size_t from = 0; regex.search(text, from, groups, series); from = groups[0].end + (groups[0].size() == 0))
    all += describe(groups) + '\n';
  return all;
}

TEST_F(Matching, ASeriesOfSearchesFindsWhatSeparateOnesFind) {
  GroupedPatterns generator(random_);
  for (int round = 0; round < 600; ++round) {
    // One branch reads on to a rare x, which makes the searches share what they learn.
    const std::string far = pick({".*x", "[abc]+x", "(a|b|c)*x", "[abc]*bx"}), near = generator.next();
    if (contains(near, '\\'))
      continue;
    const std::string pattern = below(2) ? far + "|" + near : near + "(" + far + ")?";
    std::string text;
    while (text.size() < 400)
      text += below(150) ? pick({"a", "a", "b", "c"}) : pick({"x", " "});
    for (const RegexDialect dialect : {RegexDialect::Extended, RegexDialect::Rust}) {
      String error;
      const Ref<Regex> regex = Regex::compile(pattern, dialect, 0, error);
      ASSERT_TRUE(regex) << pattern << ": " << error;
      SearchSeries series;
      const size_t count = below(2) ? regex->groupCount() : 0;
      EXPECT_EQ(allCaptures(*regex, text, count, &series), allCaptures(*regex, text, count, nullptr))
          << pattern << " on " << text;
    }
  }
}

TEST_F(Matching, ASeriesOfSearchesForgetsWhenAnotherComesBetween) {
  String error;
  const Ref<Regex> regex = Regex::compile("a+x|a", RegexDialect::Extended, 0, error);
  const std::string plain(1000, 'a'), ended = plain + 'x';
  SearchSeries first, second;
  EXPECT_EQ(regex->find(ended, 0, &first).end, ended.size());
  for (size_t from = 0; from < 100; ++from)
    EXPECT_EQ(regex->find(plain, from, &second).end, from + 1);
  EXPECT_EQ(regex->find(ended, 100, &first).end, ended.size());
}

TEST_F(Matching, ASeriesOfSearchesTakesLinearWork) {
  const std::string text(20000, 'a');
  for (const char *pattern : {"a+x|a", "a(.*x)?", "(aa)*x|", "(a|b)+x|a"}) {
    for (const RegexDialect dialect : {RegexDialect::Extended, RegexDialect::Rust}) {
      Meter meter;
      const Meter::Scope scope(&meter);
      String error;
      SearchSeries series;
      allCaptures(*Regex::compile(pattern, dialect, 0, error), text, 1, &series);
      EXPECT_LT(-meter.fuel, 200 * static_cast<int64_t>(text.size())) << pattern;
    }
  }
}

TEST_F(Matching, PatternAgreesWithFnmatchOnEveryPrefixAndSuffix) {
  for (int round = 0; round < 4000; ++round) {
    // The C library mishandles a group after a star, so the two are kept apart.
    const std::string glob = joined(3, {"a", "b", "?", "[ab]", "+(a|bc)", "?(b)", "!(a*)", "*(ab|c)"}) +
                             joined(4, {"a", "bc", "*", "*", "?", "[!a]", "\\a"});
    const Ref<Pattern> pattern = Pattern::compile(glob, kPatternExtglob);
    const std::string text = joined(7, {"a", "b", "c"});
    size_t prefixes[2] = {kNotFound, kNotFound}, suffixes[2] = {kNotFound, kNotFound};
    for (size_t size = 0; size <= text.size(); ++size)
      for (size_t *lengths : {prefixes, suffixes})
        if (fnmatch(glob.c_str(), text.substr(lengths == prefixes ? 0 : text.size() - size, size).c_str(),
                    FNM_EXTMATCH) == 0)
          lengths[0] = std::min(lengths[0], lengths[1] = size);
    ASSERT_EQ(pattern->matches(text), prefixes[1] == text.size()) << glob << " on " << text;
    for (const bool longest : {false, true}) {
      ASSERT_EQ(pattern->matchPrefix(text, longest), prefixes[longest]) << glob << " on " << text;
      ASSERT_EQ(pattern->matchSuffix(text, longest), suffixes[longest]) << glob << " on " << text;
    }
  }
}

TEST_F(Matching, ScansAgreeWithTheStandardLibrary) {
  for (int round = 0; round < 4000; ++round) {
    const std::string text = joined(150, {"a", "a", "b", "\n", "é"}), needle = joined(5, {"a", "b", "é"});
    const size_t from = below(text.size() + 1);
    ASSERT_EQ(findLiteral(text, needle, from), text.find(needle, from));
    ASSERT_EQ(LiteralFinder(needle).find(text, from), text.find(needle, from));
    ASSERT_EQ(findLastByte(text, '\n'), text.rfind('\n'));
    ASSERT_EQ(countByte(text, 'b'), static_cast<size_t>(std::count(text.begin(), text.end(), 'b')));
    ASSERT_EQ(countCharacters(text), text.size() - countByte(text, '\xC3'));
  }
}

TEST_F(Matching, Utf8IsCountedAndCheckedAsDecodingGoes) {
  for (int round = 0; round < 4000; ++round) {
    const auto valid = [&] { return joined(30, {"a", "é", "€", "😀", "\xE0\xA0\x80", "\xED\x9F\xBF"}); };
    const std::string text =
        valid() +
        pick({"", "\x80", "\xC0\x80", "\xE0\x80\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE2\x82", "\xFF"}) +
        valid();
    size_t count = 0, firstInvalid = text.size();
    for (size_t offset = 0; offset < text.size(); offset += decodeUtf8(text, offset).length) {
      ASSERT_EQ(characterOffset(text, count++), offset);
      if (!decodeUtf8(text, offset).isValid())
        firstInvalid = std::min(firstInvalid, offset);
    }
    ASSERT_EQ(countCharacters(text), count);
    ASSERT_EQ(validUtf8PrefixLength(text), firstInvalid);
  }
}

TEST_F(Matching, CharacterIndexAgreesWithCountingAsTheTextGrows) {
  for (int round = 0; round < 30; ++round) {
    const std::string all = joined(1500, {"a", "a", "é", "€", "😀", "\x80", "\xE2\x82", "\xF0"});
    CharacterIndex index;
    for (size_t size = 0; size < all.size(); size += below(40)) {
      const std::string_view whole(all.data(), size), part = whole.substr(below(size + 1), below(2 * size + 1));
      const size_t character = below(part.size() + 2);
      ASSERT_EQ(index.count(whole, part), countCharacters(part));
      ASSERT_EQ(index.offsetOf(whole, part, character), characterOffset(part, character));
    }
  }
}

TEST_F(Matching, FloatsAreFormattedAndParsedAsLibcDoes) {
  for (int round = 0; round < 20000; ++round) {
    const double value = below(3)
                             ? std::ldexp(static_cast<double>(below(100000)) - 500, static_cast<int>(below(100)) - 60)
                             : static_cast<double>(below(1000000)) / 1000;
    const std::string format = "%" + joined(2, {"-", "+", "0", " ", "#"}) + pick({"", "12"}) +
                               pick({"", ".0", ".2", ".17", ".30"}) + pick({"f", "e", "g", "G"});
    Conversion conversion;
    conversion.letter = format[parseConversion(format, 1, conversion)];
    if (conversion.alternate && toLower(conversion.letter) == 'g') // It drops a zero when rounding adds a digit.
      continue;
    String ours;
    appendFloat(ours, conversion, value);
    char wanted[128];
    std::snprintf(wanted, sizeof wanted, format.c_str(), value);
    ASSERT_EQ(std::string_view(ours), wanted) << format;
    double parsed = 0;
    parseFloatPrefix(ours, parsed);
    ASSERT_EQ(parsed, std::strtod(wanted, nullptr)) << wanted;
  }
}

} // namespace
} // namespace vshvm
