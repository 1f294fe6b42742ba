// Sanitizer builds leave this file uninstrumented, since Boost visits a new stack without telling them. They define
// VSHVM_ASAN or VSHVM_TSAN for it instead.
#include "vm/kernel/context.h"

#include <boost/context/fiber.hpp>

#include <atomic>
#include <optional>
#include <sys/mman.h>

#if defined(VSHVM_ASAN)
#include <sanitizer/asan_interface.h>
#elif defined(VSHVM_TSAN)
#include <sanitizer/tsan_interface.h>
#endif

namespace vshvm {
namespace {

// Address space only: a page becomes real when it is touched, and checkStack() charges for it first.
#if defined(VSHVM_ASAN) // Its frames are several times as large. It cannot unwind a larger stack.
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

[[gnu::noinline]] char *takeSpareStack() { return pool.count > 0 ? pool.stacks[--pool.count] : nullptr; }

char *mapStack() {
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

using Side = boost::context::fiber;

// The pool owns the stacks.
struct BorrowedStack {
  void deallocate(boost::context::stack_context &) noexcept {}
};

// Tells the sanitizers of each switch.
#if defined(VSHVM_ASAN)
class SwitchNotes {
public:
  void leaveHost(char *stack) { __sanitizer_start_switch_fiber(&hostFrames_, stack, kStackSize); }
  void reachFiber() { __sanitizer_finish_switch_fiber(ownFrames_, &hostStack_, &hostStackSize_); }
  void leaveFiber(bool isLast) {
    __sanitizer_start_switch_fiber(isLast ? nullptr : &ownFrames_, hostStack_, hostStackSize_);
  }
  void reachHost() { __sanitizer_finish_switch_fiber(hostFrames_, nullptr, nullptr); }

private:
  void *hostFrames_ = nullptr, *ownFrames_ = nullptr;
  const void *hostStack_ = nullptr;
  size_t hostStackSize_ = 0;
};
#elif defined(VSHVM_TSAN)
class SwitchNotes {
public:
  ~SwitchNotes() { __tsan_destroy_fiber(own_); }
  void leaveHost(char *) {
    host_ = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(own_, 0);
  }
  void reachFiber() {}
  void leaveFiber(bool) { __tsan_switch_to_fiber(host_, 0); }
  void reachHost() {}

private:
  void *host_ = nullptr, *own_ = __tsan_create_fiber(0);
};
#else
struct SwitchNotes {
  void leaveHost(char *) {}
  void reachFiber() {}
  void leaveFiber(bool) {}
  void reachHost() {}
};
#endif

} // namespace

// It lies at the top of its own stack, and goes into the pool with it. So Boost's fiber is started once for each stack,
// runs one context after another, and is never unwound: between two of them it owns nothing.
struct Context::Platform {
  Platform() {
    boost::context::stack_context stack;
    stack.sp = this;
    stack.size = kStackSize - kGuardSize - sizeof(Platform);
    const boost::context::preallocated place(stack.sp, stack.size, stack);
    other = {std::allocator_arg, place, BorrowedStack(), [this](Side &&host) -> Side { serve(std::move(host)); }};
  }

  [[noreturn]] void serve(Side &&host) {
    other = std::move(host);
    while (true) {
      notes->reachFiber();
      context->entry_(context->argument_);
      context->finished_ = true;
      notes->leaveFiber(/*isLast=*/true);
      switchSides();
    }
  }
  void switchSides() { other = std::move(other).resume(); }

  Side other; // Whichever is not running.
  Context *context = nullptr;
  std::optional<SwitchNotes> notes;
};

Context::Context(Entry entry, void *argument) : entry_(entry), argument_(argument) {
  chargeMemory(kPrepaid);
  char *spare = takeSpareStack();
  stack_ = spare ? spare : mapStack();
  if (!stack_) {
    refundMemory(kPrepaid);
    Meter::exceed(Limit::Processes);
  }
  char *top = stack_ + kStackSize;
  bounds = {reinterpret_cast<uintptr_t>(top - kPrepaid), reinterpret_cast<uintptr_t>(stack_ + kHeadroom)};
  void *place = top - sizeof(Platform);
  platform_ = spare ? std::launder(static_cast<Platform *>(place)) : new (place) Platform;
  platform_->context = this;
  platform_->notes.emplace();
}

Context::~Context() {
  CHECK(finished_);
  platform_->notes.reset();
  const size_t used = reinterpret_cast<uintptr_t>(stack_ + kStackSize) - bounds.paidDownTo;
  refundMemory(used);
  returnStack(stack_, used);
}

void Context::resume() {
  platform_->notes->leaveHost(stack_);
  platform_->switchSides();
  platform_->notes->reachHost();
}

void Context::suspend() {
  platform_->notes->leaveFiber(/*isLast=*/false);
  platform_->switchSides();
  platform_->notes->reachFiber();
}

} // namespace vshvm
