#include "text/format/printf.h"

#include "text/escapes.h"
#include "text/format/short_fields.h"
#include "text/quote.h"
#include "text/utf8.h"

#include <algorithm>

namespace vshvm {
namespace {

struct ParsedInteger {
  int64_t value = 0;
  size_t length = 0;
  bool overflowed = false;
};

// As strtoimax or strtoumax with base 0.
ParsedInteger parseCInteger(std::string_view text, bool isSigned) {
  size_t offset = 0;
  while (offset < text.size() && isSpace(text[offset]))
    ++offset;
  const bool negative = offset < text.size() && text[offset] == '-';
  offset += negative || (offset < text.size() && text[offset] == '+');
  int base = 10;
  if (offset < text.size() && text[offset] == '0') {
    base = offset + 2 < text.size() && toLower(text[offset + 1]) == 'x' && hexValue(text[offset + 2]) >= 0 ? 16 : 8;
    offset += base == 16 ? 2 : 0;
  }
  ParsedInteger parsed;
  uint64_t magnitude = 0;
  for (int digit; offset < text.size() && (digit = hexValue(text[offset])) >= 0 && digit < base;
       parsed.length = ++offset)
    parsed.overflowed |=
        __builtin_mul_overflow(magnitude, base, &magnitude) || __builtin_add_overflow(magnitude, digit, &magnitude);
  parsed.overflowed |= isSigned && magnitude > uint64_t{INT64_MAX} + negative;
  if (parsed.overflowed)
    parsed.value = !isSigned ? -1 : negative ? INT64_MIN : INT64_MAX;
  else
    parsed.value = static_cast<int64_t>(negative ? 0 - magnitude : magnitude);
  return parsed;
}

} // namespace

class PrintfFormat::Parser {
public:
  Parser(PrintfFormat &format, std::string_view text)
      : format_(format), text_(text), isBash_(format.dialect_ == PrintfDialect::Bash) {}

  void parse() {
    format_.steps_.reserve(std::count(text_.begin(), text_.end(), '%') + 1);
    while (offset_ < text_.size()) {
      chargeWork(1);
      if (text_[offset_] == '\\') {
        parseEscape();
      } else if (text_[offset_] == '%' && !text_.substr(offset_).starts_with("%%")) {
        parseDirective();
      } else {
        format_.bytes_ += text_[offset_];
        offset_ += text_[offset_] == '%' ? 2 : 1;
      }
    }
    if (format_.bytes_.size() > literalStart_)
      addStep(Action::None);
  }

private:
  void addStep(Action action, Conversion conversion = {}, std::string_view detail = {}) {
    String &bytes = format_.bytes_;
    if (bytes.size() + detail.size() > UINT32_MAX)
      Meter::exceed(Limit::Memory);
    format_.steps_.push_back({literalStart_, static_cast<uint32_t>(bytes.size() - literalStart_),
                              static_cast<uint32_t>(detail.size()), action, conversion});
    bytes += detail;
    literalStart_ = bytes.size();
    if (action == Action::Fail || action == Action::Stop)
      offset_ = text_.size();
  }

  void parseEscape() {
    const Escape escape = appendEscape(format_.bytes_, text_, offset_,
                                       isBash_ ? EscapeDialect::BashFormat : EscapeDialect::GnuFormat, format_.utf8_);
    offset_ = escape.end;
    if (!escape.problem.empty())
      addStep(escape.stopsOutput ? Action::Fail : Action::Warn, {}, escape.problem);
    else if (escape.stopsOutput)
      addStep(Action::Stop);
  }

  Action actionFor(char letter) const {
    if (contains("diouxX", letter))
      return Action::Integer;
    if (contains("aefg", toLower(letter)))
      return Action::Float;
    switch (letter) {
    case 's': return Action::Text;
    case 'c': return Action::Character;
    case 'b': return Action::Escaped;
    case 'q': return Action::Quoted;
    case 'Q': return isBash_ ? Action::Quoted : Action::Fail;
    case 'n': return isBash_ ? Action::Count : Action::Fail;
    case '(': return isBash_ ? Action::Time : Action::Fail;
    default: return Action::Fail;
    }
  }

