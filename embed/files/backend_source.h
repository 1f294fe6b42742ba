#pragma once

#include "vm/fs/source.h"

#include <vshvm/files.h>

namespace vshvm {

Ref<FileSource> makeBackendSource(std::shared_ptr<FileBackend> backend);
// Null for any other kind of source.
const FileBackend *backendOf(const FileSource *source);

} // namespace vshvm
