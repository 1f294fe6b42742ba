// Waiting on several files at once, as poll(2) does.
#pragma once

#include "vm/kernel/process.h"

namespace vshvm {

struct Awaited {
  enum class Event : uint8_t {
    Readable, // A read, or for a listener an accept, would not block.
    Writable, // A write of up to kChunkSize bytes would not.
    HungUp,   // Both directions of a socket have ended.
  };

  OpenFile *file = nullptr; // One that is null is never ready.
  Event event = Event::Readable;
  bool isReady = false;
};

// Sets each `isReady`, once at least one is. False if the deadline came first, or a signal that interrupts reads.
// `reason` completes "waits for" in a deadlock report.
bool waitForAny(Process &proc, std::span<Awaited> files, const char *reason, Nanoseconds deadline = kForever);

} // namespace vshvm
