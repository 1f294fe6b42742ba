#include "profiler/recorder.h"

#include "host/text.h"
#include "vm/kernel/clock.h"

namespace vshvm {
namespace {

// A script can make names and lines without end, and this memory is the host's.
constexpr size_t kMostEntries = 20'000, kLongestText = 160, kMostScriptLines = 1'000'000;

ProfileEntry &entryFor(ProfileRecorder::Entries &entries, std::string_view key, std::string_view text) {
  if (const auto found = entries.find(key); found != entries.end())
    return found->second;
  if (entries.size() >= kMostEntries)
    key = text = "(others)";
  return entries.try_emplace(std::string(key), ProfileEntry{std::string(text)}).first->second;
}

// A wait for another process is that one's time.
bool isOwnWait(std::string_view reason) { return reason == "a timer" || reason == "input" || reason == "the host"; }

} // namespace

ProfileEntry &ProfileRecorder::command(std::string_view name) { return entryFor(commands, name, name); }

void ProfileRecorder::charge() {
  const Nanoseconds present = SandboxClock::hostElapsed();
  if (!shell_) {
    origin_ = present;
    shell_ = &command("(shell)");
  }
  const std::chrono::nanoseconds spent(present - origin_ - now_);
  now_ = present - origin_;
  if (!running_)
    return;
  running_->command->running += spent;
  if (running_->line)
    running_->line->running += spent;
}

ProfileRecorder::Activity &ProfileRecorder::activityOf(const Process &process) {
  const auto [place, isNew] = activities_.try_emplace(process.pid());
  Activity &activity = place->second;
  if (isNew) {
    const bool isShell = process.commandLine.empty();
    activity.command = isShell ? shell_ : &command(process.name.substr(0, kLongestText));
    activity.start = now_;
    if (options.wantsTimeline)
      activity.title = process.name.substr(0, kLongestText);
  }
  return activity;
}

ProfileRecorder::Activity &ProfileRecorder::switchTo(const Process &process) {
  charge();
  return *(running_ = &activityOf(process));
}

void ProfileRecorder::endWait(Pid pid, Activity &activity) {
  const char *reason = std::exchange(activity.waitsFor, nullptr);
  if (!reason)
    return;
  if (options.wantsTimeline)
    timeline.addWait(pid, reason, activity.waitStart, now_);
  for (ProfileEntry *entry : {activity.command, activity.line})
    if (entry && isOwnWait(reason))
      entry->waiting += std::chrono::nanoseconds(now_ - activity.waitStart);
}

void ProfileRecorder::onStart(const Process &process, const Process *parent) noexcept {
  Activity &activity = activityOf(process);
  if (parent) {
    activity.parent = parent->pid();
    activity.line = activityOf(*parent).line;
    activity.inheritedCommand = activityOf(*parent).lastCommand;
  }
}

void ProfileRecorder::onEnd(const Process &process) noexcept {
  const auto found = activities_.find(process.pid());
  if (found == activities_.end())
    return;
  charge();
  Activity &activity = found->second;
  endWait(process.pid(), activity);
  if (options.wantsTimeline)
    timeline.addProcess(process.pid(), activity.parent, activity.title, activity.start, now_,
                        process.exitStatus().forShell());
  if (running_ == &activity) { // If it ran on its parent's fiber, the parent goes on.
    const auto parent = activities_.find(activity.parent);
    running_ = parent == activities_.end() ? nullptr : &parent->second;
  }
  activities_.erase(found);
}

void ProfileRecorder::beginCall(std::string_view script, std::string_view name) {
  scriptName_ = name;
  while (options.wantsLines && !script.empty() && scriptLines_.size() < kMostScriptLines) {
    const std::string_view line = script.substr(0, script.find('\n'));
    scriptLines_.push_back(trim(line).substr(0, kLongestText));
    script.remove_prefix(std::min(script.size(), line.size() + 1));
  }
}

// Only the call's own script is at hand. A command from elsewhere, such as `source` or `eval`, stands for its line.
std::string_view ProfileRecorder::textOfLine(int line, std::string_view command) const {
  command = trim(command.substr(0, kLongestText));
  command = command.substr(0, command.find('\n'));
  const size_t index = line - 1;
  const bool isInScript =
      index < scriptLines_.size() && contains(scriptLines_[index], command.substr(0, command.find(' ')));
  return isInScript ? scriptLines_[index] : command;
}

void ProfileRecorder::endCall() noexcept {
  scriptLines_.clear();
  charge();
  running_ = nullptr;
  for (auto &[pid, activity] : activities_) {
    endWait(pid, activity);
    if (options.wantsTimeline)
      timeline.addProcess(pid, activity.parent, activity.title, activity.start, now_, std::nullopt);
  }
  activities_.clear();
  timeline.closePipes();
}

void ProfileRecorder::onResume(const Process &process) noexcept { endWait(process.pid(), switchTo(process)); }

void ProfileRecorder::onSuspend(const Process &process, const char *waitsFor) noexcept {
  charge();
  running_ = nullptr;
  if (waitsFor) {
    Activity &activity = activityOf(process);
    activity.waitsFor = waitsFor;
    activity.waitStart = now_;
  }
}

void ProfileRecorder::onProgram(const Process &process, std::string_view name, Args arguments) noexcept {
  Activity &activity = switchTo(process);
  activity.command = &command(name);
  ++activity.command->runs;
  if (!options.wantsTimeline)
    return;
  activity.title = name;
  for (size_t i = 0; i < arguments.size() && activity.title.size() < kLongestText; ++i)
    appendAll(activity.title, ' ', arguments[i].substr(0, kLongestText));
}

void ProfileRecorder::onPipe(const Process &process, InodeId pipe, size_t bytes, bool isWrite) noexcept {
  if (!options.wantsTimeline)
    return;
  switchTo(process);
  timeline.usePipe(pipe, process.pid(), bytes, isWrite, now_);
}

void ProfileRecorder::onCommand(const Process &process, std::string_view source, int line,
                                std::string_view text) noexcept {
  if (!options.wantsLines)
    return;
  Activity &activity = switchTo(process);
  activity.lastCommand = text.data();
  const bool isCounted = std::exchange(activity.inheritedCommand, nullptr) != activity.lastCommand;
  text = textOfLine(line, text);
  source = source == scriptName_ || source == "environment" || source == "main" ? "" : source.substr(0, kLongestText);
  key_.clear();
  appendAll(key_, line, ':', source, '\0', text);
  activity.command = shell_;
  activity.line = &entryFor(lines, key_, text);
  if (isCounted && activity.line->runs++ == 0 && activity.line->text == text) {
    activity.line->source = source;
    activity.line->line = line;
  }
  // The search can take longer than a simple command does, and is nobody's time.
  now_ = SandboxClock::hostElapsed() - origin_;
}

void ProfileRecorder::onBuiltin(const Process &process, std::string_view name) noexcept {
  if (options.wantsLines)
    ++(switchTo(process).command = &command(name))->runs;
}

} // namespace vshvm
