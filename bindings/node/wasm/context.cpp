// Fibers by Binaryen's Asyncify. A fiber that suspends returns from all its functions, which save their locals on the
// way. To resume, they are called again, and skip to where they were. Only data whose address is taken is on `stack_`.
#include "vm/kernel/context.h"

#include "bindings/node/wasm/imports.h"

#include <cstdlib>
#include <vector>

// Where Asyncify writes or reads locals.
struct Locals {
  char *next, *end;
};

#define FROM_ASYNCIFY(name) [[clang::import_module("asyncify"), clang::import_name(name)]]

extern "C" {
FROM_ASYNCIFY("start_unwind") void startUnwind(Locals *) noexcept;
FROM_ASYNCIFY("stop_unwind") void stopUnwind() noexcept;
FROM_ASYNCIFY("start_rewind") void startRewind(Locals *) noexcept;
FROM_ASYNCIFY("stop_rewind") void stopRewind() noexcept;
void *stackSave() noexcept;
void stackRestore(void *pointer) noexcept;
void __real__ZN5vshvm10checkStackEv();
}

namespace vshvm {
namespace {

constexpr size_t kStackSize = size_t{1} << 20;
constexpr size_t kHeadroom = size_t{256} << 10;
constexpr size_t kPrepaid = size_t{32} << 10;
constexpr unsigned kChecksPerProbe = 32;

char unwound[size_t{16} << 20]; // Several times the stack of any JavaScript engine. Untouched pages cost nothing.
Locals locals;
bool isRewinding = false;
unsigned stackChecks = 0;

[[gnu::noinline]] void leaveOrArrive() noexcept {
  if (isRewinding) {
    isRewinding = false;
    stopRewind();
  } else {
    locals = {unwound, unwound + sizeof unwound};
    startUnwind(&locals);
  }
}

} // namespace

struct Context::Platform {
  void *idleStackPointer; // Of whichever side is not running.
  std::vector<char> savedLocals;

  [[gnu::noinline]] static void run(Context &context) noexcept {
    context.entry_(context.argument_);
    context.finished_ = true;
  }

  // It has no data on either stack.
  [[gnu::noinline]] static void enter(Context &context) noexcept {
    void *const hostPointer = stackSave();
    stackRestore(context.platform_->idleStackPointer);
    if (isRewinding)
      startRewind(&locals);
    run(context);
    stopUnwind();
    context.platform_->idleStackPointer = stackSave();
    stackRestore(hostPointer);
  }
};

Context::Context(Entry entry, void *argument) : entry_(entry), argument_(argument) {
  chargeMemory(kPrepaid);
  stack_ = static_cast<char *>(std::aligned_alloc(16, kStackSize));
  if (!stack_) {
    refundMemory(kPrepaid);
    Meter::exceed(Limit::Processes);
  }
  char *top = stack_ + kStackSize;
  platform_ = new Platform{top};
  bounds = {reinterpret_cast<uintptr_t>(top - kPrepaid), reinterpret_cast<uintptr_t>(stack_ + kHeadroom)};
}

Context::~Context() {
  refundMemory(reinterpret_cast<uintptr_t>(stack_ + kStackSize) - bounds.paidDownTo);
  delete platform_;
  std::free(stack_);
}

void Context::resume() {
  std::vector<char> &saved = platform_->savedLocals;
  isRewinding = !saved.empty();
  locals = {saved.data() + saved.size(), saved.data() + saved.size()};
  Platform::enter(*this);
  if (!finished_)
    saved.assign(unwound, locals.next);
}

void Context::suspend() { leaveOrArrive(); }

} // namespace vshvm

// The linker sends checkStack() here.
extern "C" void __wrap__ZN5vshvm10checkStackEv() {
  using namespace vshvm;
  if (++stackChecks % kChecksPerProbe == 0 && !hostHasStackRoom())
    Meter::exceed(Limit::Stack);
  __real__ZN5vshvm10checkStackEv();
}
