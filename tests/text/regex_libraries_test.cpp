// Our own matcher against RE2 and Oniguruma on seeded random input, and those two under the meter.
#include "base/switches.h"
#include "text/regex/engines.h"
#include "text/regex/out_of_memory.h"

#include <gtest/gtest.h>
#include <random>
#include <re2/re2.h>

namespace vshvm {
namespace {

using Choices = std::initializer_list<const char *>;

class RegexLibraries : public testing::Test {
protected:
  size_t below(size_t bound) { return random_() % bound; }
  std::string pick(Choices choices) { return choices.begin()[below(choices.size())]; }
  std::string joined(size_t most, Choices choices) {
    std::string text;
    for (size_t count = below(most + 1); count > 0; --count)
      text += pick(choices);
    return text;
  }
  // Nothing that is repeated may be empty, since each library has its own rules for that.
  std::string randomPattern(int depth, Choices anchors) {
    std::string pattern;
    for (size_t count = 1 + below(3); count > 0; --count) {
      if (below(5) == 0)
        pattern += pick(anchors);
      if (depth > 0 && below(3) == 0)
        pattern += "(" + randomPattern(depth - 1, anchors) + (below(2) ? "|" + randomPattern(0, anchors) : "") + ")";
      else
        pattern += pick({"a", "b", "ab", "B", "[Bb]", "é", ".", "[a-c]", "[^a]", "[à-ÿ]", "\\w", "\\d", "\\s", " "});
      pattern += count == 1 ? pick({"", "", "+", "+?", "{2}"}) : pick({"", "", "*", "*?", "?", "+", "{0,2}"});
    }
    return below(6) == 0 ? pattern + pick(anchors) : pattern;
  }
  std::string randomText(size_t most) { return joined(most, {"a", "a", "b", "b", "B", "c", "é", "1", " ", "-", "€"}); }

private:
  std::mt19937_64 random_{1};
};

Ref<Regex> compile(const std::string &pattern, RegexDialect dialect, RegexFlags flags) {
  String error;
  Ref<Regex> regex = Regex::compile(pattern, dialect, flags, error);
  EXPECT_TRUE(regex) << pattern << ": " << error;
  return regex;
}

using Groups = std::vector<std::pair<size_t, size_t>>;

Groups groupsOf(Regex &regex, std::string_view text, size_t from = 0) {
  std::vector<Span> spans(regex.groupCount() + 1);
  Groups groups;
  if (regex.search(text, from, spans))
    for (const Span span : spans)
      groups.emplace_back(span.start, span.end);
  return groups;
}

Groups groupsOf(const RE2 &regex, const std::string &text) {
  std::vector<re2::StringPiece> pieces(regex.NumberOfCapturingGroups() + 1);
  Groups groups;
  if (!regex.Match(text, 0, text.size(), RE2::UNANCHORED, pieces.data(), static_cast<int>(pieces.size())))
    return groups;
  for (const re2::StringPiece piece : pieces) {
    const size_t start = piece.data() ? piece.data() - text.data() : kNotFound;
    groups.emplace_back(start, start + piece.size());
  }
  return groups;
}

std::vector<size_t> matchingLines(Regex &regex, std::string_view lines, char terminator) {
  std::vector<size_t> ends;
  for (size_t hit = regex.findLine(lines, 0); hit != kNotFound; hit = regex.findLine(lines, ends.back() + 1))
    ends.push_back(lines.find(terminator, hit));
  return ends;
}

TEST_F(RegexLibraries, OurMatcherCapturesWhatRe2Does) {
  for (int round = 0; round < 1000; ++round) {
    const std::string pattern = randomPattern(2, {"^", "$", "\\b"});
    const Ref<Regex> ours = compile(pattern, RegexDialect::Perl, kRegexUtf8);
    const RE2 theirs(pattern);
    for (int line = 0; line < 10; ++line) {
      const std::string text = randomText(10);
      ASSERT_EQ(groupsOf(*ours, text), groupsOf(theirs, text)) << pattern << " on " << text;
    }
  }
}

TEST_F(RegexLibraries, OurMatcherCapturesWhatOnigurumaDoes) {
  for (int round = 0; round < 1000; ++round) {
    // Oniguruma misses matches of \b.*x, so anchors at words come only at the end.
    const std::string pattern = randomPattern(2, {"^", "$", "\\A", "\\z"}) + pick({"", "", "\\b", "\\B"});
    const RegexFlags flags = kRegexUtf8 | (below(3) ? 0 : kRegexIgnoreCase) | (below(3) ? 0 : kRegexDotAll);
    String error;
    const Ref<Regex> ours = compile(pattern, RegexDialect::Jq, flags),
                     theirs = regex::makeJqRegex(pattern, flags, error);
    ASSERT_TRUE(theirs) << pattern << ": " << error;
    for (int line = 0; line < 10; ++line) {
      const std::string start = randomText(4), text = start + pick({"", "", "\n"}) + randomText(6);
      const size_t from = below(3) ? 0 : start.size();
      ASSERT_EQ(groupsOf(*ours, text, from), groupsOf(*theirs, text, from)) << pattern << " on " << text;
    }
  }
}

// The look-ahead changes nothing but who runs the pattern.
TEST_F(RegexLibraries, APatternMeansTheSameWhenWrittenForOniguruma) {
  for (int round = 0; round < 1000; ++round) {
    const std::string pattern = randomPattern(2, {"^", "$", "\\b", "\\Z", "\\K"});
    RegexFlags flags = below(2) ? kRegexLines : kRegexMultiline;
    for (const RegexFlags flag : {kRegexIgnoreCase, kRegexWholeWord, kRegexWholeLine, kRegexUtf8, kRegexUtf8})
      flags |= below(3) ? 0 : flag;
    if (!(flags & kRegexUtf8) && !isAscii(pattern))
      flags |= kRegexUtf8;
    const Ref<Regex> ours = compile(pattern, RegexDialect::Perl, flags);
    const Ref<Regex> theirs = compile(below(2) ? "(?=)" + pattern : pattern + "(?!(?!))", RegexDialect::Perl, flags);
    for (int line = 0; line < 10; ++line) {
      const std::string invalid = flags & kRegexWholeWord ? "" : pick({"", "", "", "\xFF", "\xC3"});
      const std::string text = randomText(5) + invalid + pick({"", "\n"}) + randomText(5);
      ASSERT_EQ(groupsOf(*ours, text), groupsOf(*theirs, text)) << pattern << " " << flags << " on " << text;
    }
  }
}

// The (?!(?!)) always holds, and takes the pattern from our matcher to Oniguruma.
TEST_F(RegexLibraries, OuterLookAroundAndBackReferencesMatchAsInOniguruma) {
  for (int round = 0; round < 1500; ++round) {
    std::string pattern =
        pick({"", "(?<=a)", "(?<=é)", "(?<=.b)", "(?<=^a)", "(?<=(a|b))", "(?<=\\b[^a]{2})", "(?<=)"});
    pattern += randomPattern(1, {"^", "$", "\\b", "\\K"});
    pattern += below(4) ? "(?=" + randomPattern(1, {"$", "\\b"}) + ")" : "";
    if (below(3) == 0)
      pattern = "(" + randomPattern(0, {"^", "\\b"}) + ")" + pick({"", " ", ".*", "?"}) + pick({"\\1", "\\1+", "\\1$"});
    const RegexFlags flags = kRegexUtf8 | (below(2) ? kRegexLines : 0) | (below(3) ? 0 : kRegexIgnoreCase);
    const Ref<Regex> ours = compile(pattern, RegexDialect::Perl, flags);
    const Ref<Regex> theirs = compile("(?!(?!))" + pattern, RegexDialect::Perl, flags);
    for (int line = 0; line < 10; ++line) {
      const std::string start = randomText(4), text = start + pick({"", "", "\n"}) + randomText(8);
      const size_t from = below(2) ? 0 : start.size();
      ASSERT_EQ(groupsOf(*ours, text, from), groupsOf(*theirs, text, from)) << pattern << " on " << text << from;
      ASSERT_EQ(ours->matches(text), theirs->matches(text)) << pattern << " on " << text;
    }
  }
}

TEST_F(RegexLibraries, ALargeSetIsWrittenOnceForOniguruma) {
  std::string pattern = "(?<!\\p{L})\\p{Lu}0";
  for (int count = 1; count <= 3000; ++count)
    pattern += "|(?<=a\\p{L})\\p{L}+(x)" + std::to_string(count) + "\\b";
  Meter meter;
  meter.memoryLimit = 16 << 20;
  const Meter::Scope scope(&meter);
  const Groups groups = groupsOf(*compile(pattern, RegexDialect::Perl, kRegexUtf8), "aжéx3000");
  ASSERT_EQ(groups.size(), 3001U);
  EXPECT_EQ(groups[0], Groups::value_type(3, 10));
  EXPECT_EQ(groups[3000], Groups::value_type(5, 6));
}

TEST_F(RegexLibraries, AListFindsItsWordsAtEveryOffset) {
  std::vector<std::string> words(1000);
  std::string list;
  for (std::string &word : words) {
    for (size_t count = 5 + below(6); count > 0; --count)
      word += static_cast<char>('a' + below(26));
    list += (list.empty() ? "" : "\n") + word;
  }
  const Ref<Regex> regex = compile(list, RegexDialect::Fixed, kRegexList);
  EXPECT_FALSE(regex->matches(std::string(1'000'000, '-')));
  for (size_t index = 0; index < words.size(); ++index) {
    const size_t start = index % 50 == 0 ? Meter::kWorkPerSlice - 10 + index / 50 : below(20);
    ASSERT_EQ(regex->find(std::string(start, '-') + words[index] + std::string(below(10), '-')).start, start);
  }
}

TEST_F(RegexLibraries, LargeInputsMatchAsTheyDoWithoutRe2) {
  for (int round = 0; round < 200; ++round) {
    const bool isPosix = below(2) == 0;
    const auto next = [&] {
      return isPosix ? randomPattern(1, {"^", "$", "\\b", "\\B", "\\<", "\\>"})
                     : randomPattern(1, {"^", "$", "\\b", "\\Z"});
    };
    const std::string pattern = next() + pick({"", ".*", "|"}) + next() + next();
    RegexFlags flags = below(4) ? kRegexUtf8 : 0;
    for (const RegexFlags flag : {kRegexIgnoreCase, kRegexWholeWord, kRegexNulLines, kRegexMultiline})
      flags |= below(4) ? 0 : flag;
    const char terminator = flags & kRegexNulLines ? '\0' : '\n';
    const RegexDialect dialect = isPosix ? RegexDialect::Extended : RegexDialect::Perl;
    std::vector<std::string> texts(300);
    std::string lines;
    for (std::string &text : texts) {
      text = joined(30, {"a", "b", "c", " ", "-"}) + randomText(6) + pick({"", "", "\xFF", "\xE0\x80\x80"}) +
             randomText(4);
      lines += text + terminator;
    }
    const Ref<Regex> quick = compile(pattern, dialect, flags),
                     quickInLines = compile(pattern, dialect, flags | kRegexLines);
    const Switches usual = std::exchange(switches, {.isPlain = true});
    const Ref<Regex> plain = compile(pattern, dialect, flags),
                     plainInLines = compile(pattern, dialect, flags | kRegexLines);
    switches = usual;
    quick->matches(lines);
    ASSERT_EQ(matchingLines(*quickInLines, lines, terminator), matchingLines(*plainInLines, lines, terminator))
        << pattern << " " << flags;
    for (const std::string &text : texts)
      ASSERT_EQ(quick->matches(text), plain->matches(text)) << pattern << " " << flags << " on " << text;
  }
}

// It has more states than fit in any allowance.
TEST_F(RegexLibraries, Re2StaysWithinASmallSandbox) {
  std::string lines;
  while (lines.size() < 200'000)
    lines += joined(80, {"a", "b"}) + '\n';
  const std::string match = 'a' + std::string(20, 'b') + "c\n";
  Meter meter;
  meter.memoryLimit = 1 << 20;
  const Meter::Scope scope(&meter);
  EXPECT_EQ(matchingLines(*compile("a[ab]{20}[^ab]", RegexDialect::Extended, kRegexLines), lines + match, '\n'),
            std::vector{lines.size() + match.size() - 1});
  EXPECT_EQ(meter.memoryUsed, 0);
}

TEST_F(RegexLibraries, ManyRe2sLeaveTheMemoryToTheScript) {
  std::string text;
  while (text.size() < 10'000)
    text += "some words of text here ";
  Meter meter;
  meter.memoryLimit = 16 << 20;
  const Meter::Scope scope(&meter);
  std::vector<int64_t> used;
  for (int round = 0; round < 2; ++round) {
    std::vector<Ref<Regex>> regexes;
    for (int count = 0; count < 300; ++count) {
      regexes.push_back(compile("[a-z]+ *[a-z]*[a-z]{12}", RegexDialect::Extended, 0));
      ASSERT_FALSE(regexes.back()->matches(text));
    }
    used.push_back(meter.memoryUsed);
  }
  EXPECT_LT(used[0], 4 << 20);
  EXPECT_EQ(used[1], used[0]); // What the first round gave back, the second could take.
  EXPECT_EQ(meter.memoryUsed, 0);
}

struct Deadline final : Meter {
  void checkDeadline() override {
    if (--checksLeft < 0)
      exceed(Limit::Time);
  }
  int checksLeft = INT32_MAX;
};

// Neither has a retry or a jump for the library's own limits to count.
TEST_F(RegexLibraries, OnigurumaIsInterruptedAndFreesItsMemory) {
  const std::string text = std::string(100'000, 'a') + '\n';
  std::string lookAheads;
  for (int count = 0; count < 10'000; ++count)
    lookAheads += "(?=.*)";
  for (const std::string &pattern : {lookAheads + "a", std::string("^(?:(?=.*+).)*")}) {
    Deadline meter;
    const Meter::Scope scope(&meter);
    Ref<Regex> regex = compile(pattern, RegexDialect::Jq, kRegexUtf8);
    meter.checksLeft = 1;
    EXPECT_THROW(regex->matches(text), LimitExceeded);
    meter.checksLeft = INT32_MAX;
    EXPECT_TRUE(regex->matches("a"));
    regex = nullptr;
    EXPECT_EQ(meter.memoryUsed, 0);
  }
}

// The .* is one instruction, and with no z to come back to it allocates nothing.
TEST_F(RegexLibraries, OnigurumaLooksAtTheClockInsideALongLine) {
  const std::string text = std::string(size_t{100} << 16, 'a');
  Deadline meter;
  const Meter::Scope scope(&meter);
  EXPECT_TRUE(compile("^(?!.*z)", RegexDialect::Jq, kRegexUtf8)->matches(text));
  EXPECT_GE(INT32_MAX - meter.checksLeft, 100);
}

TEST_F(RegexLibraries, OnigurumaHoldsOneCopyOfItsStack) {
  const std::string text = std::string(700'000, 'a'); // Its stack doubles to 24 MiB.
  Meter meter;
  meter.memoryLimit = 26 << 20;
  const Meter::Scope scope(&meter);
  EXPECT_TRUE(compile("^(?=a).*a$", RegexDialect::Jq, kRegexUtf8)->matches(text));
  EXPECT_THROW(compile("^(?=a).*a$", RegexDialect::Jq, kRegexUtf8)->matches(text + text), RegexOutOfMemory);
  EXPECT_EQ(meter.memoryUsed, 0);
}

TEST_F(RegexLibraries, OnigurumaCanRunOutOfMemoryAnywhere) {
  const std::string text = std::string(300, '(') + "é" + std::string(300, ')');
  bool hasMatched = false;
  for (int64_t limit = 0; !hasMatched; limit += 16 + limit / 64) {
    Meter meter;
    meter.memoryLimit = limit;
    const Meter::Scope scope(&meter);
    try {
      hasMatched =
          compile("(?<n>\\((?:\\p{L}|\\g<n>)\\))(*COUNT)", RegexDialect::Jq, kRegexUtf8)->find(text).start == 0;
      ASSERT_TRUE(hasMatched);
    } catch (const LimitExceeded &exceeded) {
      ASSERT_EQ(exceeded.limit, Limit::Memory);
    }
    ASSERT_EQ(meter.memoryUsed, 0) << limit;
  }
}

} // namespace
} // namespace vshvm
