#pragma once

#include "vm/fs/file_system.h"
#include "vm/fs/files.h"

namespace vshvm {

// Makes /usr/bin, /bin and /dev what they are in `original`, of which `changed` is a later version. A script cannot
// write in them, but it owns `/`, so it can move them away and put its own in their place. Throws FileError.
void restoreSystemFiles(Files &files, FileSystem &changed, FileSystem &original);

} // namespace vshvm
