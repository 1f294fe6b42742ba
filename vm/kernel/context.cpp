#include "vm/kernel/context.h"

#include <boost/context/detail/fcontext.hpp>

#include <atomic>
#include <sys/mman.h>

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#elif defined(__SANITIZE_THREAD__)
#include <sanitizer/tsan_interface.h>
#endif

namespace vshvm {
namespace {

namespace fcontext = boost::context::detail;

// Address space only: a page becomes real when it is touched, and checkStack() charges for it first.
#if defined(__SANITIZE_ADDRESS__) // Its frames are several times as large. It cannot unwind a larger stack.
constexpr size_t kStackSize = size_t{64} << 20;
#else
constexpr size_t kStackSize = size_t{16} << 20;
#endif
constexpr size_t kGuardSize = size_t{64} << 10;
// For library code, and whatever else runs between two calls of checkStack().
constexpr size_t kHeadroom = size_t{512} << 10;
constexpr size_t kPrepaid = size_t{32} << 10;
// A stack is two mappings, and Linux allows a process about 65,000.
constexpr int kMostStacks = 24000;
constexpr int kMostSpareStacks = 64;

constinit std::atomic<int> mappedStacks{0};

void unmapStack(char *stack) {
  munmap(stack, kStackSize);
  --mappedStacks;
}

struct StackPool {
  char *stacks[kMostSpareStacks] = {};
  int count = 0;
  int room = kMostSpareStacks;

  ~StackPool() {
    while (count > 0)
      unmapStack(stacks[--count]);
    room = 0;
  }
};

thread_local StackPool pool;

[[gnu::noinline]] char *takeStack() {
  if (pool.count > 0)
    return pool.stacks[--pool.count];
  void *stack = MAP_FAILED;
  if (++mappedStacks <= kMostStacks)
    stack = mmap(nullptr, kStackSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) {
    --mappedStacks;
    return nullptr;
  }
  char *base = static_cast<char *>(stack);
  if (mprotect(base + kGuardSize, kStackSize - kGuardSize, PROT_READ | PROT_WRITE) != 0) {
    unmapStack(base);
    return nullptr;
  }
  madvise(base, kStackSize, MADV_NOHUGEPAGE);
  return base;
}

[[gnu::noinline]] void returnStack(char *stack, size_t used) {
  if (pool.count >= pool.room)
    return unmapStack(stack);
  if (used > kPrepaid)
    madvise(stack + kGuardSize, kStackSize - kGuardSize - kPrepaid, MADV_DONTNEED);
  pool.stacks[pool.count++] = stack;
}

} // namespace

struct Context::Start {
  static void run(fcontext::transfer_t from) noexcept {
    Context &context = *static_cast<Context *>(from.data);
    context.host_ = from.fctx;
#if defined(__SANITIZE_ADDRESS__)
    __sanitizer_finish_switch_fiber(nullptr, &context.sanitizer_.hostStack, &context.sanitizer_.hostStackSize);
#endif
    context.entry_(context.argument_);
    context.finished_ = true;
    context.suspend();
  }
};

Context::Context(Entry entry, void *argument) : entry_(entry), argument_(argument) {
  chargeMemory(kPrepaid);
  stack_ = takeStack();
  if (!stack_) {
    refundMemory(kPrepaid);
    Meter::exceed(Limit::Processes);
  }
  char *top = stack_ + kStackSize;
  bounds = {reinterpret_cast<uintptr_t>(top - kPrepaid), reinterpret_cast<uintptr_t>(stack_ + kHeadroom)};
#if defined(__SANITIZE_THREAD__)
  sanitizer_.ownFiber = __tsan_create_fiber(0);
#endif
  own_ = fcontext::make_fcontext(top, kStackSize - kGuardSize, Start::run);
}

Context::~Context() {
  const size_t used = reinterpret_cast<uintptr_t>(stack_ + kStackSize) - bounds.paidDownTo;
#if defined(__SANITIZE_ADDRESS__)
  ASAN_UNPOISON_MEMORY_REGION(stack_ + kStackSize - kPrepaid, kPrepaid); // The last frames never returned.
#elif defined(__SANITIZE_THREAD__)
  __tsan_destroy_fiber(sanitizer_.ownFiber);
#endif
  refundMemory(used);
  returnStack(stack_, used);
}

void Context::resume() {
#if defined(__SANITIZE_ADDRESS__)
  void *fakeStack = nullptr;
  __sanitizer_start_switch_fiber(&fakeStack, stack_, kStackSize);
#elif defined(__SANITIZE_THREAD__)
  sanitizer_.hostFiber = __tsan_get_current_fiber();
  __tsan_switch_to_fiber(sanitizer_.ownFiber, 0);
#endif
  own_ = fcontext::jump_fcontext(own_, this).fctx;
#if defined(__SANITIZE_ADDRESS__)
  __sanitizer_finish_switch_fiber(fakeStack, nullptr, nullptr);
#endif
}

void Context::suspend() {
#if defined(__SANITIZE_ADDRESS__)
  void *fakeStack = nullptr;
  __sanitizer_start_switch_fiber(finished_ ? nullptr : &fakeStack, sanitizer_.hostStack, sanitizer_.hostStackSize);
#elif defined(__SANITIZE_THREAD__)
  __tsan_switch_to_fiber(sanitizer_.hostFiber, 0);
#endif
  host_ = fcontext::jump_fcontext(host_, nullptr).fctx;
#if defined(__SANITIZE_ADDRESS__)
  __sanitizer_finish_switch_fiber(fakeStack, &sanitizer_.hostStack, &sanitizer_.hostStackSize);
#endif
}

} // namespace vshvm
