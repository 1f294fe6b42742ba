// The tests of [[ ]] and `case`.
#include "text/regex/regex.h"
#include "vm/kernel/test_expression.h"
#include "vm/shell/frame.h"

#include <llvm/ADT/SmallVector.h>

namespace vshvm {

bool Shell::testShell(char letter, std::string_view operand) {
  if (letter == 'v')
    return isSet(operand);
  if (letter == 'o') {
    const std::optional<ShellOption> option = findOption(setOptions(), operand);
    return option && is(*option);
  }
  const std::optional<Slot> slot = world.names.find(operand);
  return slot && stored(*slot).is(kNameref) && stored(*slot).hasValue();
}

void Frame::traceTest(const Instruction &instruction, const Value *left, std::string_view op, const Value &right) {
  const auto shown = [](const Value &value) { return String(value.isEmpty() ? "''" : *ValueText(value)); };
  shell_.trace(concat("[[ ", instruction.flags & Instruction::kIsNegated ? "! " : "", left ? shown(*left) + ' ' : "",
                      op, ' ', shown(right), " ]]"));
}

void Frame::onTestUnary(const Instruction &instruction) {
  const char letter = static_cast<char>(instruction.c);
  if (shell_.is(ShellOption::XTrace)) [[unlikely]]
    traceTest(instruction, nullptr, concat('-', letter), top());
  const bool result = letter == 'n' || letter == 'z' ? top().isEmpty() == (letter == 'z')
                      : isUnaryTest(letter)          ? unaryTest(shell_.proc, letter, top().text())
                                                     : shell_.testShell(letter, top().text());
  top() = Value(int64_t{result});
}

void Frame::onTestBinary(const Instruction &instruction) {
  const std::string_view op = constant(instruction.a).view();
  Value right = pop();
  if (shell_.is(ShellOption::XTrace)) [[unlikely]]
    traceTest(instruction, &top(), op, right);
  const std::optional<BinaryTest> test = findBinaryTest(op);
  top() = Value(int64_t{test && binaryTest(shell_.proc, *test, top().text(), right.text())});
}

void Frame::onTestNumbers(const Instruction &instruction) {
  const Value right = pop();
  if (shell_.is(ShellOption::XTrace)) [[unlikely]]
    traceTest(instruction, &top(), constant(instruction.a).view(), right);
  bool result = false;
  String problem;
  try {
    const int64_t left = shell_.evaluate(top());
    result = holds(instruction.c, left, shell_.evaluate(right));
  } catch (ShellError &error) {
    if (error.kind != ShellError::Kind::Arithmetic)
      throw;
    problem = std::move(error.message);
  }
  if (!problem.empty())
    shell_.report("[[", {problem});
  top() = Value(int64_t{result});
}

bool Frame::matchesPattern(int32_t index, PatternFlags flags) {
  // Most patterns that come from variables are plain strings.
  static constexpr ByteSet kSpecial("*?[(\\");
  if (index < 0 && !(flags & kPatternIgnoreCase) && kSpecial.findIn(top().view()) == kNotFound) {
    const Value wanted = pop();
    return top().hasSameText(wanted);
  }
  Ref<Pattern> keeper;
  const Pattern &compiled = pattern(index, flags, keeper);
  return compiled.matches(*ValueText(top()));
}

void Frame::onTestPattern(const Instruction &instruction) {
  if (shell_.is(ShellOption::XTrace)) [[unlikely]]
    traceTest(instruction, top_ - (instruction.a < 0 ? 2 : 1), constant(instruction.b).view(),
              instruction.a < 0 ? top() : program_.patterns[instruction.a].text);
  const bool matches = matchesPattern(instruction.a, shell_.matchFlags() | kPatternExtglob);
  top() = Value(int64_t{matches != static_cast<bool>(instruction.c)});
}

void Frame::onJumpIfMatch(const Instruction &instruction) {
  if (!matchesPattern(instruction.a, shell_.matchFlags()))
    return;
  pop();
  jump(instruction);
}

void Frame::onTestRegex(const Instruction &instruction) {
  Value source = pop();
  if (shell_.is(ShellOption::XTrace)) [[unlikely]]
    traceTest(instruction, &top(), "=~", source);
  const RegexFlags flags =
      (shell_.utf8 ? kRegexUtf8 : 0) | (shell_.is(ShellOption::NoCaseMatch) ? kRegexIgnoreCase : 0);
  Shell::LastCompiled &last = shell_.lastRegex;
  if (!last.matches(source, flags)) {
    String error;
    last = {Regex::cached(shell_.proc.cache(), source.text(), RegexDialect::Extended, flags, error), source, flags};
  }
  auto *regex = static_cast<Regex *>(last.compiled.get());
  if (!regex) {
    top() = Value(int64_t{-1});
    return;
  }
  llvm::SmallVector<Span, 10> groups(regex->groupCount() + 1);
  const bool matches = regex->search(top().text(), 0, {groups.data(), groups.size()});
  Variable &captures = shell_.edit(slots::kBashRematch, true);
  if (!captures.indexed || captures.indexed->isShared()) {
    captures.clear();
    Shell::makeArray(captures, kIndexed);
  }
  captures.indexed->clear();
  for (size_t i = 0; matches && i < groups.size(); ++i)
    captures.indexed->push(groups[i].found() ? top().slice(groups[i].start, groups[i].size()) : Value::emptyText());
  top() = Value(int64_t{matches});
}

} // namespace vshvm
