// How values read as numbers, strings, truths and regular expressions, and how they compare.
#include "coreutils/awk/machine.h"
#include "text/format/floats.h"
#include "text/utf8.h"

namespace vshvm::awk {

// For --non-decimal-data, and for --posix, which takes whatever strtod does.
[[gnu::noinline]] double Machine::parseInAnyNotation(std::string_view text, bool &isWhole) const {
  chargeScan(text.size());
  text = trim(text);
  if (!program_->isPosix())
    return parseNumberInAnyBase(text, isWhole);
  double number = 0;
  isWhole = !text.empty() && parseFloatPrefix(text, number) == text.size();
  return number;
}

[[gnu::always_inline]] inline double Machine::parse(std::string_view text, bool &isWhole) const {
  if (readsOnlyDecimals_) [[likely]]
    return parseNumber(text, isWhole);
  return parseInAnyNotation(text, isWhole);
}

double Machine::otherAsNumber(const Value &value) {
  if (bool isWhole = false; value.isText())
    return parse(value.text(), isWhole);
  requireScalar(value);
  return 0;
}

std::string_view Machine::otherAsText(const Value &value, Special format) {
  requireScalar(value);
  if (!value.isNumber())
    return "";
  String &out = numberTexts_[nextNumberText_++ % std::size(numberTexts_)];
  if (Key::isInteger(value.number())) {
    if (out.size() < kIntegerDigits)
      out.resize(kIntegerDigits);
    return textBetween(out.data(), formatInteger(out.data(), static_cast<int64_t>(value.number())));
  }
  out.clear();
  appendNumber(out, value.number(), format);
  return out;
}

[[gnu::always_inline]] inline std::optional<double> Machine::readAsNumeric(const Value &value) {
  if (!value.isText())
    return number(value);
  bool isWhole = false;
  const double parsed = value.kind() == Kind::Input ? parse(value.text(), isWhole) : 0;
  return isWhole ? std::optional(parsed) : std::nullopt;
}

std::optional<double> Machine::asNumeric(const Value &value) { return readAsNumeric(value); }

bool Machine::otherIsTrue(const Value &value) {
  const std::optional<double> numeric = asNumeric(value);
  return numeric ? *numeric != 0 : !value.text().empty();
}

Array &Machine::otherAsArray(Value &value) {
  if (value.kind() != Kind::Untyped) {
    const Slot slot = &value - slots_.data();
    const bool isParameter = !frames_.empty() && slot >= frames_.back().function->firstSlot;
    fail(concat("attempt to use scalar ", isParameter ? "parameter `" : "`", nameOf(value), "' as an array"));
  }
  return (value = Value::newArray()).array();
}

Array &Machine::arrayArgument(Value &value, std::string_view function, std::string_view position) {
  if (!value.isArray())
    fail(concat(function, ": ", position, " argument is not an array"));
  return value.array();
}

int Machine::compareText(std::string_view left, std::string_view right) {
  if (left.size() > 256)
    chargeScan(left.size());
  if (!ignoresCase_)
    return left.compare(right);
  String first, second;
  appendLowerCase(first, left, utf8_);
  appendLowerCase(second, right, utf8_);
  return first.compare(second);
}

double Machine::compare(const Value &left, const Value &right) {
  if (right.kind() != Kind::String)
    if (const std::optional<double> first = readAsNumeric(left))
      if (const std::optional<double> second = readAsNumeric(right))
        return *first == *second ? 0 : *first - *second;
  return compareText(text(left), text(right));
}

const Ref<Regex> &Machine::compiled(std::string_view pattern) {
  if (pattern.size() > 256)
    chargeWork(pattern.size() / 4);
  if (lastRegex_ && pattern == lastPattern_)
    return lastRegex_;
  String error;
  lastPattern_ = pattern;
  lastRegex_ = Regex::cached(proc_.cache(), program_->withEscapedOperators(pattern), RegexDialect::Awk,
                             program_->regexFlags(utf8_) | (ignoresCase_ ? kRegexIgnoreCase : 0), error);
  if (!lastRegex_)
    fail(concat("invalid regexp: ", error, ": /", pattern, '/'));
  for (std::string_view rest = lastRegex_->warnings(); !rest.empty(); rest.remove_prefix(rest.find('\n') + 1)) {
    const std::string_view warning = rest.substr(0, rest.find('\n'));
    if (!contains(regexWarnings_, warning) && !contains(program_->warnings, warning)) {
      regexWarnings_ += warning;
      warn(warning);
    }
  }
  return lastRegex_;
}

} // namespace vshvm::awk
