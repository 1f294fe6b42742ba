#include "plugins/common/heap.h"

#include "plugins/common/allowance.h"

#include <cstring>
#include <utility>

namespace vshvm::plugin {
namespace {

constexpr uint64_t kWorkPerBlock = 40, kBytesPerWork = 32;
constexpr ptrdiff_t kMostStack = 1 << 20;

// Those of a command are in a ring. Those of the library itself are in none.
struct Block {
  Block *previous, *next;
};

struct State {
  const Context *context;
  const char *stackTop;
  Block ring;
};

constinit thread_local State state{};

void *resize(void *memory, size_t bytes) {
  const bool mayThrow = state.context && !Watchdog::isCalm();
  if (mayThrow && state.stackTop - static_cast<char *>(__builtin_frame_address(0)) > kMostStack)
    Watchdog::abandon("the input is nested too deeply");
  const bool goesOn = !mayThrow || (Allowance::current()->work(kWorkPerBlock + (memory ? 0 : bytes / kBytesPerWork)) &&
                                    !state.context->hasEnded());
  Block *old = memory ? static_cast<Block *>(memory) - 1 : nullptr;
  auto *block =
      goesOn ? static_cast<Block *>(std::realloc(old, std::min<size_t>(bytes, INT64_MAX) + sizeof(Block))) : nullptr;
  if (!block && mayThrow)
    Watchdog::abandon("out of memory");
  if (!block)
    return nullptr;
  if (!old)
    *block = state.context ? Block{&state.ring, state.ring.next} : Block{};
  if (block->next)
    block->previous->next = block->next->previous = block;
  return block + 1;
}

void release(Block *block) {
  if (block->next) {
    block->previous->next = block->next;
    block->next->previous = block->previous;
  }
  std::free(block);
}

} // namespace

Heap::Heap(const Context &context) : watchdog_(context) {
  state = {&context, static_cast<char *>(__builtin_frame_address(0)), {&state.ring, &state.ring}};
}

Heap::~Heap() {
  for (Block *block = state.ring.next; block != &state.ring;)
    std::free(std::exchange(block, block->next));
  state = {};
}

const Context *Heap::context() { return state.context; }

extern "C" {

void *sandboxed_malloc(size_t bytes) { return resize(nullptr, bytes); }
void *sandboxed_realloc(void *memory, size_t bytes) { return resize(memory, bytes); }

void *sandboxed_calloc(size_t count, size_t size) {
  const size_t bytes = size && count > SIZE_MAX / size ? SIZE_MAX : count * size;
  void *memory = resize(nullptr, bytes);
  return memory ? std::memset(memory, 0, bytes) : nullptr;
}

char *sandboxed_strdup(const char *text) {
  const size_t size = std::strlen(text) + 1;
  void *memory = resize(nullptr, size);
  return static_cast<char *>(memory ? std::memcpy(memory, text, size) : nullptr);
}

void sandboxed_free(void *memory) {
  if (memory)
    release(static_cast<Block *>(memory) - 1);
}
}

} // namespace vshvm::plugin
