#include "builtins/arguments.h"
#include "vm/kernel/test_expression.h"
#include "vm/shell/expansion.h"

namespace vshvm {
namespace {

template <bool kIsBracket> int runTest(Shell &shell, Words words) {
  // A lone file test is by far the commonest.
  const bool hasTwoWords = kIsBracket ? words.size() == 3 && words[2].view() == "]" : words.size() == 2;
  const std::string_view op = hasTwoWords ? words[0].view() : "";
  if (op.size() == 2 && op[0] == '-' && isUnaryTest(op[1]))
    return !unaryTest(shell.proc, op[1], words[1].text());
  String error;
  const int status =
      evaluateTest(shell.proc, textsOf(words), kIsBracket, error,
                   [&](char letter, std::string_view operand) { return testShell(shell, letter, operand); });
  if (!error.empty())
    shell.warn(error);
  return status;
}

} // namespace

extern constexpr Builtin testBuiltin{"test", runTest<false>, "test [expr]", "Test files, strings and numbers."};
extern constexpr Builtin bracketBuiltin{"[", runTest<true>, "[ arg... ]", "The same as test, with a closing bracket."};

} // namespace vshvm
