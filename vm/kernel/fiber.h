// A stack and the processes that run on it.
#pragma once

#include "vm/kernel/context.h"
#include "vm/kernel/process.h"

#include <llvm/ADT/ilist_node.h>

namespace vshvm {

// The run queue links the fibers themselves, so waking one never allocates.
struct Fiber : Metered, llvm::ilist_node<Fiber> {
  enum class State : uint8_t {
    Runnable, // In the run queue.
    Running,  // Or in a callback that the host's stack is making for it.
    Parked,   // Until someone wakes it, or `wakeAt`.
    Midway,   // Set aside within its time slice, so shared state may be half updated.
  };

  Fiber(Scheduler &scheduler, Process &process, Ref<Task> task, Context::Entry entry)
      : scheduler(scheduler), root(Ref<Process>::share(&process)), innermost(&process), task(std::move(task)),
        context(entry, this) {}

  Scheduler &scheduler;
  Ref<Process> root;
  Process *innermost; // Children that overlap with nothing run on their parent's fiber.
  Ref<Task> task;
  Context context;
  size_t index = 0; // Among the scheduler's fibers.
  State state = State::Runnable;
  bool isAborted = false; // A limit is spent, and everything on this fiber must unwind.
  const char *waitsFor = "";
  Nanoseconds wakeAt = kForever;
};

} // namespace vshvm
