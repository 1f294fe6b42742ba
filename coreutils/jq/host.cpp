#include "coreutils/jq/host.h"

#include "vm/kernel/process.h"

namespace vshvm::jq {

void Host::writeError(std::string_view text) {
  if (OpenFile *file = proc.descriptor(kStderr); file && file->canWrite())
    file->write(proc, text);
}

} // namespace vshvm::jq
