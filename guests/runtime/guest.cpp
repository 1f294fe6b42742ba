#include "guests/runtime/guest.h"

#include "base/override.h"
#include "guests/runtime/calls/calls.h"
#include "guests/runtime/faults.h"
#include "guests/runtime/first_stack.h"
#include "vm/kernel/kernel.h"

#include <llvm/ADT/ScopeExit.h>

namespace vshvm::guests {
namespace {

// A thread that makes calls spends its time slices in the kernel, and so might never be paused.
constexpr int kMostEventsInTurn = 256;
// A larger mapping takes too long to compare with its file each time that the process waits.
constexpr uint64_t kMostReconciledAtWait = 1 << 20;

} // namespace

int runProgram(Process &proc, const Program &program) {
  catchFaults();
  const auto run = [&](Process &own) {
    const auto guest = std::make_unique<Guest>(own, program);
    guest->start(*program.image(Program::kFirstImage));
    return guest->run();
  };
  if (&proc != &proc.kernel().processes.session())
    return run(proc);
  // The session's own process outlives what it becomes, so it must not be changed.
  const Ref<Process> child = proc.fork();
  child->name = proc.name;
  child->commandLine = proc.commandLine;
  return proc.runChild(*child, run).forShell();
}

Guest::Guest(Process &proc, const Program &program)
    : proc(proc), program(program), commons(GuestCommons::of(proc.kernel().machine)), signals(*this) {
  // It may be what another guest has become.
  chargeWork(commons->running.size());
  const auto isOfProcess = [&](const Guest *each) { return &each->proc == &proc; };
  const auto found = std::find_if(commons->running.rbegin(), commons->running.rend(), isOfProcess);
  if (found == commons->running.rend())
    return;
  Guest &earlier = **found;
  session = earlier.session;
  blockedAtExec_ = earlier.blockedAtExec_;
  children = std::move(earlier.children);
  earlier.alarmAfterExec_.reset();
  if (earlier.signals.timer.due > proc.now())
    signals.timer = earlier.signals.timer;
}

Guest::Guest(Process &proc, const Guest &parent, Ref<Loan> loan)
    : proc(proc), program(parent.program), commons(parent.commons),
      memory(loan ? parent.memory : makeRef<Memory>(*parent.memory)), signals(*this, parent.signals),
      closesOnExec(parent.closesOnExec), listings(parent.listings), title(parent.title), session(parent.session),
      tickets(parent.tickets), loan_(std::move(loan)) {
  Thread &only = *threads.emplace_back(std::make_unique<Thread>(parent.thread()));
  only.id = proc.pid();
  only.result = 0;
  only.pending = 0;
  signals.tellKernel();
}

void Guest::start(const Image &image) {
  const SignalSet blocked = current_ ? current_->blocked : blockedAtExec_;
  threads.clear();
  memory = nullptr;
  memory = makeRef<Memory>(*program.code, image);
  current_ = threads.emplace_back(std::make_unique<Thread>()).get();
  current_->id = proc.pid();
  signals.setBlocked(*current_, blocked);
  const Result<Address> words = writeFirstStack(proc, *program.code, *memory);
  if (!words)
    proc.die(Kernel::kRefusedStatus, words.error().message());
  current_->enter(program.code->start, *words);
}

void Guest::endLoan() noexcept {
  if (!loan_)
    return;
  loan_->isOver = true;
  loan_->ended.wakeAll();
  loan_ = nullptr;
}

void Guest::release() {
  writeBackMappings();
  if (signals.timer.due != kForever)
    alarmAfterExec_.emplace(proc, signals.timer.due);
  for (const int descriptor : proc.openDescriptors())
    if (descriptor < kDescriptorLimit && closesOnExec[descriptor])
      setDescriptor(descriptor, nullptr, false);
  listings.clear();
  blockedAtExec_ = current_->blocked;
  threads.clear();
  current_ = nullptr;
  memory = nullptr;
  endLoan();
}

OpenFile &Guest::file(int descriptor) const {
  OpenFile *open = descriptor < kDescriptorLimit ? proc.descriptor(descriptor) : nullptr;
  return open ? *open : throw CallFailed{EBADF};
}

int Guest::addDescriptor(Ref<OpenFile> file, bool closes, int lowest) {
  const int descriptor = proc.freeDescriptor(lowest);
  if (descriptor >= proc.descriptorLimit())
    throw CallFailed{EMFILE};
  setDescriptor(descriptor, std::move(file), closes);
  return descriptor;
}

void Guest::setDescriptor(int descriptor, Ref<OpenFile> file, bool closes) {
  closesOnExec[descriptor] = closes;
  Ref<OpenFile> closed = proc.setDescriptor(descriptor, std::move(file));
  if (!closed)
    return;
  std::erase_if(listings, [&](const Listing &listing) { return listing.directory == closed; });
  commons->locks.noteClosed(proc, std::move(closed));
}

Error Guest::reconcileMappings(uint64_t start, uint64_t end) const {
  Error failure;
  for (const SharedView &view : memory->sharedViews(start, end))
    if (const Error error = view.part.reconcile(proc))
      failure = error;
  return failure;
}

void Guest::writeBackMappings(uint64_t start, uint64_t end) const {
  if (const Error error = reconcileMappings(start, end))
    proc.warn("cannot write a mapped file: ", error.message());
}

void Guest::growStack(Thread &thread, Address pointer) {
  if (thread.stackFloor ? pointer < thread.stackFloor : !memory->growStack(pointer))
    crash(kSigSegment);
}

int Guest::run() {
  const Override ownScript(proc.script, title.empty() ? proc.script : title);
  commons->running.push_back(this);
  const auto leave = llvm::make_scope_exit([&] {
    std::erase(commons->running, this);
    commons->locks.noteEnded(proc.pid());
  });
  std::optional<ExitStatus> killed;
  try {
    runThreads();
  } catch (const ProcessEnded &ended) {
    killed = ended.status;
  }
  // What it has stored in a file's pages outlives it, unless a limit ends the whole call.
  if (memory)
    writeBackMappings();
  return killed ? throw ProcessEnded{*killed} : *exitCode;
}

void Guest::runThreads() {
  try {
    size_t next = 0, idleTurns = 0;
    while (!exitCode) {
      next %= threads.size();
      current_ = threads[next].get();
      idleTurns = takeTurn() ? 0 : idleTurns + 1;
      if (exitCode)
        break;
      if (nextImage)
        start(*std::exchange(nextImage, nullptr));
      else if (current_->hasEnded)
        threads.erase(threads.begin() + static_cast<ptrdiff_t>(next));
      else
        ++next;
      if (idleTurns >= threads.size()) {
        sleep();
        idleTurns = 0;
      }
    }
  } catch (const CallFailed &) { // A handler's frame or a jmp_buf is where the guest has no memory.
    crash(kSigSegment);
  }
}

// False if nothing has happened that another thread may be waiting for.
bool Guest::takeTurn() {
  Thread &thread = *current_;
  endsTurn = false;
  bool hasNews = signals.collect();
  if (thread.wait.reason)
    makeCall(*this);
  for (int events = 0; !exitCode && !thread.hasEnded && !endsTurn && events < kMostEventsInTurn; ++events) {
    hasNews = signals.collect() || hasNews;
    signals.deliver(thread);
    if (thread.wait.reason)
      return hasNews;
    hasNews = true;
    resumeThread();
    handleEvent();
  }
  return true;
}

void Guest::resumeThread() {
  Thread &thread = *current_;
  GuestState &state = memory->state();
  if (!thread.stack.makeRoom())
    crash(kSigSegment);
  thread.stack.lend(state);
  state.fuel = proc.meter().fuel;
  state.stackPointer = thread.stackPointer;
  state.stackFloor = thread.stackFloor ? thread.stackFloor : memory->stackFloor();
  state.threadPointer = thread.threadPointer;
  state.words[0] = thread.result;
  enterGuest(state);
  thread.stack.takeBack(state);
  thread.stackPointer = state.stackPointer;
  fuelUsed_ += std::exchange(proc.meter().fuel, state.fuel) - state.fuel;
}

void Guest::handleEvent() {
  Thread &thread = *current_;
  const GuestState &state = memory->state();
  switch (static_cast<GuestEvent>(state.event)) {
  case kGuestCall:
    thread.call = {.number = state.words[0]};
    std::copy_n(state.words + 1, thread.call.arguments.size(), thread.call.arguments.begin());
    return makeCall(*this);
  case kGuestPause: endsTurn = state.fuel < 0; return proc.work();
  case kGuestStackGrows: return growStack(thread, state.words[0]);
  case kGuestOpenFrame: return thread.openFrame();
  case kGuestCloseFrame: return thread.closeFrame();
  case kGuestSetJump:
    memory->store(state.words[0], thread.setJump(state.words[0]));
    thread.result = 0;
    return;
  case kGuestFault: crash(kSigSegment);
  case kGuestBadDivision: crash(kSigArithmetic);
  case kGuestBadCallee:
    proc.warn("called a function through a pointer that is null or of another type");
    crash(kSigSegment);
  case kGuestUnreachable: crash(kSigIllegal);
  }
}

// When every thread waits.
void Guest::sleep() {
  for (const SharedView &view : memory->sharedViews())
    if (view.part.size <= kMostReconciledAtWait)
      view.part.reconcile(proc);
  Vector<Awaited> files;
  Nanoseconds deadline = signals.timer.due;
  for (const std::unique_ptr<Thread> &thread : threads) {
    deadline = std::min(deadline, thread->wait.deadline);
    for (const auto &[file, event] : thread->wait.files)
      files.push_back({file.get(), event});
  }
  const Override interruptible(proc.signalsInterruptReads, true);
  waitForAny(proc, files, threads.front()->wait.reason, deadline);
}

} // namespace vshvm::guests
