// What /proc and `ps` tell of a process. A session sees only its own, and init.
#pragma once

#include "vm/kernel/process.h"

namespace vshvm {

inline constexpr size_t kLongestProcessName = 15;

struct ProcessFacts {
  Pid pid = 0, parent = 0, group = 0, session = 0;
  char state = 'S'; // R, S or T.
  int niceness = 0;
  Nanoseconds born = 0;
  Credentials credentials;
  String name;      // As processNameOf() gives it.
  String arguments; // Each ends with a NUL.

  String commandLine() const;
};

// A newline or a NUL becomes a space, and any other control character a question mark.
String printableInLine(std::string_view text);

// Of its program or script, without the directory, and cut to kLongestProcessName.
String processNameOf(const Process &process);
// Whether the viewer may see its descriptors, its directory and its environment.
bool mayLookInto(const Process &viewer, const Process &process);

// Null for init, and for one that has ended. It stays valid until the caller next lets others run.
Process *findProcess(Process &viewer, Pid pid);
std::optional<ProcessFacts> describeProcess(Process &viewer, Pid pid);
// By pid.
Vector<ProcessFacts> describeProcesses(Process &viewer);

} // namespace vshvm
