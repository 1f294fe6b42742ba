#include "vm/kernel/process.h"

#include "vm/kernel/kernel.h"
#include "vm/kernel/pipe.h"

#include <llvm/ADT/ScopeExit.h>

namespace vshvm {
namespace {

bool maySignal(const Credentials &sender, const Credentials &target) {
  return sender.isRoot() || sender.real.user == target.real.user || sender.effective.user == target.real.user;
}

} // namespace

Process::Process(Kernel &kernel, Process *parent) : kernel_(kernel), meter_(kernel), parent_(parent) {
  if (parent) {
    directory = parent->directory;
    credentials = parent->credentials;
    niceness = parent->niceness;
    umask = parent->umask;
    ignoredSignals = parent->ignoredSignals;
    group = parent->group;
    environment = parent->environment;
    resourceLimits = parent->resourceLimits;
    startTime = parent->startTime;
    descriptors_ = parent->descriptors_;
  }
  born = parent ? kernel.clock.at(kernel.call.lastLookedAt) : kernel.machine.bootTime;
  kernel.processes.admit(*this);
}

Process::~Process() { kernel_.processes.retire(*this, {}); }

Reader &Process::in() {
  if (!in_)
    in_.emplace(*this, Ref<OpenFile>::share(descriptor(kStdin)));
  return *in_;
}

Error Process::releaseStreams() {
  in_.reset();
  if (!out_.proc_)
    return {};
  const Error error = out_.flush();
  out_ = {};
  return error;
}

void Process::writeError(Pieces pieces) {
  out_.flush();
  const Ref<OpenFile> file = Ref<OpenFile>::share(descriptor(kStderr));
  if (!file)
    return;
  String message;
  appendPieces(message, pieces);
  file->write(*this, message);
  work(1 + message.size() / Meter::kBytesPerWork);
}

void Process::exit(int status) {
  out_.flush();
  throw ProcessEnded{{status & 0xff, 0}};
}

Files Process::files() {
  work(8);
  return {kernel_.fileSystem, *this};
}

Result<Reader> Process::openReader(std::string_view path) {
  Result<Ref<OpenFile>> file = open(path, kOpenRead);
  if (!file)
    return file.error();
  return Reader(*this, std::move(*file));
}

Result<Reader> Process::openInput(std::string_view operand) {
  if (operand != "-")
    return openReader(operand);
  if (in_)
    in_->giveBack();
  return Reader(*this, Ref<OpenFile>::share(descriptor(kStdin)));
}

Result<Writer> Process::openWriter(std::string_view path, OpenFlags flags, unsigned mode) {
  Result<Ref<OpenFile>> file = open(path, flags, mode);
  if (!file)
    return file.error();
  return Writer(*this, std::move(*file));
}

Result<Chunk> Process::readFile(std::string_view path) {
  Result<Reader> reader = openReader(path);
  if (!reader)
    return reader.error();
  Chunk bytes = reader->readAll();
  if (reader->error())
    return reader->error();
  return bytes;
}

Ref<OpenFile> Process::setDescriptor(int number, Ref<OpenFile> file) {
  if (static_cast<size_t>(number) >= descriptors_.size()) {
    if (!file)
      return nullptr;
    descriptors_.resize(number + 1);
  }
  std::swap(descriptors_[number], file);
  while (descriptors_.size() > kStderr + 1 && !descriptors_.back())
    descriptors_.pop_back();
  return file;
}

int Process::freeDescriptor(int lowest) const {
  while (descriptor(lowest))
    ++lowest;
  return lowest;
}

std::optional<Stat> Process::statDescriptor(int number) const {
  const OpenFile *file = descriptor(number);
  return file ? std::optional(file->stat()) : std::nullopt;
}

Vector<int> Process::openDescriptors() const {
  Vector<int> numbers;
  for (size_t number = 0; number < descriptors_.size(); ++number)
    if (descriptors_[number])
      numbers.push_back(static_cast<int>(number));
  return numbers;
}

PipeEnds Process::makePipe(size_t capacity) { return createPipe(kernel_.machine, capacity); }
Ref<OpenFile> Process::makeFilledPipe(Chunk bytes) { return createFilledPipe(kernel_.machine, std::move(bytes)); }

bool Process::waitUntilReadable(OpenFile &file, Nanoseconds deadline) {
  while (WaitQueue *queue = file.readBlocker(*this)) {
    if (now() >= deadline)
      return false;
    if (signalsInterruptReads && pendingSignals)
      break;
    block(queue, "input", deadline);
  }
  return true;
}

bool Process::usesUtf8() const {
  return isUtf8Locale(getenv("LC_ALL").value_or(""), getenv("LC_CTYPE").value_or(""), getenv("LANG").value_or(""));
}

Ref<Process> Process::fork() {
  out_.flush();
  work(32);
  return makeRef<Process>(kernel_, this);
}

ExitStatus Process::runChild(Process &child, llvm::function_ref<int(Process &)> body) {
  CHECK(fiber_->innermost == this && !child.fiber_);
  checkStack();
  // A real fork takes long enough for jobs to get ahead, and scripts come to rely on it.
  kernel_.scheduler.yield();
  {
    ExitStatus status{0, kSigKill};
    const auto finishChild = llvm::make_scope_exit([&] {
      fiber_->innermost = this;
      kernel_.processes.finish(child, status);
    });
    child.fiber_ = fiber_;
    fiber_->innermost = &child;
    try {
      const int code = body(child);
      child.releaseStreams();
      status = {code & 0xff, 0};
    } catch (const ProcessEnded &ended) {
      status = ended.status;
    }
  }
  kernel_.scheduler.checkpoint();
  return child.exitStatus_;
}

void Process::startChild(Process &child, Ref<Task> task) { kernel_.scheduler.start(child, std::move(task)); }

ExitStatus Process::wait(Process &child) {
  out_.flush();
  while (!child.hasEnded())
    block(&childChanged, "a child to end");
  return child.exitStatus_;
}

void Process::block(WaitQueue *queue, const char *reason, Nanoseconds deadline) {
  kernel_.scheduler.block(queue, reason, deadline);
}

void Process::sleep(Nanoseconds duration) {
  work(100); // On a clock that skips, a command that polls would otherwise spin for free.
  out_.flush();
  // Even an endless sleep has a timer, so it is not taken for a deadlock.
  const Nanoseconds deadline = std::min(laterBy(now(), duration), kForever - 1);
  do
    block(nullptr, "a timer", deadline);
  while (now() < deadline);
}

Error Process::kill(Pid target, int signal) {
  if (signal < 0 || signal > kLastSignal)
    return Error(EINVAL);
  const auto isTarget = [&](const Process &process) {
    if (target > 0)
      return process.pid_ == target;
    if (target == -1)
      return &process != this;
    return process.group == (target == 0 ? group : -int64_t{target});
  };
  bool isRefused = target == kInitPid && !credentials.isRoot();
  const auto isAllowedTarget = [&](const Process &process) {
    if (!isTarget(process))
      return false;
    const bool isAllowed = maySignal(credentials, process.credentials) || signal == kSigCont;
    isRefused = isRefused || !isAllowed;
    return isAllowed;
  };
  const bool isDone = kernel_.processes.signalEach(isAllowedTarget, signal);
  if (!isDone && isRefused && target != -1)
    return Error(EPERM);
  if (!isDone && target != kInitPid) // That one takes no notice.
    return Error(ESRCH);
  if (signal != 0)
    kernel_.scheduler.checkpoint();
  return {};
}

void Process::endTimeSlice() { kernel_.scheduler.endTimeSlice(); }
void Process::yield() { kernel_.scheduler.yield(); }
Nanoseconds Process::cpuTime() { return kernel_.busyTime(); }
Nanoseconds Process::now() { return kernel_.now(); }
uint64_t Process::random() { return kernel_.machine.random(); }
Cache &Process::cache() { return kernel_.cache; }

} // namespace vshvm
