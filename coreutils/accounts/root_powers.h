// For the commands that are set-user-id root on Linux.
#pragma once

#include "vm/kernel/process.h"

namespace vshvm {

// Until it goes, the process acts as root.
class RootPowers {
public:
  explicit RootPowers(Process &proc) : proc_(proc), before_(proc.credentials.effective) {
    proc.credentials.effective = kRootOwner;
  }
  ~RootPowers() { proc_.credentials.effective = before_; }
  RootPowers(const RootPowers &) = delete;

private:
  Process &proc_;
  const Owner before_;
};

// `user` owns /, and so can put files of its own in the place of any. Root's powers must not be lent to those.
inline bool isRootsOwn(Process &proc, std::string_view path) {
  const Result<Stat> file = proc.files().stat(path, Follow::No);
  return file && file->owner.user == kRootId;
}

} // namespace vshvm
