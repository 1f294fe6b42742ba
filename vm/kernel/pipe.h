// Pipes and FIFOs: a bounded queue of shared chunks, and the descriptions of its two ends.
#pragma once

#include "vm/kernel/process.h"

namespace vshvm {

struct Machine;

PipeEnds createPipe(Machine &machine, size_t capacity);
Ref<OpenFile> createFilledPipe(Machine &machine, Chunk bytes);
// Blocks until the other side is open too, as open(2) does.
Ref<OpenFile> openFifo(Process &proc, InodeId id, OpenFlags flags);
// If it is the reading end of a pipe, lets the writers finish, however much they write. It takes nothing out.
void awaitWriters(Process &proc, OpenFile &file);

// Raises SIGPIPE, and gives EPIPE to a process that survives it.
Error brokenPipe(Process &proc);
Stat pipeStat(InodeId id);

} // namespace vshvm
