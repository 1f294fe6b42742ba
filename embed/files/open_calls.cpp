#include "embed/files/open_calls.h"

#include "vm/kernel/kernel.h"

#include <vshvm/error.h>

#include <algorithm>

namespace vshvm {

std::vector<OpenCalls::Call>::iterator OpenCalls::find(const HostGate *gate) {
  return std::find_if(calls_.begin(), calls_.end(), [&](const Call &call) { return call.gate == gate; });
}

void OpenCalls::noteUse(const HostGate *gate, bool writes) {
  auto call = find(gate);
  if (call == calls_.end()) {
    // What the host does with the files is part of no script's call.
    const auto *kernel = dynamic_cast<const Kernel *>(gate);
    if (!kernel || !kernel->hasJobs())
      return;
    call = calls_.insert(call, {gate});
  }
  if (call->hasLostWrites || (writes && call->hasSeenFailure))
    reportLoss();
  call->hasWritten = call->hasWritten || writes;
}

void OpenCalls::noteCommit(bool isKept) {
  for (Call &call : calls_) {
    call.hasLostWrites = call.hasLostWrites || (call.hasWritten && !isKept);
    call.hasSeenFailure = call.hasSeenFailure || !isKept;
    call.hasWritten = false;
  }
}

bool OpenCalls::end(const HostGate *gate) {
  const auto call = find(gate);
  if (call == calls_.end())
    return false;
  const bool hasLostWrites = call->hasLostWrites;
  calls_.erase(call);
  return hasLostWrites;
}

void OpenCalls::reportLoss() {
  throw SandboxError("what this call wrote to a mount is not kept: it was to be committed with the call of another "
                     "session, and that failed");
}

} // namespace vshvm
