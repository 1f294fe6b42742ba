// What netcat does with a connection: it copies standard input to it, and it to standard output.
#pragma once

#include "vm/kernel/socket.h"

namespace vshvm {

struct RelayRules {
  bool ignoresInput = false;
  bool shutsDownAfterInput = false;
  bool endsWithInput = false; // Without waiting for the peer.
  bool endsWithPeer = false;  // Without waiting for the end of the input.
  bool sendsCrLf = false;
  Nanoseconds idleTimeout = kForever;
  int64_t mostReads = INT64_MAX; // From the peer.
};

// False if it ended because the connection was idle.
bool relay(Process &proc, Socket &socket, const RelayRules &rules);

} // namespace vshvm
