#include "coreutils/network/relay.h"

#include "vm/kernel/clock.h"
#include "vm/kernel/poll.h"

namespace vshvm {
namespace {

// One direction. Each end is null once it is over.
struct Flow {
  Awaited awaited() const {
    return held ? Awaited{sink, Awaited::Event::Writable} : Awaited{source, Awaited::Event::Readable};
  }
  bool isOver() const { return !source && !held; }
  void stop() {
    source = sink = nullptr;
    held = {};
  }

  void read(Process &proc) {
    Result<Chunk> chunk = source->read(proc);
    held = std::move(*chunk);
    if (!held)
      source = nullptr;
  }
  // No more than a file takes without blocking, since the other direction may be what makes room.
  void write(Process &proc) {
    const Chunk part = held.slice(0, kChunkSize);
    held.removePrefix(part.size());
    if (sink->writeChunk(proc, part))
      stop();
    proc.work(1 + part.size() / Meter::kBytesPerWork);
  }

  OpenFile *source, *sink;
  Chunk held = {};
};

Chunk withCrLf(std::string_view text) {
  String changed;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'))
      changed += '\r';
    changed += text[i];
  }
  return Chunk::copyOf(changed);
}

} // namespace

bool relay(Process &proc, Socket &socket, const RelayRules &rules) {
  const Ref<OpenFile> input = Ref<OpenFile>::share(rules.ignoresInput ? nullptr : proc.descriptor(kStdin));
  const Ref<OpenFile> output = Ref<OpenFile>::share(proc.descriptor(kStdout));
  Flow outward{input.get(), &socket}, inward{output ? &socket : nullptr, output.get()};
  for (int64_t reads = 0; !outward.isOver() || !inward.isOver();) {
    Awaited files[] = {outward.awaited(), inward.awaited(), {outward.sink, Awaited::Event::HungUp}};
    const Nanoseconds deadline = rules.idleTimeout == kForever ? kForever : laterBy(proc.now(), rules.idleTimeout);
    if (!waitForAny(proc, files, "data from a socket or standard input", deadline))
      return false;

    if (files[2].isReady) {
      outward.stop();
    } else if (files[0].isReady && outward.held) {
      outward.write(proc);
    } else if (files[0].isReady) {
      outward.read(proc);
      if (rules.sendsCrLf && outward.held)
        outward.held = withCrLf(outward.held.view());
    }
    if (files[1].isReady && inward.held) {
      inward.write(proc);
    } else if (files[1].isReady) {
      inward.read(proc);
      if (++reads == rules.mostReads)
        inward.source = nullptr;
    }

    if (outward.isOver() && outward.sink) {
      outward.sink = nullptr;
      if (rules.shutsDownAfterInput)
        socket.endWriting();
    }
    if (rules.endsWithInput && outward.isOver())
      inward.source = nullptr;
    const bool isPeerDone = inward.isOver() && (rules.endsWithPeer || reads == rules.mostReads);
    if (isPeerDone && !outward.held)
      break;
  }
  return true;
}

} // namespace vshvm
