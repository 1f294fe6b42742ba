#include "vm/kernel/process_table.h"

#include "vm/kernel/kernel.h"
#include "vm/kernel/observer.h"

#include <llvm/ADT/SmallVector.h>

namespace vshvm {
namespace {

constexpr Pid kFirstReusedPid = 1000;

bool stopsByDefault(int signal) { return signal >= kSigStop && signal <= kSigTerminalOut; }
bool isIgnoredByDefault(int signal) {
  return signal == kSigChild || signal == kSigCont || signal == kSigUrgent || signal == kSigWindow;
}

} // namespace

bool ProcessTable::isOfThisCall(const Process &process) const { return process.call_ == kernel_.call.number(); }

std::pair<Pid, uint32_t> ProcessTable::originOf(const Process &process) const {
  const Process *top = &process;
  while (top->parent_ && top->parent_ != session_)
    top = top->parent_;
  return {top->pid_, top->call_};
}

const Process &ProcessTable::programOf(const Process &process) const {
  const Process *program = &process;
  while (program->commandLine.empty() && program->parent_)
    program = program->parent_;
  return *program;
}

Ref<Process> ProcessTable::makeSession() {
  CHECK(!session_);
  Ref<Process> process = makeRef<Process>(kernel_, nullptr);
  process->group = process->pid();
  session_ = process.get();
  ++kernel_.machine.kernelCount;
  return process;
}

void ProcessTable::reviveSession() {
  session_->call_ = kernel_.call.number();
  session_->state_ = Process::State::Running;
  session_->fatalSignal_ = 0;
  session_->pendingSignals = 0;
}

void ProcessTable::shutDown() noexcept {
  CHECK(processes_.empty());
  processes_ = Vector<Process *>();
  --kernel_.machine.kernelCount;
}

void ProcessTable::admit(Process &process) {
  kernel_.check(Limit::Processes, processes_.size() + 1);
  process.tableIndex_ = processes_.size();
  processes_.push_back(&process);
  Pid &lastPid = kernel_.machine.lastPid;
  lastPid = lastPid == INT32_MAX ? kFirstReusedPid : lastPid + 1;
  process.pid_ = lastPid;
  ++kernel_.call.processesStarted;
  Process *parent = process.parent_;
  process.call_ = parent && parent != session_ ? parent->call_ : kernel_.call.number();
  if (parent)
    ++parent->childCount_;
  if (kernel_.observer) [[unlikely]]
    kernel_.observer->onStart(process, parent);
}

void ProcessTable::finish(Process &process, ExitStatus status) noexcept {
  process.in_.reset();
  process.out_ = {};
  process.fiber_ = nullptr;
  if (&process == session_) {
    process.exitStatus_ = status;
    return;
  }
  process.descriptors_.clear(); // One that was retired under its child may have opened more since.
  retire(process, status);
}

void ProcessTable::retire(Process &process, ExitStatus status) noexcept {
  if (process.hasEnded())
    return;
  CHECK(processes_[process.tableIndex_] == &process);
  process.state_ = Process::State::Ended;
  process.exitStatus_ = status;
  if (kernel_.observer) [[unlikely]]
    kernel_.observer->onEnd(process);
  process.commandLine = {};
  process.script = {};
  process.descriptors_.clear();

  Process *last = processes_.back();
  last->tableIndex_ = process.tableIndex_;
  processes_[process.tableIndex_] = last;
  processes_.pop_back();

  for (size_t i = 0; process.childCount_ > 0; ++i) {
    CHECK(i < processes_.size());
    if (processes_[i]->parent_ == &process) {
      processes_[i]->parent_ = nullptr;
      --process.childCount_;
    }
  }
  if (Process *parent = process.parent_) {
    process.parent_ = nullptr;
    --parent->childCount_;
    parent->childChanged.wakeAll();
    deliver(*parent, kSigChild);
  }
}

bool ProcessTable::signalEach(llvm::function_ref<bool(const Process &)> isChosen, int signal) {
  // They are found first, since a signal may take one out of the table and orphan its children. The list is not
  // metered, so that a job can be killed when memory is full, and it is far smaller than the processes in it.
  llvm::SmallVector<Ref<Process>> chosen;
  for (Process *process : processes_)
    if (isChosen(*process))
      chosen.push_back(Ref<Process>::share(process));
  for (const Ref<Process> &process : chosen)
    if (signal != 0 && !process->hasEnded())
      deliver(*process, signal);
  return !chosen.empty();
}

void ProcessTable::signalGroup(Pid group, int signal) {
  signalEach([&](const Process &process) { return process.group == group; }, signal);
}

void ProcessTable::signalWithDescendants(const Process &root, int signal) {
  const auto descendsFromRoot = [&](const Process &process) {
    const Process *ancestor = &process;
    while (ancestor && ancestor != &root)
      ancestor = ancestor->parent_;
    return ancestor != nullptr;
  };
  signalEach(descendsFromRoot, signal);
}

void ProcessTable::killBackground() {
  const auto isInBackground = [&](const Process &process) {
    return &process != session_ && !(kernel_.call.isOpen() && isOfThisCall(process));
  };
  signalEach(isInBackground, kSigKill);
}

void ProcessTable::wake(Process &process) noexcept {
  if (process.fiber_ && process.fiber_->innermost == &process)
    kernel_.scheduler.wake(*process.fiber_);
}

void ProcessTable::deliver(Process &target, int signal) noexcept {
  const auto changeState = [&](Process::State state) {
    target.state_ = state;
    target.exitStatus_ = {0, state == Process::State::Stopped ? signal : 0};
    if (target.parent_)
      target.parent_->childChanged.wakeAll();
  };
  if (target.state_ == Process::State::Stopped && (signal == kSigCont || signal == kSigKill)) {
    changeState(Process::State::Running);
    wake(target);
  }
  if (signal != kSigKill && signal != kSigStop) {
    if (target.caughtSignals & signalBit(signal)) {
      target.pendingSignals |= signalBit(signal);
      wake(target);
      return;
    }
    if (isIgnoredByDefault(signal) || target.ignoredSignals & signalBit(signal))
      return;
  }
  if (stopsByDefault(signal)) {
    changeState(Process::State::Stopped);
    return;
  }
  if (!target.fatalSignal_ || signal == kSigKill)
    target.fatalSignal_ = signal;
  // Its child is using its stack, so it cannot unwind yet. To everyone else it is gone now.
  const bool isUnderChild = target.fiber_ && target.fiber_->innermost != &target;
  if (isUnderChild && &target != session_ && target.state_ == Process::State::Running)
    retire(target, {0, signal});
  wake(target);
}

} // namespace vshvm
