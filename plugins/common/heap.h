// What a C library allocates during one command. Such a library cannot be asked to stop in the middle of a step, so
// once the command is ended an exception goes right through it. Its objects are then never touched again, and freed
// here.
#pragma once

#include "plugins/common/watchdog.h"

namespace vshvm::plugin {

class Heap {
public:
  explicit Heap(const Context &context);
  Heap(const Heap &) = delete;
  ~Heap();

  // Of the command on this thread. Null while the library starts.
  static const Context *context();

private:
  Watchdog watchdog_;
};

} // namespace vshvm::plugin

// The library calls these in place of malloc and free.
extern "C" void *sandboxed_malloc(size_t bytes);
extern "C" void sandboxed_free(void *memory);
