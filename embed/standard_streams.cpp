#include "embed/standard_streams.h"

#include "vm/kernel/pipe.h"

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
  bool isReady = pending_ || !stream_;
  if (!isReady)
    proc.kernel().callHost([&] { isReady = stream_->wait(0); });
  return isReady ? nullptr : &waiters;
}

Result<Chunk> SessionInput::read(Process &proc) {
  while (readBlocker(proc)) {
    if (proc.signalsInterruptReads && proc.pendingSignals)
      return Error(EINTR);
    proc.block(&waiters, "input");
  }
  if (pending_)
    return std::move(pending_);
  if (!stream_) {
    Chunk part = Chunk::copyOf(text_.substr(0, kChunkSize));
    text_.remove_prefix(part.size());
    return part;
  }
  Ref<Block> block = Block::make(kChunkSize);
  std::string_view bytes;
  proc.kernel().callHost([&] { bytes = {block->data(), stream_->read(block->data(), kChunkSize)}; });
  return Chunk(std::move(block), bytes);
}

Stat SessionInput::stat() const { return pipeStat(id_); }

class SessionOutput::File final : public OpenFile {
public:
  File(SessionOutput &output, int descriptor)
      : OpenFile(kOpenWrite), output_(output), descriptor_(descriptor), id_(output.kernel_.nextPipeId()) {
    ++output_.openFiles_;
  }
  ~File() override { --output_.openFiles_; }

  Error write(Process &proc, std::string_view bytes) override { return output_.write(proc, descriptor_, bytes); }
  Stat stat() const override { return pipeStat(id_); }

private:
  SessionOutput &output_;
  const int descriptor_;
  const InodeId id_;
};

Ref<OpenFile> SessionOutput::open(int descriptor) { return makeRef<File>(*this, descriptor); }

void SessionOutput::begin(const ExecOptions &options, ExecResult &result, uint64_t limit) {
  destinations_[0] = {options.onStdout ? &options.onStdout : nullptr, &result.out};
  destinations_[1] = {options.onStderr ? &options.onStderr : nullptr, &result.err};
  room_ = limit;
  held_.clear();
}

void SessionOutput::send(int descriptor, std::string_view bytes) {
  Destination &destination = destinations_[descriptor - kStdout];
  if (!destination.stream)
    destination.captured->append(bytes);
  else if (!destination.isBroken && !bytes.empty())
    destination.isBroken = !(*destination.stream)(bytes);
}

void SessionOutput::flushOnHost() {
  send(heldFor_, held_);
  held_.clear();
}

void SessionOutput::addMessage(std::string_view message) {
  flushOnHost();
  send(kStderr, message);
}

Error SessionOutput::write(Process &proc, int descriptor, std::string_view bytes) {
  const Destination &destination = destinations_[descriptor - kStdout];
  if (!destination.stream) {
    destination.captured->append(bytes.substr(0, room_));
    if (bytes.size() > std::exchange(room_, room_ - std::min<uint64_t>(room_, bytes.size())))
      Meter::exceed(Limit::Output);
    return {};
  }
  const bool isHeld = bytes.size() < kChunkSize / 4;
  if (!isHeld || (!held_.empty() && (heldFor_ != descriptor || held_.size() + bytes.size() > kChunkSize))) {
    kernel_.callHost([&] {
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
