// The conditions of `test`, `[` and `[[ ]]`.
#pragma once

#include "vm/kernel/process.h"

namespace vshvm {

// Whether -LETTER tests a file, a descriptor or a string. The shell's own -o, -v and -R are not among these.
bool isUnaryTest(char letter);
bool unaryTest(Process &proc, char letter, std::string_view operand);

enum class BinaryTest : uint8_t {
  SameText,
  DifferentText,
  SortsBefore,
  SortsAfter,
  Equal,
  NotEqual,
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual,
  Newer,
  Older,
  SameFile,
};

std::optional<BinaryTest> findBinaryTest(std::string_view word);
constexpr bool comparesIntegers(BinaryTest test) {
  return test >= BinaryTest::Equal && test <= BinaryTest::GreaterOrEqual;
}
bool integerTest(BinaryTest test, int64_t left, int64_t right);
// For the tests that compare text or files.
bool binaryTest(Process &proc, BinaryTest test, std::string_view left, std::string_view right);

// Answers -o, -v and -R.
using ShellTest = llvm::function_ref<bool(char letter, std::string_view operand)>;

// Evaluates the arguments of `test`, or of `[` with its closing bracket. With `shellTest` it is bash's builtin, and
// without it the GNU program. Returns 0, 1, or 2 with a message in `error` to follow the command's name.
int evaluateTest(Process &proc, Args arguments, bool isBracket, String &error, ShellTest shellTest = nullptr);

} // namespace vshvm
