#include "builtins/arguments.h"
#include "vm/kernel/test_expression.h"
#include "vm/shell/expansion.h"

namespace vshvm {
namespace {

template <bool kIsBracket> int runTest(Shell &shell, Words words) {
  // A lone file test, negated or not, is by far the commonest.
  size_t count = words.size();
  if (kIsBracket)
    count = count > 0 && words.back().view() == "]" ? count - 1 : 0;
  const bool isNegated = count == 3 && words[0].view() == "!";
  const std::string_view op = count == 2 || isNegated ? words[count - 2].view() : "";
  // Between two words, -a is an "and".
  if (op.size() == 2 && op[0] == '-' && isUnaryTest(op[1]) && !(isNegated && (op[1] == 'a' || op[1] == 'o')))
    return unaryTest(shell.proc, op[1], words[count - 1].text()) == isNegated;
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
