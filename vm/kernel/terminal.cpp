#include "vm/kernel/terminal.h"

#include "base/overdraft.h"
#include "text/utf8.h"

namespace vshvm {
namespace {

constexpr size_t kMostWaiting = size_t{64} << 20;
constexpr size_t kLongestLine = size_t{64} << 10; // A longer one is passed on in parts.
constexpr char kSignalKeys[] = {Keyboard::kInterrupt, Keyboard::kSuspend, Keyboard::kQuit, '\0'};
constexpr char kEndOfInput = 4, kEraseLine = 21, kEraseWord = 23, kErase = 127;
constexpr Nanoseconds kLongestInterruptWait = 200'000'000;

bool showsAsCaret(char c) { return isAscii(c) && c < ' ' && c != '\t' && c != '\n'; }

int signalOf(char key) {
  if (key == Keyboard::kInterrupt)
    return kSigInt;
  return key == Keyboard::kQuit ? kSigQuit : kSigTerminalStop;
}

// These have readline on Linux and none here, so the terminal edits for them. Empty for any other.
std::string_view editedProgram(const Process &proc) {
  const std::string_view name = proc.name.substr(proc.name.rfind('/') + 1);
  for (const std::string_view program : {"python", "sqlite"})
    if (name.starts_with(program) && name.find_first_not_of("0123456789.", program.size()) == kNotFound)
      return program;
  return {};
}

class TerminalFile final : public OpenFile {
public:
  using OpenFile::OpenFile;

