#include "volumes/scratch.h"

#include <vshvm/files.h>

#include <fcntl.h>
#include <unistd.h>

namespace vshvm {
namespace {

constexpr size_t kMostInMemory = size_t{4} << 20;

} // namespace

Scratch::~Scratch() {
  if (descriptor_ >= 0)
    close(descriptor_);
}

void Scratch::makeRoom() {
  if (recent_.size() < kMostInMemory)
    return;
  if (std::string name = folder_ + ".vshvm-XXXXXX"; descriptor_ < 0) {
    if ((descriptor_ = mkostemp(name.data(), O_CLOEXEC)) < 0)
      throw FileError(errno);
    unlink(name.c_str());
  }
  for (size_t done = 0; done < recent_.size();) {
    const ssize_t size =
        pwrite(descriptor_, recent_.data() + done, recent_.size() - done, static_cast<off_t>(spilled_ + done));
    if (size < 0 && errno != EINTR)
      throw FileError(errno);
    done += std::max<ssize_t>(size, 0);
  }
  spilled_ += recent_.size();
  recent_.clear();
}

void Scratch::read(uint64_t offset, std::span<char> buffer) const {
  while (offset < spilled_ && !buffer.empty()) {
    const ssize_t size = pread(descriptor_, buffer.data(), std::min<uint64_t>(buffer.size(), spilled_ - offset),
                               static_cast<off_t>(offset));
    if (size <= 0)
      throw FileError(EIO);
    offset += size;
    buffer = buffer.subspan(size);
  }
  if (!buffer.empty())
    recent_.copy(buffer.data(), buffer.size(), offset - spilled_);
}

} // namespace vshvm
