#include "coreutils/common/inputs.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/sizes.h"
#include "coreutils/text/float_format.h"
#include "text/regex.h"

namespace vshvm {
namespace {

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

  void run(Chunk text, const Vector<Rule> &rules) {
    text_ = std::move(text);
    forEachLine(text_.view(), '\n', [&](std::string_view line) {
      proc_.work();
      lines_.push_back(line);
    });
    for (const Rule &rule : rules)
      for (uint64_t round = 0; round <= rule.repeats; ++round)
        if (!(rule.regex ? splitAtMatch(rule, round) : splitAtLine(rule, round)))
          return;
    writeUpTo(lines_.size());
  }

private:
  void writeUpTo(size_t end) {
    const auto offsetOf = [&](size_t line) {
      return line < lines_.size() ? lines_[line].data() - text_.data() : text_.size();
    };
    end = std::max(end, first_);
    const Chunk piece = text_.slice(offsetOf(first_), offsetOf(end) - offsetOf(first_));
    first_ = end;
    proc_.work();
    if (!piece && options_.skipsEmpty)
      return;
    String name = concat(options_.prefix, format_.prefix);
    appendInteger(name, format_.conversion, static_cast<int64_t>(names_.size()));
    Writer file = openOutputOrDie(proc_, names_.emplace_back(name + format_.suffix));
    file.write(piece);
    if (const Error error = file.flush())
      proc_.exit(warnOfFailure(proc_, "write error for", names_.back(), error));
    if (!options_.isQuiet)
      proc_.out().print(piece.size(), '\n');
  }

  [[noreturn]] void fail(const Rule &rule, std::string_view problem, uint64_t round, std::optional<size_t> end) {
    proc_.warn(quoted(proc_, rule.text), ": ", problem, round ? concat(" on repetition ", round) : "");
    if (end)
      writeUpTo(*end);
    for (size_t i = 0; i < names_.size() && !options_.keepsFiles; ++i)
      proc_.files().unlink(names_[i]);
    proc_.exit(1);
  }

  bool splitAtLine(const Rule &rule, uint64_t round) {
    const uint64_t end = rule.number * (round + 1) - 1;
    if (end >= lines_.size() + options_.dropsMatches || first_ >= lines_.size())
      fail(rule, "line number out of range", round, lines_.size());
    writeUpTo(end);
    searched_ = std::max(searched_, first_ += options_.dropsMatches && first_ < lines_.size());
    return true;
  }

  // False once the input has run out under {*}.
  bool splitAtMatch(const Rule &rule, uint64_t round) {
    const bool writes = rule.text[0] == '/';
    for (; searched_ < lines_.size() && !rule.regex->matches(lines_[searched_]); ++searched_)
      proc_.work();
    if (searched_ >= lines_.size() && !rule.repeatsForever())
      fail(rule, "match not found", round, writes ? std::optional(lines_.size()) : std::nullopt);
    if (searched_ >= lines_.size()) {
      if (writes)
        writeUpTo(lines_.size());
      return false;
    }
    const int64_t end = static_cast<int64_t>(searched_++) + rule.number;
    if (end < static_cast<int64_t>(first_) || end > static_cast<int64_t>(lines_.size()))
      fail(rule, "line number out of range", 0,
           writes ? std::optional(rule.number < 0 ? first_ : lines_.size()) : std::nullopt);
    if (writes)
      writeUpTo(end);
    first_ = std::min<size_t>(end + options_.dropsMatches, lines_.size());
    searched_ = std::max<size_t>(searched_, end + 1);
    return true;
  }

  Process &proc_;
  const CsplitOptions &options_;
  FloatFormat format_;
  Chunk text_;
  Vector<std::string_view> lines_;
  Vector<String> names_;
  size_t first_ = 0, searched_ = 0; // The first lines not yet written, and not yet searched.
};

int runCsplit(Process &proc, CsplitOptions &options, Args operands) {
  requireOperands(proc, operands, 2);
  Splitter splitter(proc, options);
  Result<Reader> input = proc.openInput(operands[0]);
  if (!input)
    return proc.warn("cannot open ", quoteName(operands[0]), " for reading: ", input.error().message());
  const Vector<Rule> rules = parseRules(proc, operands.subspan(1));
  Chunk text = input->readAll();
  if (input->error())
    return proc.warn("read error: ", input->error().message());
  splitter.run(std::move(text), rules);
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
