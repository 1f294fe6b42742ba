#include "embed/standard_streams.h"

#include "base/overdraft.h"
#include "base/switches.h"
#include "embed/job_logs.h"
#include "embed/registry.h"
#include "embed/session_state.h"
#include "vm/kernel/inode_files.h"
#include "vm/kernel/pipe.h"
#include "vm/kernel/terminal.h"

namespace vshvm {
namespace {

// An errno code, or 0.
int deliver(const OutputStream &stream, std::string_view bytes) {
  try {
    return stream(bytes) ? 0 : EPIPE;
  } catch (const WriteFailure &failure) {
    return failure.code > 0 ? failure.code : EIO;
  }
}

} // namespace

Ref<OpenFile> openNull(Kernel &kernel, OpenFlags flags) {
  return openByNumber(kernel.fileSystem, registry().null.id, flags);
}

// Opening /dev/stdin gives a regular file afresh, from its start. It ends with the call that was given the file.
class SessionInput::Reopened final : public OpenFile {
public:
  explicit Reopened(SessionInput &input)
      : OpenFile(kOpenRead), input_(Ref<SessionInput>::share(&input)), callsEnded_(input.callsEnded_) {}

  Result<Chunk> read(Process &) override { return isCurrent() ? input_->readFile(position_) : Chunk(); }
  void unread(Chunk tail) noexcept override { position_ -= std::min<uint64_t>(position_, tail.size()); }
  Result<uint64_t> seek(int64_t offset, Whence whence) override {
    return isCurrent() ? input_->seekFile(position_, offset, whence) : uint64_t{0};
  }
  Stat stat() const override { return isCurrent() ? input_->stat() : registry().null; }
  Result<Ref<OpenFile>> reopen(Process &proc, OpenFlags flags) override {
    return isCurrent() ? input_->reopen(proc, flags) : openNull(proc.kernel(), flags);
  }

private:
  bool isCurrent() const { return callsEnded_ == input_->callsEnded_; }

