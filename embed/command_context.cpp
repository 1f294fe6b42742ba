// A host command's thread never touches the sandbox. It hands each request to its process, and waits.
#include "embed/command_context.h"

#include "builtins/builtins.h"
#include "embed/command_threads.h"
#include "embed/files/conversions.h"
#include "embed/session_policy.h"
#include "embed/session_state.h"
#include "vm/kernel/command.h"
#include "vm/kernel/pipe.h"

#include <deque>
#include <llvm/ADT/ScopeExit.h>

namespace vshvm {

struct CommandContext::State final : FileDoor {
  struct Request {
    llvm::function_ref<void(Process &)> action;
    std::exception_ptr error;
    bool isDone = false;
  };

  State(Process &proc, HostInvocation given, std::shared_ptr<const SessionPolicy> sessionPolicy)
      : invocation(std::move(given)), cwd(*proc.files().currentDirectory()), env(variablesOf(*proc.environment)),
        policy(std::move(sessionPolicy)), waker(proc.kernel().machine.waker),
        holdsOutput(!proc.kernel().clock.isDeterministic()) {}

  // On the command's threads.
  void perform(llvm::function_ref<void(Process &)> action);
  void enter(llvm::function_ref<void(Files &, FileSystem &, Caller &)> action) override;
  void write(int descriptor, std::string_view bytes);
  void finish(int code);
  void announce();
  // In its process.
  int serve(Process &proc);
  void writeTo(Process &proc, int descriptor, std::string_view bytes);
  std::string readFrom(Process &proc, bool wantsAll);
  void end() noexcept;

  const HostInvocation invocation;
  const std::string cwd;
  const Variables env;
  const std::shared_ptr<const SessionPolicy> policy;
  const std::shared_ptr<Waker> waker;
  const bool holdsOutput;        // How much has gathered when the process comes for it is a matter of timing.
  Process *ownProcess = nullptr; // Of a command that runs in it.

  std::atomic<bool> hasNews{false}, hasEnded{false};
  std::mutex mutex;
  std::condition_variable answered;
  std::deque<Request *> requests;
  std::string held; // Written, and not yet taken by the process. It goes before any request.
  int heldFor = kStdout;
  std::optional<int> status;

