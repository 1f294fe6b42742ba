// The calls of one sandbox that have used a back end and not yet ended. They share its transaction, so the commit of
// one decides what becomes of the others' writes. A call is known by its session's gate.
#pragma once

#include "vm/fs/host_gate.h"

#include <vector>

namespace vshvm {

class OpenCalls {
public:
  bool empty() const { return calls_.empty(); }
  // Throws SandboxError if the call's earlier writes were lost.
  void noteUse(const HostGate *gate, bool writes);
  void noteCommit(bool isKept);
  // Whether any of the call's writes were lost.
  bool end(const HostGate *gate);
  [[noreturn]] static void reportLoss();

private:
  struct Call {
    const HostGate *gate;
    bool hasWritten = false, hasLostWrites = false;
    bool hasSeenFailure = false; // What it has read may never have been kept, so it must not build on that.
  };

  std::vector<Call>::iterator find(const HostGate *gate);

  std::vector<Call> calls_;
};

} // namespace vshvm
