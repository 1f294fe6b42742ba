// What a shell carries from call to call. Everything is stored by name, so that it outlasts slots and option numbers.
#pragma once

#include "embed/snapshot_stream.h"
#include "vm/shell/shell.h"

namespace vshvm {

void saveShell(const Shell &shell, Nanoseconds now, SnapshotWriter &out);
// Into a new session's shell.
void loadShell(Shell &shell, SnapshotReader &in);

} // namespace vshvm
