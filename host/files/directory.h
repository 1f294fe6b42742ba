// A host directory as a source. A path is opened a name at a time from the mount's root, no name is `..`, and no link
// is followed, so nothing leads out of the mount.
#pragma once

#include "vm/fs/source.h"

namespace vshvm {

Result<Ref<FileSource>> openHostDirectory(std::string_view path);

} // namespace vshvm
