#pragma once

#include "vm/kernel/open_file.h"

namespace vshvm {

class FileSystem;

// Opens again what was open in the original of a fork or a snapshot, with no checks. Null if there is no such file.
Ref<OpenFile> openByNumber(FileSystem &files, InodeId id, OpenFlags flags);

} // namespace vshvm
