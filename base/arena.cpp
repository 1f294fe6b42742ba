#include "base/arena.h"

#include <algorithm>
#include <new>
#include <utility>

namespace vshvm {

Arena::~Arena() {
  while (Slab *slab = latest_) {
    latest_ = slab->earlier;
    deallocate(slab, slab->size);
  }
}

void Arena::addSlab(size_t bytes) {
  constexpr size_t kSlabSize = 4096;
  const size_t size = std::max(kSlabSize, sizeof(Slab) + bytes);
  latest_ = new (vshvm::allocate(size)) Slab{latest_, size};
  next_ = reinterpret_cast<char *>(latest_ + 1);
  end_ = reinterpret_cast<char *>(latest_) + size;
}

} // namespace vshvm
