#pragma once

#include "vm/kernel/command.h"

namespace vshvm {

inline constexpr std::string_view kProcpsVersion = "from procps-ng 4.0.2";

struct ProcessEntry {
  Pid pid, parent, group;
  char state; // R, S or T.
  Nanoseconds started;
  String name, commandLine;
};

// By pid.
Vector<ProcessEntry> listProcesses(Process &proc);
// Whether a list of numbers, between commas or blanks, has this one.
bool listHas(std::string_view list, int64_t number);
// Takes a first argument such as -9 or -TERM as --signal=9.
Vector<String> spellOutSignal(Process &proc, Args arguments);

} // namespace vshvm