  static bool gnuAllows(const Conversion &conversion, bool isBare) {
    const char letter = conversion.letter;
    if (letter == 'b' || letter == 'q')
      return isBare;
    return !(conversion.alternate && contains("cdisu", letter)) && !(conversion.zeroPad && contains("cs", letter)) &&
           !(letter == 'c' && conversion.precision != Conversion::kAbsent);
  }

  void parseDirective() {
    const size_t start = offset_;
    Conversion conversion;
    offset_ = parseConversion(text_, start + 1, conversion);
    while (offset_ < text_.size() && contains("hjlLtz", text_[offset_]))
      ++offset_;
    const bool complete = offset_ < text_.size();
    conversion.letter = complete ? text_[offset_++] : '\0';
    const Action action = actionFor(conversion.letter);
    const std::string_view written = text_.substr(start, offset_ - start);
    if (!isBash_ && (action == Action::Fail || !gnuAllows(conversion, written.size() == 2)))
      addStep(Action::Fail, {}, concat(written, ": invalid conversion specification"));
    else if (!complete)
      addStep(Action::Fail, {}, concat('`', written, "': missing format character"));
    else if (action == Action::Fail)
      addStep(action, {}, concat('`', conversion.letter, "': invalid format character"));
    else if (action == Action::Time)
      parseTime(conversion, start);
    else if (action == Action::Text && isShortAndPlain(conversion))
      addStep(Action::ShortText, conversion);
    else if ((conversion.letter == 'd' || conversion.letter == 'x') && isShortAndPlain(conversion))
      addStep(Action::ShortInteger, conversion);
    else
      addStep(action, conversion);
  }

  void parseTime(const Conversion &conversion, size_t directiveStart) {
    const size_t start = offset_;
    for (size_t depth = 1; offset_ < text_.size() && depth > 0; ++offset_)
      depth += text_[offset_] == '(' ? 1 : text_[offset_] == ')' ? -1 : 0;
    chargeWork(offset_ - start);
    if (text_.substr(offset_).starts_with('T')) {
      const std::string_view timeFormat = text_.substr(start, offset_++ - start - 1);
      return addStep(Action::Time, conversion, timeFormat.empty() ? "%X" : timeFormat);
    }
    addStep(Action::Warn, {}, concat("warning: `", text_.substr(offset_, 1), "': invalid time format specification"));
    format_.bytes_ += '%';
    offset_ = directiveStart + 1;
  }

  PrintfFormat &format_;
  std::string_view text_;
  bool isBash_;
  size_t offset_ = 0;
  uint32_t literalStart_ = 0;
};

class PrintfFormat::Run {
public:
  Run(const PrintfFormat &format, String &out, PrintfCaller &caller, size_t argumentCount)
      : format_(format), out_(out), caller_(caller), argumentCount_(argumentCount) {}

