#include "coreutils/common/inputs.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/sizes.h"
#include "text/regex/regex.h"

namespace vshvm {
namespace {

enum Section : uint8_t { kFooter, kBody, kHeader }; // By the length of their markers.
enum class NumberFormat : uint8_t { Left, Right, Zeros };

struct Style {
  char letter = 'n';
  Ref<Regex> pattern = {};
};

struct NlOptions {
  Style styles[3] = {{'n'}, {'t'}, {'n'}};
  String marker = "\\:";
  int64_t start = 1, step = 1, emptyRun = 1, width = 6;
  NumberFormat format = NumberFormat::Right;
  bool keepsCounting = false;
  std::string_view separator = "\t";
};

template <Section kSection> void setStyle(Process &proc, NlOptions &options, std::string_view text) {
  constexpr std::string_view kNames[] = {"footer", "body", "header"};
  if (text.empty() || !contains("atnp", text[0]))
    dieOfUsage(proc, "invalid ", kNames[kSection], " numbering style: ", quoted(proc, text));
  Style &style = options.styles[kSection] = {text[0]};
  if (style.letter != 'p')
    return;
  String error;
  style.pattern =
      Regex::cached(proc.cache(), text.substr(1), RegexDialect::Basic, proc.usesUtf8() ? kRegexUtf8 : 0, error);
  if (!style.pattern)
    proc.die(1, error);
}

int64_t parseSigned(Process &proc, std::string_view text, std::string_view complaint, int64_t lowest, int64_t highest) {
  const std::optional<int64_t> number = parseInteger(text);
  if (!number)
    parseCountOrDie(proc, text, complaint, {0, 0});
  if (number < lowest || number > highest)
    proc.die(1, complaint, ": ", quoted(proc, text), ": ", Error(number > INT32_MAX ? EOVERFLOW : ERANGE).message());
  return number.value_or(0);
}

void setStart(Process &proc, NlOptions &options, std::string_view text) {
  options.start = parseSigned(proc, text, "invalid starting line number", INT64_MIN, INT64_MAX);
}
void setStep(Process &proc, NlOptions &options, std::string_view text) {
  options.step = parseSigned(proc, text, "invalid line number increment", INT64_MIN, INT64_MAX);
}
void setEmptyRun(Process &proc, NlOptions &options, std::string_view text) {
  options.emptyRun = parseSigned(proc, text, "invalid line number of blank lines", 1, INT64_MAX);
}
void setWidth(Process &proc, NlOptions &options, std::string_view text) {
  options.width = parseSigned(proc, text, "invalid line number field width", 1, INT32_MAX);
}
void setMarker(Process &, NlOptions &options, std::string_view text) {
  options.marker = concat(text, text.size() == 1 ? ":" : "");
}

void setFormat(Process &proc, NlOptions &options, std::string_view text) {
  if (text != "ln" && text != "rn" && text != "rz")
    dieOfUsage(proc, "invalid line numbering format: ", quoted(proc, text));
  options.format = text == "ln" ? NumberFormat::Left : text == "rn" ? NumberFormat::Right : NumberFormat::Zeros;
}

constexpr Option kOptions[] = {
    handler<setStyle<kBody>>('b', "body-numbering", "STYLE",
                             "a: all lines; t: those not empty; n: none; pREGEX: matches"),
    handler<setMarker>('d', "section-delimiter", "CC", "what marks the sections of a page, by default \\:"),
    handler<setStyle<kFooter>>('f', "footer-numbering", "STYLE", "which lines of a footer to number"),
    handler<setStyle<kHeader>>('h', "header-numbering", "STYLE", "which lines of a header to number"),
    handler<setStep>('i', "line-increment", "N", "count in steps of N"),
    handler<setEmptyRun>('l', "join-blank-lines", "N", "number only every Nth of a run of empty lines"),
    handler<setFormat>('n', "number-format", "FORMAT", "ln: to the left; rn: to the right; rz: with zeros"),
    flag<&NlOptions::keepsCounting>('p', "no-renumber", "do not start again in each section"),
    value<&NlOptions::separator>('s', "number-separator", "TEXT", "what follows the number"),
    handler<setStart>('v', "starting-line-number", "N", "the first number"),
    handler<setWidth>('w', "number-width", "N", "how many columns the number takes"),
};

class Numberer {
public:
  Numberer(Process &proc, const NlOptions &options)
      : proc_(proc), out_(proc.out()), options_(options), number_(options.start) {}

  void add(std::string_view line) {
    if (startsSection(line))
      return out_.put('\n');
    if (isNumbered(line))
      writeNumber();
    else
      out_.fill(' ', options_.width + options_.separator.size());
    writeLine(out_, line, '\n');
  }

private:
  bool startsSection(std::string_view line) {
    const std::string_view marker = options_.marker;
    size_t count = 0;
    for (; count < 3 && !marker.empty() && !line.empty() && line[0] == marker[0] && line.starts_with(marker); ++count)
      line.remove_prefix(marker.size());
    if (count == 0 || !line.empty())
      return false;
    section_ = count - 1;
    if (!options_.keepsCounting) {
      number_ = options_.start;
      hasOverflowed_ = false;
    }
    return true;
  }

  bool isNumbered(std::string_view line) {
    const Style &style = options_.styles[section_];
    if (style.letter != 'a')
      return style.letter == 't' ? !line.empty() : style.pattern && style.pattern->matches(line);
    if (line.empty() && ++emptyCount_ < options_.emptyRun)
      return false;
    emptyCount_ = 0;
    return true;
  }

  void writeNumber() {
    if (hasOverflowed_)
      proc_.die(1, "line number overflow");
    const size_t width = options_.width;
    if (options_.format == NumberFormat::Left) {
      writeLeftAligned(out_, number_, width);
    } else if (options_.format == NumberFormat::Zeros && number_ < 0) {
      out_.put('-');
      writeRightAligned(out_, -static_cast<uint64_t>(number_), width - 1, '0');
    } else {
      writeRightAligned(out_, number_, width, options_.format == NumberFormat::Zeros ? '0' : ' ');
    }
    writeShort(out_, options_.separator);
    hasOverflowed_ = __builtin_add_overflow(number_, options_.step, &number_);
  }

  Process &proc_;
  Writer &out_;
  const NlOptions &options_;
  size_t section_ = kBody;
  int64_t number_, emptyCount_ = 0;
  bool hasOverflowed_ = false;
};

int runNl(Process &proc, NlOptions &options, Args paths) {
  Numberer numberer(proc, options);
  return forEachInput(proc, paths, [&](Reader &input, std::string_view) {
    forEachLine(input, '\n', [&](std::string_view line) { numberer.add(line); });
  });
}

} // namespace

extern constexpr Command nlCommand = makeCommand<runNl>(
    {.name = "nl", .usage = "[OPTION]... [FILE]...", .summary = "Number lines.", .options = kOptions});

} // namespace vshvm
