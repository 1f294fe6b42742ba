#include "embed/standard_streams.h"

#include "embed/job_logs.h"
#include "vm/kernel/pipe.h"
#include "vm/kernel/terminal.h"

namespace vshvm {

void SessionInput::begin(const ExecOptions &options) {
  text_ = options.input;
  stream_ = options.inputStream;
}

void SessionInput::end() {
  text_ = {};
  stream_ = nullptr;
  pending_ = {};
  waiters.wakeAll();
}

WaitQueue *SessionInput::readBlocker(Process &proc) {
  if (kernel_.terminal && !pending_)
    return TerminalDevice::readBlocker(proc);
  bool isReady = pending_ || !stream_ || proc.kernel().clock.isDeterministic();
  if (!isReady)
    proc.kernel().callHostUnlocked([&] { isReady = waitOnHost(0); });
  return isReady ? nullptr : &waiters;
}

// A deterministic sandbox must not see how the input arrives, so it stands still until the buffer is full.
size_t SessionInput::fill(char *buffer) {
  constexpr Nanoseconds kLongestWait = 10'000'000;
  const bool fillsAll = kernel_.clock.isDeterministic();
  size_t size = 0;
  for (bool goesOn = true; goesOn && size < kChunkSize; kernel_.checkDeadline()) {
    kernel_.callHostUnlocked([&] {
      if (fillsAll && !waitOnHost(kLongestWait))
        return;
      const size_t added = stream_->read(buffer + size, kChunkSize - size);
      size += added;
      goesOn = fillsAll && added > 0;
    });
  }
  return size;
}

Result<Chunk> SessionInput::read(Process &proc) {
  while (WaitQueue *queue = readBlocker(proc)) {
    if (proc.signalsInterruptReads && proc.pendingSignals)
      return Error(EINTR);
    proc.block(queue, "input");
  }
  if (pending_)
    return std::move(pending_);
  if (kernel_.terminal)
    return TerminalDevice::takeInput(proc);
  if (!stream_) {
    Chunk part = Chunk::copyOf(text_.substr(0, kChunkSize));
    text_.remove_prefix(part.size());
    return part;
  }
  Ref<Block> block = Block::make(kChunkSize);
  const std::string_view bytes(block->data(), fill(block->data()));
  return Chunk(std::move(block), bytes);
}

Stat SessionInput::stat() const { return isTerminal() ? TerminalDevice::stat() : pipeStat(id_); }

class SessionOutput::File final : public OpenFile {
public:
  File(SessionOutput &output, int descriptor)
      : OpenFile(kOpenWrite), output_(output), descriptor_(descriptor), id_(output.kernel_.machine.nextPipeId()) {
    ++output_.openFiles_;
  }
  ~File() override { --output_.openFiles_; }

  Error write(Process &proc, std::string_view bytes) override { return output_.write(proc, descriptor_, bytes); }
  Stat stat() const override { return isTerminal() ? TerminalDevice::stat() : pipeStat(id_); }
  bool isTerminal() const override { return output_.kernel_.terminal; }
  int descriptor() const { return descriptor_; }

private:
  SessionOutput &output_;
  const int descriptor_;
  const InodeId id_;
};

Ref<OpenFile> SessionOutput::open(int descriptor) { return makeRef<File>(*this, descriptor); }

std::optional<int> SessionOutput::descriptorOf(const OpenFile &file) {
  const auto *own = dynamic_cast<const File *>(&file);
  return own ? std::optional(own->descriptor()) : std::nullopt;
}

void SessionOutput::begin(const ExecOptions &options, ExecResult &result, uint64_t limit) {
  destinations_[0] = {options.onStdout ? &options.onStdout : nullptr, &result.out, false, options.capturesStreams};
  destinations_[1] = {options.onStderr ? &options.onStderr : nullptr, &result.err, false, options.capturesStreams};
  combined_ = options.wantsCombined ? &result.combined : nullptr;
  room_ = limit;
  held_.clear();
}

void SessionOutput::send(int descriptor, std::string_view bytes) {
  Destination &destination = destinations_[descriptor - kStdout];
  if (!destination.stream || destination.alsoCaptures) {
    destination.captured->append(bytes);
    if (combined_)
      combined_->append(bytes);
  }
  if (destination.stream && !destination.isBroken && !bytes.empty())
    destination.isBroken = !(*destination.stream)(bytes);
}

void SessionOutput::flushOnHost() {
  send(heldFor_, held_);
  held_.clear();
}

void SessionOutput::finish(std::string_view message) {
  flushOnHost();
  send(kStderr, message);
}

Error SessionOutput::write(Process &proc, int descriptor, std::string_view bytes) {
  if (jobLogs && jobLogs->take(proc, descriptor, bytes))
    return {};
  const Destination &destination = destinations_[descriptor - kStdout];
  if (!destination.stream) {
    send(descriptor, bytes.substr(0, room_));
    if (bytes.size() > std::exchange(room_, room_ - std::min<uint64_t>(room_, bytes.size())))
      Meter::exceed(Limit::Output);
    return {};
  }
  if (destination.alsoCaptures) {
    if (bytes.size() > room_) {
      write(proc, descriptor, bytes.substr(0, room_));
      Meter::exceed(Limit::Output);
    }
    room_ -= bytes.size();
  }
  const bool isHeld = bytes.size() < kChunkSize / 4;
  if (!isHeld || (!held_.empty() && (heldFor_ != descriptor || held_.size() + bytes.size() > kChunkSize))) {
    kernel_.callHostUnlocked([&] {
      flushOnHost();
      send(descriptor, isHeld ? "" : bytes);
    });
  }
  if (destination.isBroken)
    return brokenPipe(proc);
  if (isHeld) {
    held_ += bytes;
    heldFor_ = descriptor;
  }
  return {};
}

} // namespace vshvm
