// LLVM's arena on metered memory. Its header is heavy, so few files should include this.
#pragma once

#include "text/meter.h"

#include <llvm/Support/Allocator.h>

namespace vshvm {

// NOLINTBEGIN(readability-identifier-naming): LLVM names these methods.
struct LlvmAllocator : llvm::AllocatorBase<LlvmAllocator> {
  static void *Allocate(size_t bytes, size_t /*alignment*/) { return allocate(bytes); }
  static void Deallocate(const void *memory, size_t bytes, size_t /*alignment*/) {
    deallocate(const_cast<void *>(memory), bytes);
  }
  using AllocatorBase::Allocate;
  using AllocatorBase::Deallocate;
};
// NOLINTEND(readability-identifier-naming)

// Frees everything at once and runs no destructors, so a deep tree in it needs no recursion to free.
using Arena = llvm::BumpPtrAllocatorImpl<LlvmAllocator>;

} // namespace vshvm
