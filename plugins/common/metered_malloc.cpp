// In a metered plugin, the linker sends every call of malloc and its kin here, those of its libraries too.
#include "plugins/common/allowance.h"

#include <cstring>
#include <malloc.h>

using vshvm::plugin::Allowance;

extern "C" {

void *__real_realloc(void *memory, size_t bytes);
void __real_free(void *memory);

void *__wrap_realloc(void *memory, size_t bytes) {
  constexpr size_t kHeader = sizeof(size_t);
  Allowance *allowance = Allowance::current();
  if (!allowance)
    return __real_realloc(memory, bytes);
  const size_t before = memory ? malloc_usable_size(memory) + kHeader : 0;
  const size_t asked = bytes > before ? bytes - before : 0;
  if (!allowance->take(asked))
    return nullptr;
  void *block = __real_realloc(memory, bytes ? bytes : 1);
  const size_t after = block ? malloc_usable_size(block) + kHeader : before;
  after > before + asked ? void(allowance->take(after - before - asked)) : allowance->giveBack(before + asked - after);
  return block;
}

void *__wrap_malloc(size_t bytes) { return __wrap_realloc(nullptr, bytes); }

void *__wrap_calloc(size_t count, size_t size) {
  size_t bytes = 0;
  void *block = __builtin_mul_overflow(count, size, &bytes) ? nullptr : __wrap_malloc(bytes);
  return block ? std::memset(block, 0, bytes) : nullptr;
}

void __wrap_free(void *memory) {
  if (Allowance *allowance = Allowance::current(); allowance && memory)
    allowance->giveBack(malloc_usable_size(memory) + sizeof(size_t));
  __real_free(memory);
}
}
