#include "guests/runtime/image.h"

#include <thread>

namespace vshvm::guests {

Image::Image(const std::string &path, bool isPrepared) : file(path), isPrepared(isPrepared) {
  if (isPrepared)
    spares_.reserve(std::thread::hardware_concurrency());
}

AddressSpace Image::takeSpare() const {
  const std::lock_guard lock(mutex_);
  if (spares_.empty())
    return {};
  AddressSpace space = std::move(spares_.back());
  spares_.pop_back();
  return space;
}

void Image::keepSpare(AddressSpace space) const noexcept {
  const std::lock_guard lock(mutex_);
  if (spares_.size() < spares_.capacity())
    spares_.push_back(std::move(space));
}

} // namespace vshvm::guests