  int print() {
    while (true) {
      passStart_ = out_.size();
      if (!printOnce())
        return status_;
      if (next_ == 0 || next_ >= argumentCount_)
        break;
      chargeWork(4 * format_.steps_.size());
    }
    if (next_ < argumentCount_ && !isBash())
      caller_.report(
          concat("warning: ignoring excess arguments, starting with ", quoteValue(takeText(), format_.utf8_)));
    return status_;
  }

private:
  // Short pieces are gathered on the stack, and appended together. False if output ends here.
  bool printOnce() {
    char gathered[8 * kShortField];
    char *end = gathered;
    const auto flush = [&]() __attribute__((always_inline)) { // Or `end` would have to live in memory.
      out_.append(gathered, end - gathered);
      end = gathered;
    };
    for (const Step &step : format_.steps_) {
      const std::string_view literal(format_.bytes_.data() + step.literalStart, step.literalSize);
      if (end > std::end(gathered) - 3 * kShortField || literal.size() > kShortField)
        flush();
      if (literal.size() > kShortField)
        out_ += literal;
      else if (literal.size() == 1)
        *end++ = literal[0];
      else if (!literal.empty())
        end = std::copy(literal.begin(), literal.end(), end);
      const Conversion &conversion = step.conversion;
      if (step.action == Action::None)
        continue;
      if (step.action == Action::ShortInteger) {
        int64_t value = 0;
        if (next_ < argumentCount_ && caller_.integer(next_, value)) {
          ++next_;
        } else {
          flush(); // A complaint comes after what is already printed.
          value = takeInteger(conversion.letter == 'd');
        }
        end = writeShortInteger(end, conversion, value);
      } else if (step.action == Action::ShortText) {
        if (const std::string_view text = takeText(); text.size() <= kShortField) {
          end = writeShortText(end, conversion, text);
        } else {
          flush();
          out_ += text;
        }
      } else if (flush(); !perform(step)) {
        return false;
      }
    }
    flush();
    return true;
  }

  bool isBash() const { return format_.dialect_ == PrintfDialect::Bash; }
  std::string_view takeText() { return next_ < argumentCount_ ? caller_.text(next_++) : std::string_view(); }
  void fail(std::string_view message) {
    caller_.report(message);
    status_ = 1;
  }

  std::optional<int64_t> characterConstant(std::string_view text) {
    if (!text.starts_with('\'') && !text.starts_with('"'))
      return std::nullopt;
    if (text.size() == 1)
      return isBash() ? std::optional<int64_t>(0) : std::nullopt;
    const Character character = decodeCharacter(text, 1, format_.utf8_);
    if (!isBash() && 1 + character.length < text.size())
      caller_.report(concat("warning: ", text.substr(1 + character.length),
                            ": character(s) following character constant have been ignored"));
    return character.isValid() ? character.code : character.code - kInvalidBase;
  }

  void checkNumber(std::string_view text, size_t length, bool overflowed) {
    if (length == text.size() && !overflowed)
      return;
    if (!isBash())
      fail(concat(quoteValue(text, format_.utf8_), ": ",
                  overflowed    ? "Numerical result out of range"
                  : length == 0 ? "expected a numeric value"
                                : "value not completely converted"));
    else if (length == text.size())
      caller_.report(concat("warning: ", text, ": Numerical result out of range"));
    else
      fail(concat(text, ": invalid ",
                  text.starts_with("0x")                                  ? "hex "
                  : text.size() > 1 && text[0] == '0' && isDigit(text[1]) ? "octal "
                                                                          : "",
                  "number"));
  }

  int64_t takeInteger(bool isSigned = true) {
    if (int64_t value = 0; next_ < argumentCount_ && caller_.integer(next_, value)) {
      ++next_;
      return value;
    }
    const std::string_view text = takeText();
    if (const std::optional<int64_t> code = characterConstant(text))
      return *code;
    const ParsedInteger parsed = parseCInteger(text, isSigned);
    checkNumber(text, parsed.length, parsed.overflowed);
    return parsed.value;
  }

  long double takeFloat() {
    const std::string_view text = takeText();
    if (const std::optional<int64_t> code = characterConstant(text))
      return static_cast<long double>(*code);
    long double value = 0;
    checkNumber(text, parseFloatPrefix(text, value), false);
    return value;
  }

  // False if output ends here.
  bool perform(const Step &step) {
    Conversion conversion = step.conversion;
    if (conversion.width == Conversion::kFromArgument) {
      const int64_t width = takeInteger();
      if ((width < INT32_MIN || width > INT32_MAX) && !isBash())
        return rejectSize("field width");
      conversion.setWidth(width);
    }
    if (conversion.precision == Conversion::kFromArgument) {
      const int64_t precision = takeInteger();
      if (precision > INT32_MAX && !isBash())
        return rejectSize("precision");
      conversion.setPrecision(precision);
    }
    if (step.action == Action::Text)
      appendText(out_, conversion, takeText());
    else if (step.action == Action::Integer)
      appendInteger(out_, conversion, takeInteger(conversion.letter == 'd' || conversion.letter == 'i'));
    else
      return performRare(step, conversion);
    return true;
  }

