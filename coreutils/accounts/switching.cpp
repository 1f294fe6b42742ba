#include "coreutils/accounts/switching.h"

#include "coreutils/accounts/root_powers.h"
#include "coreutils/processes/launch.h"
#include "vm/kernel/kernel.h"

#include <bit>

namespace vshvm {
namespace {

constexpr int kSigUser1 = 10, kSigUser2 = 12;
constexpr SignalSet kFromKeyboard = signalBit(kSigInt) | signalBit(kSigQuit);
constexpr SignalSet kRelayed = kFromKeyboard | signalBit(kSigHup) | signalBit(kSigTerm) | signalBit(kSigAlarm) |
                               signalBit(kSigUser1) | signalBit(kSigUser2);

class LaunchTask final : public Task {
public:
  LaunchTask(std::string_view launcher, Launch launch) : launcher_(launcher), launch_(std::move(launch)) {}

  int run(Process &proc) override {
    const Vector<std::string_view> argv(launch_.words.begin(), launch_.words.end());
    const Result<int> status = contains(launch_.path, '/') ? proc.execFile(launch_.path, argv) : proc.exec(argv);
    if (status)
      return *status;
    proc.printError(launcher_, ": ", launch_.failure, ' ', launch_.path, ": ", status.error().message(), '\n');
    return launch_.failureStatus.value_or(statusOfFailedExec(status.error()));
  }

private:
  String launcher_;
  Launch launch_;
};

} // namespace

std::optional<UserEntry> findUserOrRoot(Accounts &accounts, std::string_view name) {
  const std::optional<UserEntry> user = accounts.findUser(name);
  if (!user && name == "root")
    return UserEntry{"root", "*", kRootId, kRootId, "root", "/root", "/bin/bash"};
  return user;
}

void startProgram(Process &proc, Process &child, Launch launch) {
  proc.startChild(child, makeRef<LaunchTask>(proc.name, std::move(launch)));
}

ExitStatus waitAndRelay(Process &proc, Process &child) {
  const RootPowers powers(proc);
  proc.caughtSignals = kRelayed & ~proc.ignoredSignals;
  while (!child.hasEnded()) {
    if (proc.kernel().terminal && proc.group == proc.kernel().foregroundGroup())
      proc.pendingSignals &= ~kFromKeyboard; // The child has had them too.
    if (proc.pendingSignals) {
      const int signal = std::countr_zero(proc.pendingSignals) + 1;
      proc.pendingSignals &= ~signalBit(signal);
      proc.kill(child.pid(), signal);
    } else {
      proc.block(&proc.childChanged, "a child to end");
    }
  }
  proc.caughtSignals = 0;
  proc.pendingSignals = 0;
  return child.exitStatus();
}

} // namespace vshvm
