#include "vm/kernel/command.h"

namespace vshvm {
namespace {

template <int kStatus> int exitWith(Process &, NoOptions &, Args) { return kStatus; }

} // namespace

extern constexpr Command trueCommand =
    makeCommand<exitWith<0>>({.name = "true", .usage = "", .summary = "Succeed.", .syntax = Syntax::Custom});
extern constexpr Command falseCommand =
    makeCommand<exitWith<1>>({.name = "false", .usage = "", .summary = "Fail.", .syntax = Syntax::Custom});

} // namespace vshvm
