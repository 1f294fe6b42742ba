#include "compiler/inlined_builtins.h"

#include "compiler/compiler.h"
#include "frontend/braces.h"
#include "text/scan.h"

namespace vshvm {

using namespace syntax;

namespace {

constexpr size_t kMostInlineLocals = 64;
constexpr ByteSet kInitials = [] {
  ByteSet initials;
  for (const InlinedBuiltin &builtin : kInlinedBuiltins)
    initials.add(builtin.name[0]);
  return initials;
}();

// Operand C of TestText, or 0.
uint16_t textTestFor(std::span<const Word *const> words) {
  if (words.size() == 1)
    return kLoneText;
  const std::string_view op = words.size() == 2 || words.size() == 3 ? words[words.size() - 2]->plainText() : "";
  if (words.size() == 2 && (op == "-z" || op == "-n"))
    return op == "-z" ? kEmptyText : kSomeText;
  if (words.size() == 3 && (op == "=" || op == "==" || op == "!="))
    return op == "!=" ? kDifferentText : kSameText;
  return 0;
}

} // namespace

bool Compiler::inlineBuiltin(const Word *first) {
  const std::string_view name = first->plainText();
  if (name.empty() || !kInitials.has(name[0]))
    return false;
  for (const InlinedBuiltin &builtin : kInlinedBuiltins) {
    if (name[0] != builtin.name[0] || name != builtin.name)
      continue;
    if (builtin.op == Op::Test)
      return inlineTest(first);
    if (builtin.op == Op::DeclareLocals)
      return inlineLocals(first);
    for (const Word *word = first->next; word; word = word->next)
      listedFields(*word);
    emit(builtin.op, addName(name), 0, builtin.operand);
    return true;
  }
  return false;
}

bool Compiler::inlineTest(const Word *first) {
  const std::string_view name = first->plainText();
  const bool isBracket = name == "[";
  llvm::SmallVector<const Word *, 5> words;
  for (const Word *word = first->next; word && words.size() < 5; word = word->next)
    words.push_back(word);
  if (isBracket) {
    if (words.empty() || words.size() == 5 || words.back()->plainText() != "]")
      return false;
    words.pop_back();
  }
  const uint16_t comparison = words.size() == 3 ? comparisonFor(words[1]->plainText()) : 0;
  const uint16_t kind = comparison ? comparison : textTestFor({words.data(), words.size()});
  if (!kind)
    return false;
  for (const Word *word : words)
    fields(*word);
  emit(comparison ? Op::Test : Op::TestText, addName(name), isBracket, kind);
  return true;
}

bool Compiler::inlineLocals(const Word *first) {
  const bool areIntegers = first->next && first->next->plainText() == "-i";
  const Word *const operands = areIntegers ? first->next->next : first->next;
  if (!operands)
    return false;
  llvm::SmallVector<std::string_view, 8> names;
  for (const Word *word = operands; word; word = word->next) {
    const std::string_view start = word->parts && word->parts->kind == Part::Kind::Literal ? word->parts->text : "";
    const size_t length = nameLength(start);
    const bool isSimple = length > 0 && (length == start.size() ? !word->parts->next : start[length] == '=');
    if (!isSimple || names.size() == kMostInlineLocals || hasBraceExpansion(word->source))
      return false;
    names.push_back(start.substr(0, length));
  }
  for (const Word *word = operands; word; word = word->next) {
    Part value = *word->parts;
    const size_t equals = value.text.find('=');
    value.text.remove_prefix(equals + 1);
    if (equals == kNotFound)
      pushTag(Value::Tag::Unset);
    else
      text(value.text.empty() ? value.next : &value, Tildes::InValue);
  }
  emit(Op::DeclareLocals, addName(first->plainText()), static_cast<int32_t>(names.size()), areIntegers ? 'i' : 0);
  for (const std::string_view name : names)
    addName(name);
  return true;
}

} // namespace vshvm
