// The builtins that have instructions of their own. While one is hidden or disabled, the shell calls them all by name.
#pragma once

#include "compiler/program.h"

namespace vshvm {

struct InlinedBuiltin {
  std::string_view name;
  Op op;
  uint16_t operand = 0; // C
};

inline constexpr InlinedBuiltin kInlinedBuiltins[] = {
    {"[", Op::Test},
    {"test", Op::Test},
    {"local", Op::DeclareLocals},
    {"declare", Op::DeclareLocals},
    {"typeset", Op::DeclareLocals},
    {"shift", Op::Shift},
    {"return", Op::LeaveCall},
    {"break", Op::LeaveLoop},
    {"continue", Op::LeaveLoop, 1},
    {":", Op::GiveStatus},
    {"true", Op::GiveStatus},
    {"false", Op::GiveStatus, 1},
};

} // namespace vshvm
