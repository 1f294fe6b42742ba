// A session's terminal. What is typed is kept as it came and is edited and echoed only when something reads it, so
// a program's mode goes with it, even if it is killed or stopped. What stty sets lasts until the end of the call.
#pragma once

#include "vm/kernel/kernel.h"

namespace vshvm {

struct TerminalSize {
  unsigned columns = 80, rows = 24;

  bool operator==(const TerminalSize &) const = default;
};

// The far end, which any thread may use.
class Keyboard {
public:
  static constexpr char kInterrupt = 3, kSuspend = 26, kQuit = 28;

  Keyboard(std::shared_ptr<Waker> waker, TerminalSize size) : waker_(std::move(waker)), size_(size) {}

  // False, having taken none of it, if too much is waiting to be read.
  bool type(std::string_view bytes);
  void resize(TerminalSize size);

  TerminalSize size() const;
  bool hasBytes() const { return hasBytes_.load(); }
  std::optional<char> take();
  std::optional<char> takeUnlessSignalWaits();
  void putBack(std::string_view bytes);
  // The last key that stands for a signal, or 0. What was typed before it is dropped.
  char takeSignalKey();
  // On the host's clock: since when such a key has been waiting, or kForever.
  Nanoseconds signalWaitsSince() const { return signalSince_.load(std::memory_order_relaxed); }

private:
  void noteChange();
  std::optional<char> takeLocked();

  const std::shared_ptr<Waker> waker_;
  mutable std::mutex mutex_;
  std::string bytes_;
  size_t taken_ = 0;
  TerminalSize size_;
  std::atomic<bool> hasBytes_{false};
  std::atomic<Nanoseconds> signalSince_{kForever};
};

// It is attached to a kernel for the length of a call.
class TerminalDevice {
public:
  // Until it goes, this process reads whatever terminal it has in another mode.
  class ModeChange {
  public:
    ModeChange(Process &proc, TerminalMode mode) : proc_(proc) { proc.terminalMode = mode; }
    ~ModeChange() { proc_.terminalMode.reset(); }
    ModeChange(const ModeChange &) = delete;

  private:
    Process &proc_;
  };

  // Until it goes, this process's lines are edited as the shell's are. The first starts as `offered`.
  class Editing {
  public:
    Editing(Process &proc, std::string_view offered);
    ~Editing();
    Editing(const Editing &) = delete;

  private:
    Process &proc_;
  };

  // For a line from the shell's editor.
  struct LineRequest {
    Pid reader = 0;
    std::string_view program; // Whose history it has. Empty for the shell's.
    std::string_view offered;
  };
  enum class Edited : uint8_t { Declined, NotYet, Done };

  explicit TerminalDevice(Keyboard &keyboard) : keyboard_(keyboard), size_(keyboard.size()) {}

  // The one that the descriptor leads to, or null.
  static TerminalDevice *behind(Process &proc, int descriptor);
  static Stat stat() { return {.type = FileType::Device, .device = Device::Terminal, .mode = 0620}; }
  // For /dev/tty.
  static Result<Ref<OpenFile>> open(Process &proc, OpenFlags flags);

  // The two halves of a read. The second gives nothing for an end of input, and needs the first to have given null.
  static WaitQueue *readBlocker(Process &proc);
  static Chunk takeInput(Process &proc);
  // For lines that were taken ahead and not wanted. They, and any line in the making, are as if just typed.
  void giveBack(std::string_view lines);

  TerminalSize size() const { return size_; }
  void resize(TerminalSize size) {
    keyboard_.resize(size);
    size_ = size;
  }
  // Between turns: acts on signal keys and on a new size.
  void attend(Kernel &kernel);
  // Whether an interrupt has waited so long that the running process cannot be about to give up its turn.
  bool isInterruptOverdue(Nanoseconds present) const;

  virtual Error write(Process &proc, std::string_view bytes) = 0;
  // On the host's stack. It goes out with whatever was written before it.
  virtual void show(std::string_view bytes) = 0;
  // Drops the line that the shell's editor has for a program, if any. It stays on the screen.
  virtual void abandonLine() noexcept = 0;

  TerminalMode mode;      // What stty has set.
  Pid foreground = 0;     // A job's group, or 0 for the shell's own.
  bool isAwaited = false; // The foreground is waiting for a person, which the time limit does not count.

protected:
  ~TerminalDevice() = default;

private:
  // On the host's stack, and it never waits. The line ends with a newline, or is empty for an end of input.
  virtual Edited editLine(const LineRequest &request, std::string &line) = 0;

  // False if the keys are for edit().
  bool useEditor(Process &proc);
  void edit(char key, std::string &echo);

  Keyboard &keyboard_;
  TerminalSize size_;
  std::string line_;
  bool isLineReady_ = false;
  Pid endedFor_ = 0;
  LineRequest asked_; // By an `Editing`.
};

} // namespace vshvm