  [[gnu::noinline]] bool rejectSize(std::string_view what) {
    fail(concat("invalid ", what, ": ", quoteValue(caller_.text(next_ - 1), format_.utf8_)));
    return false;
  }

  [[gnu::noinline]] bool performRare(const Step &step, Conversion &conversion) {
    const std::string_view detail(format_.bytes_.data() + step.literalStart + step.literalSize, step.detailSize);
    String text;
    bool goesOn = true;
    switch (step.action) {
    case Action::Float: appendFloat(out_, conversion, takeFloat()); return true;
    case Action::Character:
      text += takeText().substr(0, 1);
      text.resize(1);
      conversion.precision = Conversion::kAbsent;
      break;
    case Action::Escaped: goesOn = unescape(text, takeText()); break;
    case Action::Quoted: quote(text, conversion); break;
    case Action::Time:
      caller_.appendTime(text, detail, next_ < argumentCount_ ? takeInteger() : -1);
      if (text.size() >= 128) // Bash gives nothing for a time that overflows its buffer.
        text.clear();
      break;
    case Action::Count: return assignCount();
    case Action::Warn: caller_.report(detail); return true;
    case Action::Fail: fail(detail); return false;
    default: return false;
    }
    appendText(out_, conversion, text);
    return goesOn;
  }

  bool unescape(String &out, std::string_view text) {
    size_t done = 0;
    for (size_t at; (at = text.find('\\', done)) != kNotFound;) {
      chargeWork(4);
      out += text.substr(done, at - done);
      const Escape escape = appendEscape(
          out, text, at, isBash() ? EscapeDialect::BashArgument : EscapeDialect::GnuArgument, format_.utf8_);
      if (!escape.problem.empty()) {
        caller_.report(escape.problem);
        status_ |= escape.stopsOutput;
      }
      if (escape.stopsOutput)
        return false;
      done = escape.end;
    }
    out += text.substr(done);
    return true;
  }

  void quote(String &out, Conversion &conversion) {
    if (!isBash()) {
      if (next_ < argumentCount_)
        out = quoteForShell(takeText(), format_.utf8_);
      return;
    }
    std::string_view text = takeText();
    if (conversion.letter == 'Q' && conversion.precision >= 0)
      text = text.substr(0, std::exchange(conversion.precision, Conversion::kAbsent));
    appendBackslashQuoted(out, text, format_.utf8_);
  }

  bool assignCount() {
    const String name(takeText());
    if (name.empty() || caller_.assign(name, static_cast<int64_t>(out_.size() - passStart_)))
      return true;
    fail(concat('`', name, "': not a valid identifier"));
    return false;
  }

  const PrintfFormat &format_;
  String &out_;
  PrintfCaller &caller_;
  size_t argumentCount_, next_ = 0, passStart_ = 0;
  int status_ = 0;
};

Ref<PrintfFormat> PrintfFormat::compile(std::string_view format, PrintfDialect dialect, bool utf8) {
  Ref<PrintfFormat> compiled = makeRef<PrintfFormat>();
  compiled->dialect_ = dialect;
  compiled->utf8_ = utf8;
  Parser(*compiled, format).parse();
  return compiled;
}

Ref<PrintfFormat> PrintfFormat::cached(Cache &cache, std::string_view format, PrintfDialect dialect, bool utf8) {
  return cache.get<PrintfFormat>(format, 2 * static_cast<uint32_t>(dialect) + utf8,
                                 [&] { return compile(format, dialect, utf8); });
}

int PrintfFormat::print(String &out, PrintfCaller &caller, size_t argumentCount) const {
  return Run(*this, out, caller, argumentCount).print();
}

} // namespace vshvm
