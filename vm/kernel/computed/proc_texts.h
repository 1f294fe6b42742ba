// What the files of /proc say, in Linux's formats.
#pragma once

#include "vm/kernel/process_facts.h"

namespace vshvm::proc_texts {

// Of the sandbox.
String bootId(Process &viewer);
String cpuInfo(Process &viewer);
String loadAverage(Process &viewer);
String memoryInfo(Process &viewer);
String mounts(Process &viewer);
String systemStat(Process &viewer);
String uptime(Process &viewer);
String version(Process &viewer);

// Of its sockets, in /proc/net.
String tcpSockets(Process &viewer);
String tcp6Sockets(Process &viewer);
String unixSockets(Process &viewer);

// Of one process. Init has no `Process`.
String environment(const Process *process);
String stat(Process &viewer, const ProcessFacts &facts);
String status(const ProcessFacts &facts, const Process *process);

} // namespace vshvm::proc_texts
