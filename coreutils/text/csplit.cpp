#include "coreutils/common/inputs.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/sizes.h"
#include "coreutils/text/float_format.h"
#include "text/regex/regex.h"

namespace vshvm {
namespace {

constexpr std::string_view kOutOfRange = "line number out of range";

struct CsplitOptions {
  std::string_view prefix = "xx", digits = "2";
  std::optional<std::string_view> format;
  bool keepsFiles = false, dropsMatches = false, isQuiet = false, skipsEmpty = false;
};

constexpr Option kOptions[] = {
    value<&CsplitOptions::format>('b', "suffix-format", "FORMAT",
                                  "number the pieces with this format, by default %02d"),
    value<&CsplitOptions::prefix>('f', "prefix", "PREFIX", "start their names with PREFIX, by default xx"),
    flag<&CsplitOptions::keepsFiles>('k', "keep-files", "keep the pieces after an error"),
    flag<&CsplitOptions::dropsMatches>(0, "suppress-matched", "leave out the lines that pieces would start with"),
    value<&CsplitOptions::digits>('n', "digits", "N", "number the pieces with N digits"),
    flag<&CsplitOptions::isQuiet>('s', "quiet", "do not write the size of each piece"),
    flag<&CsplitOptions::isQuiet>('q', "silent", ""),
    flag<&CsplitOptions::skipsEmpty>('z', "elide-empty-files", "make no empty pieces"),
};

struct Rule {
  std::string_view text;
  Ref<Regex> regex = {};
  int64_t number = 0; // A line, or an offset from the match.
  uint64_t repeats = 0;
  bool repeatsForever() const { return repeats == UINT64_MAX; }
};

Rule parseRegexRule(Process &proc, std::string_view text) {
  const size_t end = text.rfind(text[0]);
  if (end == 0)
    proc.die(1, text, ": closing delimiter '", text[0], "' missing");
  String error;
  Rule rule{text, Regex::cached(proc.cache(), text.substr(1, end - 1), RegexDialect::Basic,
                                proc.usesUtf8() ? kRegexUtf8 : 0, error)};
  if (!rule.regex)
    proc.die(1, quoted(proc, text), ": invalid regular expression: ", error);
  const std::optional<int64_t> offset = end + 1 == text.size() ? 0 : parseInteger(text.substr(end + 1));
  if (!offset || *offset > INT32_MAX || *offset < INT32_MIN)
    proc.die(1, quoted(proc, text), ": integer expected after delimiter");
  rule.number = *offset;
  return rule;
}

Vector<Rule> parseRules(Process &proc, Args words) {
  Vector<Rule> rules;
  int64_t lastLine = 0;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string_view text = words[i];
    if (text.starts_with('/') || text.starts_with('%')) {
      rules.push_back(parseRegexRule(proc, text));
    } else {
      const int64_t line = parseInteger(text).value_or(-1);
      if (line < 0)
        proc.die(1, quoted(proc, text), ": invalid pattern");
      if (line == 0)
        proc.die(1, text, ": line number must be greater than zero");
      if (line < lastLine)
        proc.die(1, "line number ", quoted(proc, text), " is smaller than preceding line number, ", lastLine);
      if (std::exchange(lastLine, line) == line)
        proc.warn("warning: line number ", quoted(proc, text), " is the same as preceding line number");
      rules.push_back({text, {}, line});
    }
    if (i + 1 == words.size() || !words[i + 1].starts_with('{'))
      continue;
    const std::string_view count = words[++i];
    if (!count.ends_with('}'))
      proc.die(1, quoted(proc, count), ": '}' is required in repeat count");
    const ParsedSize repeats = count == "{*}" ? ParsedSize{UINT64_MAX} : parseSize(count.substr(1, count.size() - 2));
    if (!repeats.isValid())
      proc.die(1, quoted(proc, count.substr(0, count.size() - 1)), "}: integer required between '{' and '}'");
    rules.back().repeats = repeats.value;
  }
  return rules;
}

class Splitter {
public:
  Splitter(Process &proc, const CsplitOptions &options) : proc_(proc), options_(options) {
    if (!options.format) {
      format_.conversion = {
          .width = static_cast<int>(parseCountOrDie(proc, options.digits, "invalid number", {0, INT32_MAX})),
          .zeroPad = true,
          .letter = 'd'};
      return;
    }
    if (!contains(*options.format, '%'))
      proc.die(1, "missing % conversion specification in suffix");
    if (format_ = FloatFormat::parse(proc, *options.format); !contains("diouxX", format_.conversion.letter))
      proc.die(1, "invalid conversion specifier in suffix: ", format_.conversion.letter);
  }

  void run(Reader input, const Vector<Rule> &rules) {
    input_ = std::move(input);
    for (const Rule &rule : rules)
      for (uint64_t round = 0; round <= rule.repeats; ++round)
        if (!(rule.regex ? splitAtMatch(rule, round) : splitAtLine(rule, round)))
          return;
    openPiece();
    passUpTo(kEnd);
    closePiece();
  }

private:
  static constexpr uint64_t kEnd = UINT64_MAX;

