#pragma once

#include <span>

namespace vshvm {

struct Builtin;
struct Command;

// Sorted by name.
std::span<const Builtin *const> allBuiltins();

extern const Command bashCommand, shCommand;

} // namespace vshvm