  // Only the process touches these.
  int64_t charged = 0;
  std::optional<PrivateStreams> privateStreams;
  bool isDismissed = false; // Whoever receives its output wants no more.
};

namespace {

ExecResult runCaptured(Process &proc, const RunOptions &options, llvm::function_ref<int(Process &)> body) {
  const Ref<Process> child = proc.fork();
  if (options.cwd)
    throwOnError(child->files().changeDirectory(*options.cwd), "change to directory", *options.cwd);
  for (const auto &[name, value] : options.env) {
    checkVariable(name, value);
    child->environment.edit().set(name, value);
  }
  // The child runs to its end before anything is read, so the pipes have no bound but the memory limit.
  PipeEnds out = proc.makePipe(SIZE_MAX), err = proc.makePipe(SIZE_MAX);
  child->setDescriptor(kStdin, options.input ? proc.makeFilledPipe(Chunk::copyOf(*options.input))
                                             : openNull(proc.kernel(), kOpenRead));
  child->setDescriptor(kStdout, std::move(out.writing));
  child->setDescriptor(kStderr, std::move(err.writing));
  ExecResult result;
  result.status = proc.runChild(*child, body).forShell();
  result.out = Reader(proc, std::move(out.reading)).readAll().view();
  result.err = Reader(proc, std::move(err.reading)).readAll().view();
  return result;
}

int runToEnd(const HostCommand &command, const CommandContext &context, const std::string &name) {
  std::string problem = "failed";
  try {
    return command.run(context);
  } catch (const std::exception &error) {
    problem = error.what();
  } catch (...) { // NOLINT(bugprone-empty-catch): it says nothing more.
  }
  try {
    context.writeError(name + ": " + problem + '\n');
  } catch (const CommandEnded &) { // NOLINT(bugprone-empty-catch): nobody is left to tell.
  }
  return 1;
}

} // namespace

void CommandContext::State::announce() {
  if (!hasNews.exchange(true))
    waker->wake();
}

void CommandContext::State::perform(llvm::function_ref<void(Process &)> action) {
  if (ownProcess && !hasEnded) {
    ownProcess->work(64);
    return action(*ownProcess);
  }
  Request request{action};
  std::unique_lock lock(mutex);
  if (hasEnded)
    throw CommandEnded();
  requests.push_back(&request);
  announce();
  answered.wait(lock, [&] { return request.isDone || hasEnded; });
  if (!request.isDone)
    throw CommandEnded();
  if (request.error)
    std::rethrow_exception(request.error);
}

void CommandContext::State::enter(llvm::function_ref<void(Files &, FileSystem &, Caller &)> action) {
  perform([&](Process &proc) {
    Files files = proc.files();
    action(files, proc.kernel().fileSystem, proc);
  });
}

void CommandContext::State::write(int descriptor, std::string_view bytes) {
  {
    const std::lock_guard lock(mutex);
    const bool fits = held.size() + bytes.size() <= kChunkSize && (held.empty() || heldFor == descriptor);
    if (holdsOutput && !ownProcess && fits && !hasEnded) {
      held += bytes;
      heldFor = descriptor;
      return announce();
    }
  }
  perform([&](Process &proc) { writeTo(proc, descriptor, bytes); });
}

void CommandContext::State::finish(int code) {
  const std::lock_guard lock(mutex);
  status = code;
  announce();
}

void CommandContext::State::writeTo(Process &proc, int descriptor, std::string_view bytes) {
  if (bytes.empty())
    return;
  if (privateStreams) {
    isDismissed = isDismissed || !privateStreams->receive(descriptor, bytes);
    return;
  }
  if (descriptor == kStderr)
    return proc.printError(bytes);
  proc.out().write(bytes);
  proc.out().flush();
}

std::string CommandContext::State::readFrom(Process &proc, bool wantsAll) {
  if (!privateStreams)
    return std::string((wantsAll ? proc.in().readAll() : proc.in().next()).view());
  std::string bytes(privateStreams->input);
  privateStreams->input = {};
  return bytes;
}

int CommandContext::State::serve(Process &proc) {
  for (std::string bytes; !isDismissed; bytes.clear()) {
    proc.kernel().driver.awaitHost([&] { return hasNews.load(); });
    std::unique_lock lock(mutex);
    bytes.swap(held);
    const int descriptor = heldFor;
    const std::optional<int> finalStatus = status;
    Request *request = requests.empty() ? nullptr : requests.front();
    if (request)
      requests.pop_front();
    hasNews = !requests.empty();
    lock.unlock();
    proc.work(64);
    proc.kernel().fileSystem.refresh(); // The command may have changed what a mount shows.
    writeTo(proc, descriptor, bytes);
    if (finalStatus)
      return *finalStatus;
    if (!request)
      continue;
    try {
      request->action(proc);
    } catch (const SandboxError &) {
      request->error = std::current_exception();
    }
    lock.lock();
    request->isDone = true;
    answered.notify_all();
  }
  return 0;
}

void CommandContext::State::end() noexcept {
  refundMemory(charged);
  const std::lock_guard lock(mutex);
  hasEnded = true;
  requests.clear();
  answered.notify_all();
}

int runHostCommand(Process &proc, std::shared_ptr<const HostCommand> command, HostInvocation invocation,
                   std::optional<PrivateStreams> streams) {
  auto &session = proc.kernel().owner<SessionState>();
  const auto state = std::make_shared<CommandContext::State>(proc, std::move(invocation), session.policy());
  state->privateStreams = streams;
  const auto ending = llvm::make_scope_exit([&] { state->end(); });
  if (command->runsInProcess) {
    proc.work(); // So that it never starts in a time slice that some other use of the sandbox is finishing.
    state->ownProcess = &proc;
    std::string problem;
    try {
      return command->run(CommandContext(state));
    } catch (const SandboxError &error) {
      problem = error.what();
    }
    proc.printError(proc.name, ": ", problem, '\n');
    return 1;
  }
  std::shared_ptr<CommandThreads> &threads = session.world->threads;
  if (!threads)
    threads = std::make_shared<CommandThreads>();
  session.world->hasThreads = true;
  auto body = [state, command = std::move(command), name = std::string(proc.name)] {
    state->finish(runToEnd(*command, CommandContext(state), name));
  };
  if (!threads->start(std::move(body), proc.meter().limits[Limit::Processes]))
    Meter::exceed(Limit::Processes);
  return state->serve(proc);
}

const std::vector<std::string> &CommandContext::arguments() const { return state_->invocation.arguments; }
const std::vector<std::string> &CommandContext::operands() const { return state_->invocation.operands; }
const std::vector<GivenOption> &CommandContext::options() const { return state_->invocation.options; }
const std::string &CommandContext::cwd() const { return state_->cwd; }
const Variables &CommandContext::env() const { return state_->env; }
FileTree CommandContext::files() const { return FileTree(state_); }
bool CommandContext::hasEnded() const { return state_->hasEnded; }
void CommandContext::write(std::string_view bytes) const { state_->write(kStdout, bytes); }
void CommandContext::writeError(std::string_view bytes) const { state_->write(kStderr, bytes); }

std::optional<std::string> CommandContext::option(std::string_view name) const {
  const auto found =
      std::find_if(options().rbegin(), options().rend(), [&](const GivenOption &given) { return given.name == name; });
  return found == options().rend() ? std::nullopt : std::optional(found->value);
}

const std::vector<NetworkPolicy> &CommandContext::networkPolicies() const {
  static const std::vector<NetworkPolicy> kNone;
  return state_->policy ? state_->policy->network() : kNone;
}

std::string CommandContext::read() const {
  std::string bytes;
  state_->perform([&](Process &proc) { bytes = state_->readFrom(proc, false); });
  return bytes;
}

std::string CommandContext::readAll() const {
  std::string bytes;
  state_->perform([&](Process &proc) { bytes = state_->readFrom(proc, true); });
  return bytes;
}

void CommandContext::awaitInput() const {
  state_->perform([&](Process &proc) {
    if (OpenFile *input = proc.descriptor(kStdin))
      awaitWriters(proc, *input);
  });
}

void CommandContext::await(const std::function<bool()> &isReady) const {
  state_->perform([&](Process &proc) {
    proc.kernel().driver.awaitHost(isReady);
    proc.kernel().fileSystem.refresh();
  });
}

void CommandContext::wake() const { state_->waker->wake(); }

void CommandContext::sleep(std::chrono::nanoseconds duration) const {
  state_->perform([&](Process &proc) { proc.sleep(std::max<Nanoseconds>(duration.count(), 0)); });
}

void CommandContext::charge(int64_t memory, uint64_t work) const {
  state_->perform([&](Process &proc) {
    memory = std::max(memory, -state_->charged);
    memory < 0 ? refundMemory(-memory) : chargeMemory(memory);
    state_->charged += memory;
    proc.work(std::min<uint64_t>(work, INT32_MAX));
  });
}

void ProcessAccess::perform(const CommandContext &context, llvm::function_ref<void(Process &)> action) {
  context.state_->perform(action);
}

ExecResult CommandContext::run(const std::vector<std::string> &words, const RunOptions &options) const {
  if (words.empty())
    throw SandboxError("cannot run a command that has no name");
  const std::vector<std::string_view> argv(words.begin(), words.end());
  const auto body = [&](Process &child) {
    const Result<int> status = child.exec(argv);
    if (!status)
      child.printError(argv[0], ": ", status.error().message(), '\n');
    return status ? *status : status.error().is(ENOENT) ? 127 : 126;
  };
  ExecResult result;
  state_->perform([&](Process &proc) { result = runCaptured(proc, options, body); });
  return result;
}

ExecResult CommandContext::exec(std::string_view script, const RunOptions &options) const {
  const std::string_view words[] = {"-c", "--", script};
  // Not through exec(): the policy applies to the script's commands, and need not allow `bash` itself.
  const auto body = [&](Process &child) { return bashCommand.main(child, bashCommand, Args(words, std::size(words))); };
  ExecResult result;
  state_->perform([&](Process &proc) { result = runCaptured(proc, options, body); });
  return result;
}

} // namespace vshvm