  const Ref<SessionInput> input_;
  const uint64_t callsEnded_;
  uint64_t position_ = 0;
};

void SessionInput::begin(const ExecOptions &options) {
  text_ = options.input;
  stream_ = options.inputStream;
  if (!stream_)
    return;
  const InputInfo info = stream_->describe();
  kind_ = info.kind;
  position_ = firstPosition_ = info.position;
}

std::optional<uint64_t> SessionInput::end() {
  const bool hasMoved = isFile() && (hasMovedStream_ || position_ != firstPosition_);
  text_.reset();
  stream_ = nullptr;
  kind_ = InputInfo::Kind::Pipe;
  pending_ = {};
  window_ = {};
  hasMovedStream_ = false;
  ++callsEnded_;
  waiters.wakeAll();
  return hasMoved ? std::optional(position_) : std::nullopt;
}

// A host program is sent input before it asks for any, so that must not stop the sandbox.
bool SessionInput::mustRepeat() const {
  return kernel_.clock.isDeterministic() && !kernel_.owner<SessionState>().notes.usedHostPrograms;
}

WaitQueue *SessionInput::readBlocker(Process &proc) {
  if (kernel_.terminal && !pending_)
    return TerminalDevice::readBlocker(proc);
  bool isReady = pending_ || !stream_ || isFile() || mustRepeat();
  if (!isReady)
    proc.kernel().callHostUnlocked([&] { isReady = waitOnHost(0); });
  return isReady ? nullptr : &waiters;
}

// A deterministic sandbox must not see how the input arrives, so it stands still until the buffer is full.
size_t SessionInput::fill(char *buffer) {
  constexpr Nanoseconds kLongestWait = 10'000'000;
  const bool fillsAll = mustRepeat();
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

Chunk SessionInput::readStream() {
  Ref<Block> block = Block::make(kChunkSize);
  const std::string_view bytes(block->data(), fill(block->data()));
  return {std::move(block), bytes};
}

Chunk SessionInput::readFile(uint64_t &position) {
  if (position < windowStart_ || position - windowStart_ >= window_.size()) {
    hasMovedStream_ = true;
    kernel_.callHostUnlocked([&] { stream_->seek(position); });
    window_ = readStream();
    windowStart_ = position;
  }
  const size_t start = position - windowStart_;
  position = windowStart_ + window_.size();
  return window_.slice(start);
}

Result<uint64_t> SessionInput::seekFile(uint64_t &position, int64_t offset, Whence whence) const {
  const uint64_t base = whence == Whence::Start ? 0 : whence == Whence::Current ? position : stream_->describe().size;
  int64_t target = 0;
  if (__builtin_add_overflow(static_cast<int64_t>(base), offset, &target) || target < 0)
    return Error(EINVAL);
  position = static_cast<uint64_t>(target);
  return position;
}

Result<Chunk> SessionInput::read(Process &proc) {
  if (isFile())
    return readFile(position_);
  while (WaitQueue *queue = readBlocker(proc)) {
    if (proc.signalsInterruptReads && proc.pendingSignals)
      return Error(EINTR);
    proc.block(queue, "input");
  }
  if (pending_)
    return std::move(pending_);
  if (kernel_.terminal)
    return TerminalDevice::takeInput(proc);
  if (stream_)
    return readStream();
  if (!text_)
    return Chunk();
  Chunk part = Chunk::copyOf(text_->substr(0, kChunkSize));
  text_->remove_prefix(part.size());
  return part;
}

void SessionInput::unread(Chunk tail) noexcept {
  if (isFile())
    position_ -= std::min<uint64_t>(position_, tail.size());
  else
    putInFront(pending_, std::move(tail));
}

Result<uint64_t> SessionInput::seek(int64_t offset, Whence whence) {
  if (isFile())
    return seekFile(position_, offset, whence);
  if (!kernel_.terminal && !stream_ && !text_)
    return uint64_t{0};
  return Error(ESPIPE);
}

bool SessionInput::isNull() const { return !kernel_.terminal && (stream_ ? stream_->isAbsent() : !text_); }
bool SessionInput::isTerminal() const { return kernel_.terminal || kind_ == InputInfo::Kind::Terminal; }

Stat SessionInput::stat() const {
  if (isTerminal())
    return TerminalDevice::stat();
  if (isNull())
    return registry().null;
  if (kind_ == InputInfo::Kind::Device)
    return {.id = id_, .type = FileType::Device, .mode = 0666, .owner = kRootOwner};
  if (!isFile())
    return pipeStat(id_);
  constexpr uint64_t kPageSize = 4096, kBlocksInPage = 8;
  const InputInfo info = stream_->describe();
  Stat file{.id = id_,
            .mode = static_cast<uint16_t>(info.mode & 07777),
            .withheld = kMayWrite | kMayExecute,
            .size = info.size,
            .blocks = (info.size + kPageSize - 1) / kPageSize * kBlocksInPage};
  file.accessed = file.modified = file.changed = file.born = info.modified.count();
  return file;
}

Result<Ref<OpenFile>> SessionInput::reopen(Process &proc, OpenFlags flags) {
  if (isNull())
    return openNull(kernel_, flags);
  if (!isFile())
    return OpenFile::reopen(proc, flags);
  if (flags & kOpenWrite)
    return Error(EROFS);
  return Ref<OpenFile>(makeRef<Reopened>(*this));
}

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
  destinations_[0] = {options.onStdout ? &options.onStdout : nullptr, &result.out, options.capturesStreams};
  destinations_[1] = {options.onStderr ? &options.onStderr : nullptr, &result.err, options.capturesStreams};
  combined_ = options.wantsCombined ? &result.combined : nullptr;
  room_ = limit;
  hidesEarlierJobs_ = options.hideEarlierJobs;
  held_.clear();
  writesBehind_ = options.writesBehind && !options.capturesStreams && kernel_.helpers();
  streamedBytes_ = 0;
}

void SessionOutput::send(int descriptor, std::string_view bytes) {
  Destination &destination = destinations_[descriptor - kStdout];
  if (!destination.stream || destination.alsoCaptures) {
    destination.captured->append(bytes);
    if (combined_)
      combined_->append(bytes);
  }
  if (destination.stream && !destination.error && !bytes.empty())
    destination.error = deliver(*destination.stream, bytes);
}

void SessionOutput::LateWrite::run() {
  try {
    error = deliver(*stream, bytes);
  } catch (...) {
    error = EIO;
  }
}

void SessionOutput::finishLateWrite() {
  lateWrite_.finish();
  if (lateWrite_.error)
    destinations_[0].error = std::exchange(lateWrite_.error, 0);
}

void SessionOutput::sendHeldBehind() {
  finishLateWrite();
  lateWrite_.stream = destinations_[0].stream;
  lateWrite_.bytes.swap(held_);
  held_.clear();
  if (!destinations_[0].error)
    lateWrite_.start(kernel_.helpers());
}

bool SessionOutput::hasLostOutput() const {
  return std::any_of(std::begin(destinations_), std::end(destinations_),
                     [](const Destination &each) { return each.error && !each.isErrorSeen; });
}

void SessionOutput::flushOnHost() {
  finishLateWrite();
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
  if (hidesEarlierJobs_ && &proc != &kernel_.processes.session() &&
      kernel_.processes.originOf(proc).second != kernel_.call.number())
    return {};
  Destination &destination = destinations_[descriptor - kStdout];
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
  constexpr size_t kLateWriteSize = 4 * kChunkSize;
  streamedBytes_ += bytes.size();
  const bool goesBehind = writesBehind_ && descriptor == kStdout && streamedBytes_ > bufferSize(4 * kLateWriteSize);
  const bool isHeld = bytes.size() < (goesBehind ? kLateWriteSize : kChunkSize / 4);
  if (goesBehind && isHeld && heldFor_ == kStdout) {
    if (held_.size() >= bufferSize(kLateWriteSize))
      sendHeldBehind();
  } else if (!isHeld || (!held_.empty() && (heldFor_ != descriptor || held_.size() + bytes.size() > kChunkSize))) {
    kernel_.callHostUnlocked([&] {
      flushOnHost();
      send(descriptor, isHeld ? "" : bytes);
    });
  }
  if (destination.error) {
    destination.isErrorSeen = true;
    return destination.error == EPIPE ? brokenPipe(proc) : Error(destination.error);
  }
  if (isHeld) {
    held_ += bytes;
    heldFor_ = descriptor;
  }
  return {};
}

} // namespace vshvm
