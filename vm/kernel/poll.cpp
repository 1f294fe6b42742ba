#include "vm/kernel/poll.h"

#include "vm/kernel/kernel.h"
#include "vm/kernel/socket.h"

namespace vshvm {
namespace {

bool isInKernel(const OpenFile &file) { return dynamic_cast<const Socket *>(&file) || pipeBehind(file); }

WaitQueue *blockerOf(Process &proc, const Awaited &awaited) {
  if (awaited.event == Awaited::Event::Readable)
    return awaited.file->readBlocker(proc);
  if (const auto *socket = dynamic_cast<const Socket *>(awaited.file))
    return awaited.event == Awaited::Event::Writable ? socket->writeBlocker() : socket->hangUpBlocker();
  CHECK(awaited.event == Awaited::Event::Writable);
  Pipe *pipe = pipeBehind(*awaited.file);
  return pipe && awaited.file->canWrite() && pipe->readers > 0 && pipe->isFull() ? &pipe->writable : nullptr;
}

} // namespace

bool waitForAny(Process &proc, std::span<Awaited> files, const char *reason, Nanoseconds deadline) {
  Vector<WaitQueue *> queues;
  queues.reserve(files.size());
  for (;; queues.clear()) {
    proc.work(4 * files.size());
    bool isAnyReady = false;
    // Other sessions may run while the host is asked, so pipes and sockets are looked at last.
    for (const bool wantsKernelFiles : {false, true}) {
      for (Awaited &each : files) {
        if (!each.file) {
          each.isReady = false;
        } else if (isInKernel(*each.file) == wantsKernelFiles) {
          WaitQueue *queue = blockerOf(proc, each);
          each.isReady = !queue;
          isAnyReady = isAnyReady || each.isReady;
          queues.push_back(queue);
        }
      }
    }
    if (isAnyReady)
      return true;
    if ((deadline != kForever && proc.now() >= deadline) || (proc.signalsInterruptReads && proc.pendingSignals))
      return false;
    proc.kernel().scheduler.blockOnAny(queues, reason, deadline);
  }
}

} // namespace vshvm
