// What /proc and `ps` tell of a process. A session sees only its own, and init.
#pragma once

#include "vm/kernel/process.h"

namespace vshvm {

struct ProcessFacts {
  Pid pid = 0, parent = 0, group = 0, session = 0;
  char state = 'S'; // R, S or T.
  int niceness = 0;
  Nanoseconds born = 0;
  Credentials credentials;
  String name;      // Of at most 15 bytes.
  String arguments; // Each ends with a NUL.

  String commandLine() const;
};

// A newline or a NUL becomes a space, and any other control character a question mark.
String printableInLine(std::string_view text);

// Null for init, and for one that has ended. It stays valid until the caller next lets others run.
Process *findProcess(Process &viewer, Pid pid);
std::optional<ProcessFacts> describeProcess(Process &viewer, Pid pid);
// By pid.
Vector<ProcessFacts> describeProcesses(Process &viewer);

} // namespace vshvm
