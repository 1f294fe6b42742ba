// Splitting and globbing the parts of a word into fields. The parts collect in the shell's one PartialField, and each
// field goes onto the stack as it ends.
#include "frontend/braces.h"
#include "text/utf8.h"
#include "vm/shell/expansion.h"
#include "vm/shell/frame.h"

#include <array>

namespace vshvm {
namespace {

constexpr ByteSet kInIntegers("-0123456789");
constexpr ByteSet kNeedsCompiling("*?[(\\'\"`$~<>");

// Nearly all text does not, so it reads on to the end without a branch for each byte.
bool mayGlob(std::string_view text) {
  static constexpr auto kMayGlob = [] {
    std::array<uint8_t, 256> table{};
    for (const char c : {'*', '?', '[', '('})
      table[c] = 1;
    return table;
  }();
  uint8_t found = 0;
#pragma GCC unroll 4
  for (const char c : text)
    found |= kMayGlob[static_cast<unsigned char>(c)];
  return found;
}

// Whether neither splitting nor globbing would change it.
bool staysWhole(const Value &value, const Separators &separators) {
  if (value.isInteger())
    return !separators.splitsIntegers();
  const std::string_view text = value.view();
  return separators.find(text, 0) == text.size() && !mayGlob(text);
}

} // namespace

void Separators::rebuild(const Value &ifs, bool utf8) {
  text_ = ifs;
  const std::string_view text = ifs.isUnset() ? " \t\n" : text_.text();
  source_ = ifs;
  utf8_ = utf8;
  all_ = {};
  splitsIntegers_ = false;
  search_ = takesQuickPaths() && !text.empty() && text.size() <= std::size(repeated_) ? Search::Words : Search::Bytes;
  for (const char c : text) {
    all_.add(c);
    splitsIntegers_ = splitsIntegers_ || kInIntegers.has(c);
    if (utf8 && !isAscii(c))
      search_ = Search::Characters;
  }
  for (size_t i = 0; search_ == Search::Words && i < std::size(repeated_); ++i)
    repeated_[i] = static_cast<uint8_t>(text[std::min(i, text.size() - 1)]) * kEachByte;
  if (text_.isHuge())
    chargeWork(text.size());
}

std::string_view Separators::first() const {
  const std::string_view text = source_.isUnset() ? " " : text_.view();
  return text.empty() ? text : text.substr(0, lengthAt(text, 0));
}

size_t Separators::multibyteLengthAt(std::string_view text, size_t offset) const {
  const size_t length = decodeUtf8(text, offset).length;
  chargeScan(text_.view().size());
  return contains(text_.view(), text.substr(offset, length)) ? length : 0;
}

size_t Separators::findOtherwise(std::string_view text, size_t from) const {
  if (search_ == Search::Bytes)
    return isEmpty() ? text.size() : std::min(all_.findIn(text, from), text.size());
  while (from < text.size() && multibyteLengthAt(text, from) == 0)
    from += decodeUtf8(text, from).length;
  return from;
}

String PartialField::pattern() const {
  String result;
  size_t done = 0;
  for (const Span span : quoted) {
    result.append(text, done, span.start - done);
    appendEscapedPattern(result, span.in(text));
    done = span.end;
  }
  return result.append(text, done);
}

void Frame::addText(std::string_view text, bool isQuoted) {
  if (text.empty())
    return;
  PartialField &field = shell_.field;
  if (isQuoted)
    field.quoted.push_back({field.text.size(), field.text.size() + text.size()});
  else
    field.mayGlob = field.mayGlob || mayGlob(text);
  field.text += text;
  field.exists = true;
}

void Frame::endField() {
  PartialField &field = shell_.field;
  const String pattern = field.mayGlob && !shell_.is(ShellOption::NoGlob) ? field.pattern() : String();
  Value literal(field.text);
  field.clear();
  if (pattern.empty() || !hasGlobCharacters(pattern, shell_.is(ShellOption::ExtGlob)))
    return pushField(std::move(literal));
  Vector<Value> paths;
  expandGlob(shell_, pattern, paths);
  if (paths.empty() && shell_.is(ShellOption::FailGlob))
    shell_.fail(ShellError::Kind::Failure, "no match: ", literal.view());
  if (paths.empty() && !shell_.is(ShellOption::NullGlob))
    pushField(std::move(literal));
  pushFields(paths);
}

void Frame::pushFields(std::span<Value> values) {
  reserve(values.size());
  for (Value &value : values)
    push(std::move(value));
}

void Frame::addSplitting(std::string_view text, bool endsWord) {
  const Separators &separators = shell_.variables.separators();
  PartialField &field = shell_.field;
  const bool isPlain = !mayGlob(text);
  for (size_t start = 0; start < text.size();) {
    const size_t end = separators.find(text, start);
    const std::string_view piece(text.data() + start, end - start);
    shell_.proc.work(1 + piece.size() / 4);
    const bool isWholeField = !field.exists && !piece.empty() && (isPlain || !mayGlob(piece));
    if (end == text.size())
      return endsWord && isWholeField ? pushField(Value(piece)) : addText(piece, false);
    const bool isWhitespace = separators.isWhitespace(text[end]);
    const bool hasField = field.exists || !piece.empty();
    if (isWholeField) {
      pushField(Value(piece));
    } else if (hasField || (!isWhitespace && !field.followsWhitespace)) {
      addText(piece, false);
      endField();
    }
    field.followsWhitespace = isWhitespace && (hasField || field.followsWhitespace);
    start = end + separators.lengthAt(text, end);
  }
}

void Frame::onAddQuoted(const Instruction &instruction) {
  Value value = pop();
  PartialField &field = shell_.field;
  if (value.tag() != Value::Tag::Each) {
    addText(join(std::move(value)).text(), true);
    field.exists = field.exists || instruction.c;
    return;
  }
  const Vector<Value> &items = value.list().items;
  field.sawEmptyList = field.sawEmptyList || items.empty();
  for (const Value &item : items) {
    addText(*ValueText(item), true);
    field.exists = true;
    if (&item != &items.back())
      endField();
  }
}

void Frame::onAddLiteral(const Instruction &) { addText(pop().text(), false); }

void Frame::onAddUnquoted(const Instruction &instruction) {
  Value value = pop();
  if (!value.isList())
    return addSplitting(value.text());
  const Vector<Value> &items = value.list().items;
  const Value separator(shell_.variables.separators().first());
  // In ${x-$@}, bash puts spaces between the items, and splits only those unless IFS starts with one.
  const bool keepsItems =
      instruction.c && value.tag() == Value::Tag::Each && !separator.isEmpty() && separator.view() != " ";
  for (const Value &item : items) {
    if (keepsItems)
      addText(*ValueText(item), true);
    else
      addSplitting(*ValueText(item));
    if (&item == &items.back())
      break;
    if (!separator.isEmpty())
      addSplitting(keepsItems ? " " : separator.view());
    else if (shell_.field.exists)
      endField();
  }
}

void Frame::onCloseQuotes(const Instruction &) {
  PartialField &field = shell_.field;
  if (!field.sawEmptyList)
    field.exists = true;
  field.sawEmptyList = false;
}

void Frame::onEndWord(const Instruction &) {
  if (shell_.field.exists)
    endField();
  shell_.field.followsWhitespace = shell_.field.sawEmptyList = false;
}

void Frame::onSplitWord(const Instruction &instruction) {
  const Separators &separators = shell_.variables.separators();
  if (!top().isEmpty() && !top().isList() && staysWhole(top(), separators))
    return shell_.proc.work(top().view().size() / 4);
  if (top().isList())
    onAddUnquoted(instruction);
  else
    addSplitting(pop().text(), true);
  onEndWord(instruction);
}

void Frame::onJoinWord(const Instruction &instruction) {
  const Separators &separators = shell_.variables.separators();
  const std::span<Value> parts(top_ - instruction.a, top_);
  const auto isExpansion = [&](size_t index) { return instruction.b >> index & 1; };
  size_t whole = 0;
  while (whole < parts.size() && (!isExpansion(whole) || staysWhole(parts[whole], separators)))
    ++whole;
  if (whole == parts.size()) [[likely]] {
    Value word = Value::concatenation(parts);
    dropTo(parts.data());
    shell_.proc.work(word.view().size() / 4);
    if (!word.isEmpty())
      push(std::move(word));
    return;
  }
  Value taken[kMostJoinedParts];
  std::move(parts.begin(), parts.end(), taken);
  dropTo(parts.data());
  for (size_t i = 0; i < parts.size(); ++i) {
    if (isExpansion(i))
      addSplitting(taken[i].text());
    else
      addText(taken[i].text(), false);
  }
  onEndWord(instruction);
}

void Frame::onSpread(const Instruction &) {
  if (top().tag() == Value::Tag::Each)
    pushFields(pop().list().items);
  else
    top() = join(std::move(top()));
}

void Frame::onExpandBraces(const Instruction &instruction) {
  const std::string_view word = constant(instruction.a).view();
  const bool expands = shell_.is(ShellOption::BraceExpand);
  // Between Z and a, a range of letters passes through characters that mean something.
  const bool mixesCases = std::any_of(word.begin(), word.end(), isUpper) && contains(word, "..");
  if (expands && !mixesCases && kNeedsCompiling.findIn(word) == kNotFound) {
    return expandBraces(word, [&](std::string_view each) {
      if (!each.empty())
        pushField(Value::parsed(each));
    });
  }
  Vector<Value> words = shell_.expand(word, expands ? Fragment::Braces : Fragment::BraceFree);
  pushFields(words);
}

} // namespace vshvm
