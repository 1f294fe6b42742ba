// The tests of [[ ]] and `case`.
#include "text/regex/regex.h"
#include "vm/kernel/test_expression.h"
#include "vm/shell/expansion.h"
#include "vm/shell/pattern_operand.h"
#include "vm/shell/trace.h"

#include <llvm/ADT/SmallVector.h>

namespace vshvm {

namespace {

bool isSet(Shell &shell, std::string_view reference) {
  if (isAllDigits(reference))
    return parseInteger(reference).value_or(INT64_MAX) <= std::ssize(shell.arguments.all());
  std::optional<Target> target = shell.variables.parseTarget(reference);
  if (target && target->isAll())
    target = shell.variables.resolve(*target);
  if (!target)
    return false;
  if (target->isAll() && shell.variables.current(*target).is(kAssociative))
    target = {target->slot, Target::Kind::Element, Value(target->allSign()), target->isGlobal};
  const Value value = shell.variables.get(*target);
  return value.isList() ? !value.list().items.empty() : !value.isUnset();
}

} // namespace

bool testShell(Shell &shell, char letter, std::string_view operand) {
  if (letter == 'v')
    return isSet(shell, operand);
  if (letter == 'o') {
    const std::optional<ShellOption> option = findOption(setOptions(), operand);
    return option && shell.is(*option);
  }
  const std::optional<Slot> slot = shell.world.names.find(operand);
  return slot && shell.variables.stored(*slot).is(kNameref) && shell.variables.stored(*slot).hasValue();
}

void Frame::traceTest(const Instruction &instruction, const Value *left, std::string_view op, const Value &right) {
  const auto shown = [](const Value &value) { return String(value.isEmpty() ? "''" : *ValueText(value)); };
  trace(shell_, concat("[[ ", instruction.flags & Instruction::kIsNegated ? "! " : "", left ? shown(*left) + ' ' : "",
                       op, ' ', shown(right), " ]]"));
}

void Frame::onTestUnary(const Instruction &instruction) {
  const char letter = static_cast<char>(instruction.c);
  if (shell_.is(ShellOption::XTrace)) [[unlikely]]
    traceTest(instruction, nullptr, concat('-', letter), top());
  bool result = false;
  if (letter == 'n' || letter == 'z')
    result = top().isEmpty() == (letter == 'z');
  else if (isUnaryTest(letter))
    result = unaryTest(shell_.proc, letter, top().text());
  else
    result = testShell(shell_, letter, top().text());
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
    shell_.report("[[: ", problem);
  top() = Value(int64_t{result});
}

bool Frame::matchesPattern(int32_t index, PatternFlags flags) {
  if (const Pattern *compiled = PatternOperand::findCompiled(*this, index, flags)) [[likely]]
    return compiled->matches(top().text());
  const PatternOperand pattern(*this, index, flags);
  return pattern.matches(top().text());
}

void Frame::onTestPattern(const Instruction &instruction) {
  if (shell_.is(ShellOption::XTrace)) [[unlikely]]
    traceTest(instruction, top_ - (instruction.a < 0 ? 2 : 1), constant(instruction.b).view(),
              instruction.a < 0 ? top() : program_.patterns[instruction.a].text);
  const bool matches = matchesPattern(instruction.a, matchFlags(shell_) | kPatternExtglob);
  top() = Value(int64_t{matches != static_cast<bool>(instruction.c)});
}

void Frame::onJumpIfMatch(const Instruction &instruction) {
  if (!matchesPattern(instruction.a, matchFlags(shell_)))
    return;
  pop();
  jump(instruction);
}

void Frame::onJumpUnlessMatch(const Instruction &instruction) {
  if (matchesPattern(instruction.a, matchFlags(shell_)))
    pop();
  else
    jump(instruction);
}

void Frame::onTestRegex(const Instruction &instruction) {
  Value source = pop();
  if (shell_.is(ShellOption::XTrace)) [[unlikely]]
    traceTest(instruction, &top(), "=~", source);
  const RegexFlags flags =
      (shell_.utf8 ? kRegexUtf8 : 0) | (shell_.is(ShellOption::NoCaseMatch) ? kRegexIgnoreCase : 0);
  LastCompiled &last = shell_.lastRegex;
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
  IndexedArray &captures = shell_.variables.resetArray(slots::kBashRematch);
  const std::string_view text = top().view();
  for (size_t i = 0; matches && i < groups.size(); ++i) {
    const std::string_view group = groups[i].in(text);
    captures.push(group.size() <= Value::kMostInline ? Value(group) : top().slice(groups[i].start, group.size()));
  }
  top() = Value(int64_t{matches});
}

} // namespace vshvm