  // Reads until line `index` is held. Lines that were passed make room for it.
  bool hasLine(uint64_t index) {
    while (index >= base_ + lines_.size()) {
      const Chunk text = input_.nextLines();
      if (input_.error()) {
        proc_.warn("read error: ", input_.error().message());
        giveUp();
      }
      if (!text)
        return false;
      if (2 * (first_ - base_) >= lines_.size()) {
        lines_.erase(lines_.begin(), lines_.begin() + static_cast<ptrdiff_t>(first_ - base_));
        base_ = first_;
      }
      forEachLine(text.view(), '\n', [&](std::string_view line) {
        const size_t start = line.data() - text.data();
        lines_.push_back(text.slice(start, std::min(line.size() + 1, text.size() - start)));
      });
    }
    return true;
  }

  // Gives the lines before `end` to the open piece, or else drops them. False if the input ends sooner.
  bool passUpTo(uint64_t end) {
    for (; first_ < end && hasLine(first_); ++first_) {
      proc_.work();
      if (!piece_)
        continue;
      piece_->write(lines_[first_ - base_].view());
      size_ += lines_[first_ - base_].size();
    }
    searched_ = std::max(searched_, first_);
    return first_ >= end;
  }

  void openPiece() {
    proc_.work(16);
    String name = concat(options_.prefix, format_.prefix);
    appendInteger(name, format_.conversion, static_cast<int64_t>(names_.size()));
    piece_ = openOutputOrDie(proc_, names_.emplace_back(name + format_.suffix));
    size_ = 0;
  }

  void closePiece() {
    if (!piece_)
      return;
    if (const Error error = piece_->flush())
      proc_.exit(warnOfFailure(proc_, "write error for", names_.back(), error));
    piece_.reset();
    if (size_ == 0 && options_.skipsEmpty) {
      proc_.files().unlink(names_.back());
      names_.pop_back();
    } else if (!options_.isQuiet) {
      proc_.out().print(size_, '\n');
    }
  }

  [[noreturn]] void giveUp() {
    closePiece();
    for (size_t i = 0; i < names_.size() && !options_.keepsFiles; ++i)
      proc_.files().unlink(names_[i]);
    proc_.exit(1);
  }

  [[noreturn]] void fail(const Rule &rule, std::string_view problem, uint64_t round) {
    proc_.warn(quoted(proc_, rule.text), ": ", problem, round ? concat(" on repetition ", round) : "");
    giveUp();
  }

  bool splitAtLine(const Rule &rule, uint64_t round) {
    openPiece();
    if (options_.dropsMatches && !hasLine(searched_))
      fail(rule, kOutOfRange, round);
    if (!hasLine(first_))
      proc_.die(1, "input disappeared");
    if (!passUpTo(rule.number * (round + 1) - 1))
      fail(rule, kOutOfRange, round);
    closePiece();
    if (options_.dropsMatches)
      passUpTo(first_ + 1);
    else if (!hasLine(searched_))
      fail(rule, kOutOfRange, round);
    return true;
  }

  // False once the input has run out under {*}.
  bool splitAtMatch(const Rule &rule, uint64_t round) {
    if (rule.text[0] == '/')
      openPiece();
    const uint64_t heldBack = std::max<int64_t>(-rule.number, 0);
    for (; hasLine(searched_); ++searched_) {
      const std::string_view line = lines_[searched_ - base_].view();
      proc_.work();
      if (rule.regex->matches(line.substr(0, line.size() - line.ends_with('\n'))))
        break;
      passUpTo(searched_ - std::min(searched_, heldBack));
    }
    if (!hasLine(searched_)) {
      passUpTo(kEnd);
      if (!rule.repeatsForever())
        fail(rule, "match not found", round);
      closePiece();
      return false;
    }
    const int64_t end = static_cast<int64_t>(searched_++) + rule.number;
    if (end < static_cast<int64_t>(first_) || !passUpTo(end))
      fail(rule, kOutOfRange, 0);
    closePiece();
    passUpTo(end + options_.dropsMatches);
    searched_ = std::max<uint64_t>(searched_, end + 1);
    return true;
  }

  Process &proc_;
  const CsplitOptions &options_;
  FloatFormat format_;
  Reader input_;
  Vector<Chunk> lines_; // With their newlines, from line base_ on.
  Vector<String> names_;
  std::optional<Writer> piece_;
  uint64_t size_ = 0, base_ = 0;
  uint64_t first_ = 0, searched_ = 0; // The first lines not yet passed, and not yet searched.
};

int runCsplit(Process &proc, CsplitOptions &options, Args operands) {
  requireOperands(proc, operands, 2);
  Splitter splitter(proc, options);
  Result<Reader> input = proc.openInput(operands[0]);
  if (!input)
    return proc.warn("cannot open ", quoteName(operands[0]), " for reading: ", input.error().message());
  splitter.run(std::move(*input), parseRules(proc, operands.subspan(1)));
  return 0;
}

} // namespace

extern constexpr Command csplitCommand = makeCommand<runCsplit>(
    {.name = "csplit",
     .usage = "[OPTION]... FILE PATTERN...",
     .summary = "Cut a file into pieces named xx00, xx01 and so on. A PATTERN is a line number, /REGEX/[OFFSET],\n"
                "%REGEX%[OFFSET] to skip, or {N} or {*} to repeat the one before.",
     .options = kOptions});

} // namespace vshvm
