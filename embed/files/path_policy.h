#pragma once

#include "vm/fs/file_policy.h"

#include <vshvm/files.h>

namespace vshvm {

class Files;

// What both allow. `current` may be null, and so is the result if both allow everything. With `files`, which should be
// the host's view, a path that leads through symbolic links also restricts where they lead now. Throws SandboxError for
// a path that is not absolute.
std::shared_ptr<const FilePolicy> narrowPolicy(std::shared_ptr<const FilePolicy> current, const PathPolicy &policy,
                                               Files *files = nullptr);

} // namespace vshvm
