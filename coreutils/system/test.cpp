#include "vm/kernel/command.h"
#include "vm/kernel/test_expression.h"

namespace vshvm {
namespace {

template <bool kIsBracket> int runTest(Process &proc, NoOptions &, Args words) {
  String error;
  const int status = evaluateTest(proc, words, kIsBracket, error);
  if (status > 1)
    proc.warn(error);
  return status;
}

constexpr std::string_view kSummary = "Succeed if the condition holds.";

} // namespace

extern constexpr Command testCommand = makeCommand<runTest<false>>(
    {.name = "test", .usage = "CONDITION", .summary = kSummary, .usageStatus = 2, .syntax = Syntax::Verbatim});
extern constexpr Command bracketCommand = makeCommand<runTest<true>>(
    {.name = "[", .usage = "CONDITION ]", .summary = kSummary, .usageStatus = 2, .syntax = Syntax::Custom});

} // namespace vshvm
