// The process table: admitting, signalling and retiring processes.
#include "vm/kernel/kernel.h"

#include <algorithm>

namespace vshvm {
namespace {

// Lets a session whose memory is full still run the command that frees some.
constexpr int64_t kMemoryReserve = int64_t{1} << 20;

bool stopsByDefault(int signal) { return signal >= kSigStop && signal <= kSigTerminalOut; }
bool isIgnoredByDefault(int signal) {
  return signal == kSigChild || signal == kSigCont || signal == kSigUrgent || signal == kSigWindow;
}

} // namespace

Kernel::Kernel(const FileSystem &files, ProgramTable programs, SandboxClock clock)
    : fileSystem(files), programs(programs), clock(clock),
      randomState_(static_cast<uint64_t>(clock.now()) ^ reinterpret_cast<uintptr_t>(this) << 16) {}

Kernel::~Kernel() = default;

Ref<Process> Kernel::makeSessionProcess() {
  Ref<Process> process = makeRef<Process>(*this, nullptr);
  process->group = process->pid();
  session_ = process.get();
  return process;
}

void Kernel::beginCall(const KernelLimits &limits) {
  limits_ = limits;
  ++call_;
  spentLimit_.reset();
  busySince_ = SandboxClock::hostElapsed();
  deadline_ = laterBy(busySince_, limits.time);
  memoryLimit = static_cast<int64_t>(std::min<uint64_t>(limits.memory, INT64_MAX / 2));
  memoryLimit = std::clamp(memoryUsed + kMemoryReserve, memoryLimit, memoryLimit + kMemoryReserve);
}

uint64_t Kernel::random() {
  // SplitMix64.
  uint64_t bits = randomState_ += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

Process *Kernel::findProcess(Pid pid) const {
  const auto found = std::find_if(processes_.begin(), processes_.end(), [&](Process *p) { return p->pid_ == pid; });
  return found == processes_.end() ? nullptr : *found;
}

void Kernel::admit(Process &process) {
  if (processes_.size() >= limits_.processes)
    exceed(Limit::Processes);
  process.tableIndex_ = processes_.size();
  processes_.push_back(&process);
  process.pid_ = lastPid_ = lastPid_ == INT32_MAX ? 1000 : lastPid_ + 1;
  process.call_ = process.parent_ && process.parent_ != session_ ? process.parent_->call_ : call_;
  if (process.parent_)
    ++process.parent_->childCount_;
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
