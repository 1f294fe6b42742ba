// Sanitizer builds leave this file uninstrumented, since Boost visits a new stack without telling them. They define
// VSHVM_ASAN or VSHVM_TSAN for it instead.
#include "vm/kernel/context.h"

#include <boost/context/fiber.hpp>

#include <atomic>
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

// It lies at the top of its own stack.
struct Context::Platform {
  boost::context::fiber other; // Whichever side is not running.
  SwitchNotes notes;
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
  platform_ = new (top - sizeof(Platform)) Platform;

  boost::context::stack_context stack;
  stack.sp = platform_;
  stack.size = kStackSize - kGuardSize - sizeof(Platform);
  const auto body = [this](boost::context::fiber &&host) {
    platform_->other = std::move(host);
    platform_->notes.reachFiber();
    entry_(argument_);
    finished_ = true;
    platform_->notes.leaveFiber(/*isLast=*/true);
    return std::move(platform_->other);
  };
  platform_->other = {std::allocator_arg, boost::context::preallocated(stack.sp, stack.size, stack), BorrowedStack(),
                      body};
}

Context::~Context() {
  CHECK(finished_);
  platform_->~Platform();
  const size_t used = reinterpret_cast<uintptr_t>(stack_ + kStackSize) - bounds.paidDownTo;
  refundMemory(used);
  returnStack(stack_, used);
}

void Context::resume() {
  platform_->notes.leaveHost(stack_);
  platform_->other = std::move(platform_->other).resume();
  platform_->notes.reachHost();
}

void Context::suspend() {
  platform_->notes.leaveFiber(/*isLast=*/false);
  platform_->other = std::move(platform_->other).resume();
  platform_->notes.reachFiber();
}

} // namespace vshvm
