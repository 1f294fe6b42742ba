// The process table: admitting, signalling and retiring processes.
#include "vm/kernel/kernel.h"

#include "vm/kernel/observer.h"
#include "vm/kernel/terminal.h"

#include <algorithm>

namespace vshvm {
namespace {

bool stopsByDefault(int signal) { return signal >= kSigStop && signal <= kSigTerminalOut; }
bool isIgnoredByDefault(int signal) {
  return signal == kSigChild || signal == kSigCont || signal == kSigUrgent || signal == kSigWindow;
}

} // namespace

Ref<Process> Kernel::makeSessionProcess() {
  Ref<Process> process = makeRef<Process>(*this, nullptr);
  process->group = process->pid();
  session_ = process.get();
  ++machine.kernelCount;
  return process;
}

void Kernel::shutDown() noexcept {
  machine.fileLocks.dropClosed();
  cache = {};
  hostWaiters_ = {};
  processes_ = Vector<Process *>();
  fibers_ = Vector<Fiber *>();
  --machine.kernelCount;
}

void Kernel::beginCall(const LimitTable &table, const std::atomic<bool> &isCancelled) {
  setLimits(table);
  isCancelled_ = &isCancelled;
  ++call_;
  spentLimit_.reset();
  workDone_ = commandsRun_ = processesStarted_ = turns_ = 0;
  callStart_ = busySince_ = SandboxClock::hostElapsed();
  deadline_ = laterBy(callStart_, timeLimit());
  giveUpAt_ = kForever;
  hasPaged = false;
  clock.agreeWith(machine.clock);
}

void Kernel::endCall() noexcept {
  setLimits({});
  isCancelled_ = nullptr;
  terminal = nullptr;
  deadline_ = kForever;
  clock.agreeWith(machine.clock);
}

Nanoseconds Kernel::now() const {
  return clock.now() + (clock.isDeterministic() && running_ ? (slice_ - fuel) * kDeterministicWorkTime : 0);
}

Nanoseconds Kernel::busyTime() const {
  return clock.isDeterministic() ? static_cast<Nanoseconds>(workDone()) * kDeterministicWorkTime
                                 : SandboxClock::hostElapsed() - busySince_;
}

std::pair<Pid, uint32_t> Kernel::originOf(const Process &process) const {
  const Process *top = &process;
  while (top->parent_ && top->parent_ != session_)
    top = top->parent_;
  return {top->pid_, top->call_};
}

void Kernel::killBackground() {
  std::vector<Ref<Process>> doomed;
  for (Process *process : processes_)
    if (process != session_ && !(isCancelled_ && process->call_ == call_))
      doomed.push_back(Ref<Process>::share(process));
  for (const Ref<Process> &process : doomed)
    deliver(*process, kSigKill);
}

void Kernel::signalWithDescendants(const Process &root, int signal) {
  std::vector<Ref<Process>> family; // Found first, since a child of one that dies no longer knows its parent.
  for (Process *process : processes_)
    for (const Process *ancestor = process; ancestor; ancestor = ancestor->parent_)
      if (ancestor == &root)
        family.push_back(Ref<Process>::share(process));
  for (const Ref<Process> &process : family)
    if (!process->hasEnded())
      deliver(*process, signal);
}

void Kernel::signalGroup(Pid group, int signal) {
  std::vector<Ref<Process>> members;
  for (Process *process : processes_)
    if (process->group == group)
      members.push_back(Ref<Process>::share(process));
  for (const Ref<Process> &process : members)
    if (!process->hasEnded())
      deliver(*process, signal);
}

Pid Kernel::foregroundGroup() const {
  return terminal && terminal->foreground ? terminal->foreground : session_->group;
}

Process *Kernel::findProcess(Pid pid) const {
  const auto found = std::find_if(processes_.begin(), processes_.end(), [&](Process *p) { return p->pid_ == pid; });
  return found == processes_.end() ? nullptr : *found;
}

void Kernel::noteMissing(std::string_view command, std::string_view option) {
  constexpr size_t kMost = 16, kLongest = 64;
  for (const std::string_view folder : {"/bin/", "/usr/bin/"})
    command.remove_prefix(command.starts_with(folder) ? folder.size() : 0);
  if (missing.size() == kMost || command.empty() || command.find('/') != std::string_view::npos)
    return;
  std::string name(command.substr(0, kLongest));
  name.append(!option.empty(), ' ').append(option.substr(0, kLongest));
  if (std::find(missing.begin(), missing.end(), name) == missing.end())
    missing.push_back(std::move(name));
}

void Kernel::admit(Process &process) {
  check(Limit::Processes, processes_.size() + 1);
  process.tableIndex_ = processes_.size();
  processes_.push_back(&process);
  process.pid_ = machine.lastPid = machine.lastPid == INT32_MAX ? 1000 : machine.lastPid + 1;
  ++processesStarted_;
  process.call_ = process.parent_ && process.parent_ != session_ ? process.parent_->call_ : call_;
  if (process.parent_)
    ++process.parent_->childCount_;
  if (observer) [[unlikely]]
    observer->onStart(process, process.parent_);
}

void Kernel::closeFiles(Process &process) noexcept {
  process.in_.reset();
  process.out_ = {};
  if (&process != session_)
    process.descriptors_.clear();
}

void Kernel::retire(Process &process, ExitStatus status) noexcept {
  if (process.hasEnded())
    return;
  process.state_ = Process::State::Ended;
  process.exitStatus_ = status;
  if (observer) [[unlikely]]
    observer->onEnd(process);
  process.commandLine = {};
  process.descriptors_.clear();
  processes_[process.tableIndex_] = processes_.back();
  processes_[process.tableIndex_]->tableIndex_ = process.tableIndex_;
  processes_.pop_back();
  for (size_t i = 0; process.childCount_ > 0; ++i) {
    if (processes_[i]->parent_ == &process) {
      processes_[i]->parent_ = nullptr;
      --process.childCount_;
    }
  }
  if (Process *parent = std::exchange(process.parent_, nullptr)) {
    --parent->childCount_;
    parent->childChanged.wakeAll();
    deliver(*parent, kSigChild);
  }
}

void Kernel::deliver(Process &target, int signal) noexcept {
  const auto wakeTarget = [&] {
    if (target.fiber_ && target.fiber_->innermost == &target)
      wake(*target.fiber_);
  };
  const auto changeState = [&](Process::State state) {
    target.state_ = state;
    target.exitStatus_ = {0, state == Process::State::Stopped ? signal : 0};
    if (target.parent_)
      target.parent_->childChanged.wakeAll();
  };
  if (target.state_ == Process::State::Stopped && (signal == kSigCont || signal == kSigKill)) {
    changeState(Process::State::Running);
    wakeTarget();
  }
  if (signal != kSigKill && signal != kSigStop) {
    if (target.caughtSignals & signalBit(signal)) {
      target.pendingSignals |= signalBit(signal);
      return wakeTarget();
    }
    if (isIgnoredByDefault(signal) || target.ignoredSignals & signalBit(signal))
      return;
  }
  if (stopsByDefault(signal))
    return changeState(Process::State::Stopped);
  if (!target.fatalSignal_ || signal == kSigKill)
    target.fatalSignal_ = signal;
  // Its child is using its stack, so it cannot unwind yet. To everyone else it is gone now.
  const bool isUnderChild = target.fiber_ && target.fiber_->innermost != &target;
  if (isUnderChild && &target != session_ && target.state_ == Process::State::Running)
    retire(target, {0, signal});
  wakeTarget();
}

} // namespace vshvm
