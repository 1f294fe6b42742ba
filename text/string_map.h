// LLVM's string map and arena on metered memory. Their headers are heavy: include this from source files.
#pragma once

#include "text/meter.h"

#include <llvm/ADT/StringMap.h>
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

// Its entries are charged; its bucket array, 12 bytes a bucket, is not.
template <class T> using StringMap = llvm::StringMap<T, LlvmAllocator>;

// Frees everything at once and runs no destructors, so a deep tree in it needs no recursion to free.
using Arena = llvm::BumpPtrAllocatorImpl<LlvmAllocator>;

} // namespace vshvm
