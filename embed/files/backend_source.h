#pragma once

#include "vm/fs/source.h"

#include <vshvm/files.h>

namespace vshvm {

Ref<FileSource> makeBackendSource(std::shared_ptr<FileBackend> backend);

} // namespace vshvm
