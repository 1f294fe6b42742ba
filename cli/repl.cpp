#include "cli/repl.h"

#include "cli/configuration.h"
#include "cli/history_file.h"
#include "cli/host.h"

#include <vshvm/terminal.h>

#include <csignal>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <thread>
#include <unistd.h>

namespace vshvm::cli {
namespace {

constexpr int kHungUpStatus = 128 + SIGHUP;

// Every key goes to the sandbox's terminal while it lives.
class RawMode {
public:
  RawMode() {
    tcgetattr(kHostStdin, &saved_);
    termios raw = saved_;
    cfmakeraw(&raw);
    tcsetattr(kHostStdin, TCSADRAIN, &raw);
  }
  ~RawMode() { tcsetattr(kHostStdin, TCSADRAIN, &saved_); }
  RawMode(const RawMode &) = delete;

private:
  termios saved_{};
};

winsize hostSize() {
  winsize size{};
  ioctl(kHostStdin, TIOCGWINSZ, &size);
  return size;
}

void forwardInput(Terminal &terminal, int signals) {
  for (char buffer[4096];;) {
    pollfd sources[] = {{signals, POLLIN, 0}, {kHostStdin, POLLIN, 0}};
    if (poll(sources, std::size(sources), -1) < 0)
      continue;
    if (sources[0].revents) {
      if (signalfd_siginfo info{}; read(signals, &info, sizeof info) <= 0 || info.ssi_signo != SIGWINCH)
        break;
      terminal.resize(hostSize().ws_col, hostSize().ws_row);
    } else if (const ssize_t size = read(kHostStdin, buffer, sizeof buffer); size > 0) {
      while (!terminal.type({buffer, static_cast<size_t>(size)}) && poll(sources, 1, 10) == 0) {
      }
    } else if (size == 0 || (errno != EINTR && errno != EAGAIN)) {
      break;
    }
  }
  terminal.hangUp();
}

} // namespace

int interact(Sandbox &sandbox) {
  const HistoryFile history;
  const StartupFile startup = readStartupFile();
  Terminal terminal(sandbox, {.columns = hostSize().ws_col,
                              .rows = hostSize().ws_row,
                              .onOutput = [](std::string_view bytes) { return writeAll(kHostStdout, bytes); },
                              .startup = startup.text,
                              .startupName = startup.path,
                              .history = history.read(),
                              .onEnter = [&](std::string_view command) { history.add(command); }});
  const int signals = signalDescriptor({SIGWINCH, SIGHUP, SIGTERM, SIGINT});
  const RawMode raw;
  struct Forwarder {
    std::thread thread;
    ~Forwarder() {
      pthread_kill(thread.native_handle(), SIGHUP);
      thread.join();
    }
  } forwarder{std::thread(forwardInput, std::ref(terminal), signals)};
  return terminal.run().value_or(kHungUpStatus);
}

} // namespace vshvm::cli