  Result<Chunk> read(Process &proc) override {
    while (WaitQueue *queue = readBlocker(proc)) {
      if (proc.signalsInterruptReads && proc.pendingSignals)
        return Error(EINTR);
      proc.block(queue, "input");
    }
    return pending_ ? std::move(pending_) : TerminalDevice::takeInput(proc);
  }
  void unread(Chunk tail) noexcept override { putInFront(pending_, std::move(tail)); }
  WaitQueue *readBlocker(Process &proc) override { return pending_ ? nullptr : TerminalDevice::readBlocker(proc); }
  Error write(Process &proc, std::string_view bytes) override {
    return proc.kernel().terminal ? proc.kernel().terminal->write(proc, bytes) : Error(EIO);
  }
  Stat stat() const override { return TerminalDevice::stat(); }
  bool isTerminal() const override { return true; }

private:
  Chunk pending_;
};

} // namespace

void Keyboard::noteChange() {
  if (taken_ == bytes_.size() || taken_ > kMostWaiting) {
    bytes_.erase(0, taken_);
    taken_ = 0;
  }
  hasBytes_ = !bytes_.empty();
}

bool Keyboard::type(std::string_view bytes) {
  {
    const std::lock_guard lock(mutex_);
    const size_t signalKey = bytes.find_last_of(kSignalKeys);
    // An interrupt always gets through, since it drops what is waiting.
    if (bytes_.size() - taken_ > kMostWaiting) {
      if (signalKey == kNotFound)
        return false;
      taken_ = bytes_.size();
    }
    bytes_ += bytes;
    noteChange();
    if (signalKey != kNotFound && signalSince_ == kForever)
      signalSince_ = SandboxClock::hostElapsed();
  }
  waker_->wake();
  return true;
}

void Keyboard::putBack(std::string_view bytes) {
  const std::lock_guard lock(mutex_);
  bytes_.insert(taken_, bytes);
  noteChange();
}

void Keyboard::resize(TerminalSize size) {
  {
    const std::lock_guard lock(mutex_);
    size_ = size;
  }
  waker_->wake();
}

TerminalSize Keyboard::size() const {
  const std::lock_guard lock(mutex_);
  return size_;
}

std::optional<char> Keyboard::take() {
  const std::lock_guard lock(mutex_);
  return takeLocked();
}

std::optional<char> Keyboard::takeUnlessSignalWaits() {
  const std::lock_guard lock(mutex_);
  return signalWaitsSince() == kForever ? takeLocked() : std::nullopt;
}

std::optional<char> Keyboard::takeLocked() {
  if (taken_ == bytes_.size())
    return std::nullopt;
  const char key = bytes_[taken_++];
  if (key && contains(kSignalKeys, key) && bytes_.find_first_of(kSignalKeys, taken_) == kNotFound)
    signalSince_ = kForever;
  noteChange();
  return key;
}

char Keyboard::takeSignalKey() {
  if (signalWaitsSince() == kForever)
    return 0;
  const std::lock_guard lock(mutex_);
  signalSince_ = kForever;
  const size_t place = bytes_.find_last_of(kSignalKeys);
  if (place == kNotFound || place < taken_)
    return 0;
  const char key = bytes_[place];
  taken_ = place + 1;
  noteChange();
  return key;
}

TerminalDevice *TerminalDevice::behind(Process &proc, int descriptor) {
  const OpenFile *file = proc.descriptor(descriptor);
  return file && file->isTerminal() ? proc.kernel().terminal : nullptr;
}

Result<Ref<OpenFile>> TerminalDevice::open(Process &proc, OpenFlags flags) {
  if (!proc.kernel().terminal)
    return Error(ENXIO);
  return Ref<OpenFile>(makeRef<TerminalFile>(flags));
}

TerminalDevice::Editing::Editing(Process &proc, std::string_view offered) : proc_(proc) {
  if (TerminalDevice *device = proc.kernel().terminal; device && proc.group == proc.kernel().foregroundGroup())
    device->asked_ = {.reader = proc.pid(), .offered = offered.substr(0, kLongestLine)};
}

TerminalDevice::Editing::~Editing() {
  if (TerminalDevice *device = proc_.kernel().terminal; device && device->asked_.reader == proc_.pid()) {
    device->asked_ = {};
    device->line_.clear();
    device->isLineReady_ = false;
    device->abandonLine();
  }
}

bool TerminalDevice::useEditor(Process &proc) {
  const bool wasAsked = asked_.reader == proc.pid();
  const LineRequest request = wasAsked ? asked_ : LineRequest{proc.pid(), editedProgram(proc)};
  if (isLineReady_ || !line_.empty() || (!wasAsked && request.program.empty()))
    return false;
  Edited edited = Edited::Declined;
  proc.kernel().callHostUnlocked([&] { edited = editLine(request, line_); });
  isLineReady_ = edited == Edited::Done;
  if (wasAsked && edited != Edited::Declined)
    asked_.offered = {};
  return edited != Edited::Declined;
}

void TerminalDevice::edit(char key, std::string &echo) {
  const auto eraseOne = [&] {
    const Character last = decodeUtf8Before(line_, line_.size());
    for (int left = showsAsCaret(line_.back()) ? 2 : displayWidth(last.code); left > 0; --left)
      echo += "\b \b";
    line_.erase(line_.size() - last.length);
  };
  const auto eraseWhile = [&](auto holds) {
    while (!line_.empty() && holds(line_.back()))
      eraseOne();
  };
  if (key == kErase || key == '\b') {
    if (!line_.empty())
      eraseOne();
  } else if (key == kEraseLine) {
    eraseWhile([](char) { return true; });
  } else if (key == kEraseWord) {
    eraseWhile(isBlank);
    eraseWhile([](char c) { return !isBlank(c); });
  } else if (key == kEndOfInput) {
    isLineReady_ = true;
  } else {
    line_ += key;
    if (showsAsCaret(key))
      echo += {'^', static_cast<char>(key + '@')};
    else
      echo += key;
    isLineReady_ = key == '\n' || line_.size() >= kLongestLine;
  }
}

WaitQueue *TerminalDevice::readBlocker(Process &proc) {
  Kernel &kernel = proc.kernel();
  // The device may be another by the time that a stopped reader goes on.
  while (kernel.terminal && proc.group != kernel.foregroundGroup() &&
         !((proc.ignoredSignals | proc.caughtSignals) & signalBit(kSigTerminalIn)))
    proc.kill(-proc.group, kSigTerminalIn);
  TerminalDevice *device = kernel.terminal;
  if (!device || proc.group != kernel.foregroundGroup())
    return nullptr;
  const TerminalMode own = proc.terminalMode.value_or(TerminalMode());
  const TerminalMode mode{own.editsLines && device->mode.editsLines, own.echoes && device->mode.echoes};
  if (device->endedFor_ == proc.pid())
    return nullptr;
  std::string echo;
  const bool usesEditor = mode.editsLines && mode.echoes && device->useEditor(proc);
  if (!usesEditor) {
    device->abandonLine();
    if (device->asked_.reader == proc.pid())
      device->line_ += echo = std::exchange(device->asked_.offered, {});
  }
  while (!usesEditor && !device->isLineReady_) {
    const std::optional<char> typed = device->keyboard_.takeUnlessSignalWaits();
    if (!typed)
      break;
    const char key = *typed == '\r' ? '\n' : *typed;
    if (mode.editsLines) {
      device->edit(key, echo);
    } else {
      device->line_ += key;
      echo += key;
      device->isLineReady_ = true;
    }
  }
  device->isAwaited = !device->isLineReady_;
  if (mode.echoes && !echo.empty()) {
    device->write(proc, echo);
    return readBlocker(proc); // More may have been typed meanwhile, and the news of it taken.
  }
  return device->isAwaited ? &kernel.driver.hostWaiters : nullptr;
}

Chunk TerminalDevice::takeInput(Process &proc) {
  TerminalDevice *device = proc.kernel().terminal;
  if (!device || proc.group != proc.kernel().foregroundGroup())
    return {};
  device->isLineReady_ = false;
  // As with C's streams, one end of input is enough for a command. `read` may be followed by another, which waits.
  if (device->line_.empty() && !proc.commandLine.empty() && !proc.terminalMode)
    device->endedFor_ = proc.pid();
  Chunk line = Chunk::copyOf(device->line_);
  device->line_.clear();
  return line;
}

void TerminalDevice::giveBack(std::string_view lines) {
  keyboard_.putBack(std::string(lines) + std::exchange(line_, {}));
  isLineReady_ = false;
}

void TerminalDevice::attend(Kernel &kernel) {
  const TerminalSize present = keyboard_.size();
  if (present != size_) {
    size_ = present;
    kernel.processes.signalGroup(kernel.foregroundGroup(), kSigWindow);
  }
  const char key = keyboard_.takeSignalKey();
  if (!key)
    return;
  abandonLine();
  line_.clear();
  isLineReady_ = isAwaited = false;
  show(std::string{'^', static_cast<char>(key + '@')});
  // An interactive shell heeds only the interrupt.
  if (key == Keyboard::kInterrupt || foreground)
    kernel.processes.signalGroup(kernel.foregroundGroup(), signalOf(key));
  kernel.driver.hostWaiters.wakeAll();
}

bool TerminalDevice::isInterruptOverdue(Nanoseconds present) const {
  return present - kLongestInterruptWait > keyboard_.signalWaitsSince();
}

} // namespace vshvm
