// Charges the time between one event of the kernel and the next to the command and the line that were running.
#pragma once

#include "embed/call_observer.h"
#include "profiler/timeline.h"

#include <vshvm/profiler.h>

namespace vshvm {

class ProfileRecorder final : public CallObserver {
public:
  using Entries = std::map<std::string, ProfileEntry, std::less<>>;

  explicit ProfileRecorder(ProfilerOptions options) : options(options) {}

  bool wantsLines() const override { return options.wantsLines; }
  void beginCall(std::string_view script, std::string_view name) override;
  void endCall() noexcept override;

  void onStart(const Process &process, const Process *parent) noexcept override;
  void onEnd(const Process &process) noexcept override;
  void onResume(const Process &process) noexcept override;
  void onSuspend(const Process &process, const char *waitsFor) noexcept override;
  void onProgram(const Process &process, std::string_view name, Args arguments) noexcept override;
  void onPipe(const Process &process, InodeId pipe, size_t bytes, bool isWrite) noexcept override;
  void onCommand(const Process &process, std::string_view source, int line, std::string_view text) noexcept override;
  void onBuiltin(const Process &process, std::string_view name) noexcept override;

  const ProfilerOptions options;
  Entries commands, lines;
  Timeline timeline;

private:
  struct Activity {
    ProfileEntry *command = nullptr, *line = nullptr;
    // A stage of a pipeline is announced by its parent and then by itself, with the very same text.
    const char *lastCommand = nullptr, *inheritedCommand = nullptr;
    Pid parent = 0;
    std::string title;
    Nanoseconds start = 0, waitStart = 0;
    const char *waitsFor = nullptr;
  };

  // Charges the time since the last event. The process is the one that runs from now on.
  Activity &switchTo(const Process &process);
  void charge();
  Activity &activityOf(const Process &process);
  ProfileEntry &command(std::string_view name);
  std::string_view textOfLine(int line, std::string_view command) const;
  void endWait(Pid pid, Activity &activity);

  std::map<Pid, Activity> activities_;
  Activity *running_ = nullptr;
  ProfileEntry *shell_ = nullptr;
  Nanoseconds origin_ = 0, now_ = 0;
  std::string key_;
  std::string_view scriptName_;
  std::vector<std::string_view> scriptLines_;
};

} // namespace vshvm
