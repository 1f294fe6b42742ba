// The parameter operators that turn one string into another.
#include "base/pacer.h"
#include "text/escapes.h"
#include "text/quote.h"
#include "text/utf8.h"
#include "vm/shell/expansion.h"
#include "vm/shell/pattern_operand.h"

namespace vshvm {
namespace {

using PatternOperand = Frame::PatternOperand;

constexpr ByteSet kNeedsReading("&\\"); // In a replacement.
// In any kind of text but a regex, where a dot is.
constexpr ByteSet kNeverEscaped = [] {
  ByteSet bytes("_ /:,=.");
  bytes.addRange('0', '9');
  bytes.addRange('A', 'Z');
  bytes.addRange('a', 'z');
  return bytes;
}();

// A backslash protects & and itself.
void appendReplacement(String &out, std::string_view replacement, std::string_view match, bool expandsMatch) {
  Pacer pacer;
  for (size_t i = 0; i < replacement.size(); ++i) {
    pacer.step();
    if (replacement[i] == '\\' && i + 1 < replacement.size() && contains("&\\", replacement[i + 1])) {
      ++i;
      out += replacement[i];
    } else if (replacement[i] == '&' && expandsMatch) {
      out += match;
    } else {
      out += replacement[i];
    }
  }
}

// Each byte like the one at `first`, by one byte or none.
void replaceByte(String &out, std::string_view text, size_t first, std::string_view replacement) {
  chargeScan(text.size());
  out = text;
  const auto start = out.begin() + static_cast<ptrdiff_t>(first);
  if (replacement.empty())
    out.erase(std::remove(start, out.end(), text[first]), out.end());
  else
    std::replace(start, out.end(), char{text[first]}, char{replacement[0]});
}

Span findMatch(const PatternOperand &pattern, std::string_view text, size_t from, char anchor) {
  if (anchor != '#' && anchor != '%')
    return pattern.find(text, from);
  const size_t size = anchor == '#' ? pattern.matchPrefix(text, true) : pattern.matchSuffix(text, true);
  if (size == kNotFound)
    return {};
  return anchor == '#' ? Span{0, size} : Span{text.size() - size, text.size()};
}

String changeCase(std::string_view text, char letter, bool changesAll, const PatternOperand *pattern, bool utf8) {
  String out;
  if (changesAll && !pattern && letter != '~') {
    if (letter == '^')
      appendUpperCase(out, text, utf8);
    else
      appendLowerCase(out, text, utf8);
    return out;
  }
  size_t offset = 0;
  while (offset < text.size() && (changesAll || offset == 0)) {
    const Character character = decodeCharacter(text, offset, utf8);
    const char32_t code = character.code;
    const bool raises = letter == '^' || (letter == '~' && lowerCase(code) == code);
    const bool isChosen = !pattern || pattern->matches(text.substr(offset, character.length));
    const char32_t changed = raises ? upperCase(code) : lowerCase(code);
    appendUtf8(out, isChosen ? changed : code);
    offset += character.length;
    chargeWork(2);
  }
  out += text.substr(offset);
  return out;
}

} // namespace

template <bool kIsSuffix> void Frame::removeAffix(const Instruction &instruction) {
  const PatternOperand affix(*this, instruction.a, patternFlags(shell_));
  transformEach(top(), [&](Value &value) {
    const std::string_view text = value.text();
    const size_t size = kIsSuffix ? affix.matchSuffix(text, instruction.c) : affix.matchPrefix(text, instruction.c);
    if (size != kNotFound)
      value.narrow(kIsSuffix ? 0 : size, text.size() - size);
  });
}

void Frame::onRemovePrefix(const Instruction &instruction) { removeAffix<false>(instruction); }
void Frame::onRemoveSuffix(const Instruction &instruction) { removeAffix<true>(instruction); }

void Frame::onReplace(const Instruction &instruction) {
  Value replacementValue = pop();
  const std::string_view replacement = replacementValue.text();
  const bool isPlain = kNeedsReading.findIn(replacement) == kNotFound;
  char mode = static_cast<char>(instruction.c);
  if (instruction.a < 0 && !mode && (top().view().starts_with('#') || top().view().starts_with('%'))) {
    mode = top().view()[0];
    top() = top().slice(1, kNotFound);
  }
  const PatternOperand search(*this, instruction.a, matchFlags(shell_));
  const bool isAnchored = mode == '#' || mode == '%';
  String &out = shell_.scratch;
  transformEach(top(), [&](Value &value) {
    const bool wasUnset = value.isUnset();
    const std::string_view text = value.text();
    Span match = wasUnset || (search.isEmpty() && !isAnchored) ? Span{} : findMatch(search, text, 0, mode);
    if (!match.found())
      return;
    chargeWork(4);
    if (mode == '/' && isPlain && replacement.size() <= 1 && search.isOneByte() && !value.isHuge()) {
      replaceByte(out, text, match.start, replacement);
      value = Value(out);
      return;
    }
    out.clear();
    size_t done = 0;
    for (Pacer pacer; match.found(); pacer.step()) {
      out += text.substr(done, match.start - done);
      if (isPlain && replacement.size() == 1)
        out += replacement[0];
      else if (isPlain)
        out += replacement;
      else
        appendReplacement(out, replacement, match.in(text), shell_.is(ShellOption::PatsubReplacement));
      done = match.end;
      if (match.size() == 0 && mode == '/' && done < text.size()) {
        done += decodeCharacter(text, done, shell_.utf8).length;
        out += text.substr(match.end, done - match.end);
      }
      match = mode == '/' && done < text.size() ? search.find(text, done) : Span{};
    }
    out += text.substr(done);
    value = Value(out);
  });
  shell_.trimScratch();
}

void Frame::onChangeCase(const Instruction &instruction) {
  const PatternOperand chosen(*this, instruction.a, patternFlags(shell_));
  transformEach(top(), [&](Value &value) {
    value = Value(changeCase(value.text(), static_cast<char>(instruction.c), instruction.b,
                             chosen.isEmpty() ? nullptr : &chosen, shell_.utf8));
  });
}

int64_t Frame::lengthOf(const Value &value) const {
  if (value.isInteger())
    return std::ssize(Value::decimal(value.integer()).view());
  if (!shell_.utf8 || value.isAscii())
    return std::ssize(value.view());
  return static_cast<int64_t>(shell_.cursor.lengthOf(value));
}

void Frame::takeSubstring(Value &value, int64_t offset, const std::optional<int64_t> &length) {
  const bool wasUnset = value.isUnset();
  const std::string_view text = value.text();
  const bool countsBytes = !shell_.utf8 || value.isAscii();
  // Counting all the characters is needed only to count from the end.
  const int64_t size = offset < 0 || length.value_or(0) < 0 ? lengthOf(value) : std::ssize(text);
  const int64_t start = offset < 0 ? offset + size : offset;
  if (wasUnset || start < 0 || start > size)
    return value.narrow(0, 0);
  int64_t count = size - start;
  if (length)
    count = *length < 0 ? count + *length : std::min(*length, count);
  if (count < 0)
    failLength();
  if (countsBytes)
    return value.narrow(start, count);
  const size_t first = shell_.cursor.offsetOf(value, start);
  value = value.slice(first, length ? characterOffset(text.substr(first), count) : kNotFound);
}

// The length is the bound whose code ends at this instruction.
void Frame::failLength() {
  const auto bound = std::find_if(program_.bounds.begin(), program_.bounds.end(),
                                  [&](const Program::Bounds &each) { return each.end == pc_ - program_.code.data(); });
  CHECK(bound != program_.bounds.end());
  shell_.fail(ShellError::Kind::Ordinary, program_.textOf(bound->lengthSource), ": substring expression < 0");
}

void Frame::onSubstring(const Instruction &instruction) {
  const std::optional<int64_t> length = popLength(instruction);
  const int64_t offset = pop().integer();
  takeSubstring(top(), offset, length);
}

Value Frame::transformText(std::string_view text, char letter) {
  String out;
  switch (letter) {
  case 'E': appendUnescaped(out, text, EscapeDialect::AnsiC, shell_.utf8); return Value(out.c_str());
  case 'P': return Value(expandPrompt(shell_, text));
  case 'U':
  case 'u':
  case 'L': return Value(changeCase(text, letter == 'L' ? ',' : '^', letter != 'u', nullptr, shell_.utf8));
  default: appendAlwaysQuoted(out, text, shell_.utf8); return Value(out);
  }
}

void Frame::onTilde(const Instruction &instruction) { push(expandTilde(shell_, constant(instruction.a).view())); }

void Frame::onEscape(const Instruction &instruction) {
  const std::string_view text = top().view();
  chargeWork(text.size() / 4);
  const auto escaping = static_cast<Escaping>(instruction.c);
  if ((kNeverEscaped.skipIn(text) == text.size() && !(escaping == Escaping::Regex && contains(text, '.'))) ||
      (escaping == Escaping::Key && shell_.is(ShellOption::AssocExpandOnce)))
    return;
  String escaped;
  appendEscaped(escaped, text, escaping);
  top() = Value(escaped);
}

} // namespace vshvm
