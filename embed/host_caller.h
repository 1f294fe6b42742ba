#pragma once

#include "vm/fs/files.h"
#include "vm/kernel/clock.h"

namespace vshvm {

// The embedder, to the file system: it has no descriptors, and permissions do not stop it.
class HostCaller final : public Caller {
public:
  HostCaller(Nanoseconds now, InodeId workingDirectory) : now_(now) {
    directory = workingDirectory;
    ignoresPermissions = true;
  }

  Nanoseconds now() override { return now_; }

private:
  Nanoseconds now_;
};

} // namespace vshvm
