#include "embed/session_state.h"

#include "base/overdraft.h"
#include "builtins/builtins.h"
#include "embed/command_context.h"
#include "embed/command_table.h"
#include "embed/command_threads.h"
#include "embed/files/conversions.h"
#include "embed/host_caller.h"
#include "embed/limits.h"
#include "embed/memory_reserve.h"
#include "embed/registry.h"
#include "embed/session_policy.h"
#include "text/prefix.h"
#include "vm/shell/environment.h"

namespace vshvm {
namespace {

constinit thread_local int noWaitingDepth = 0;

void addNote(std::vector<std::string> &notes, std::string_view subject, std::string_view detail) {
  constexpr size_t kMost = 16, kLongest = 64;
  std::string note(subject.substr(0, kLongest));
  if (!detail.empty())
    note.append(" ").append(detail.substr(0, kLongest));
  if (notes.size() < kMost && std::find(notes.begin(), notes.end(), note) == notes.end())
    notes.push_back(std::move(note));
}

} // namespace

NoWaiting::NoWaiting() { ++noWaitingDepth; }
NoWaiting::~NoWaiting() { --noWaitingDepth; }

World::World(const FileSystem &files, SandboxClock clock)
    : machine(files, {registry().commands, &bashCommand}, clock), usedAfterForks(forksSoFar()) {}

bool World::hasLostThreads() const {
  return usedAfterForks != forksSoFar() && (hostPrograms.running > 0 || (hasThreads && threads->mayBeRunning()));
}

bool World::wasBusyAtFork() const { return hasLostThreads() || (usedAfterForks != forksSoFar() && runningCalls > 0); }

World::~World() {
  if (threads)
    threads->awaitAll();
}

void HostTenant::work(const Limits &allowed, llvm::function_ref<void()> action) {
  try {
    const Turn turn(*this);
    setLimits(tableOf(allowed));
    grantReserve(*this, 0);
    action();
  } catch (const LimitExceeded &exceeded) {
    throw SandboxError(describeSpentLimit(exceeded.limit, limits));
  } catch (const ReentryError &error) {
    throw SandboxError(error.what());
  }
}

void HostTenant::callHost(llvm::function_ref<void()> callback) {
  const Scope unmetered(nullptr);
  callback();
}

void HostTenant::await(const HostReply &reply) {
  if (noWaitingDepth > 0)
    throw FileError(EAGAIN, "a lazy file has not arrived yet");
  const Nanoseconds deadline = laterBy(SandboxClock::hostElapsed(), timeLimit());
  stepAside([&] {
    for (uint64_t seen = machine.waker->count(); !reply.isDone(); seen = machine.waker->count()) {
      const Nanoseconds left = deadline - SandboxClock::hostElapsed();
      if (left < 0)
        exceed(Limit::Time);
      machine.waker->sleep(seen, left);
    }
  });
}

SessionState::Interval::Interval(SessionState &session) : calls_(session.calls) {
  if (!calls_.join(place_))
    session.awaitTurn(place_);
}

SessionState::Metered::Metered(Kernel &kernel, const ShellWorld &fromWorld, const ShellState &fromState)
    : world(fromWorld), process(kernel.processes.makeSession()), input(makeRef<SessionInput>(kernel)),
      shell(std::in_place, *process, *world, fromState) {}

KeptShell::KeptShell(const Shell &shell, const Process &process)
    : shell(shell.state()), umask(process.umask), resourceLimits(process.resourceLimits) {}

SessionState::SessionState(std::shared_ptr<World> shared, const Limits &limits, SandboxClock clock,
                           const ShellWorld &shellWorld, const ShellState &shellState, InodeId directory)
    : world(std::move(shared)), limits(limits), kernel(world->machine, clock, *this), output(kernel) {
  const Tenant::Turn turn(kernel);
  metered_.emplace(kernel, shellWorld, shellState);
  process().directory = directory;
  kernel.driver.hostEvent = metered_->input.get();
  kernel.driver.hostBuffer = &output;
}

SessionState::~SessionState() {
  const Tenant::Turn turn(kernel);
  kernel.endAllJobs();
  metered_.reset();
  kernel.shutDown();
}

void SessionState::enterAs(bool isGuest, const Limits &allowed,
                           llvm::function_ref<void(Files &, FileSystem &, Caller &)> action) {
  HostTenant tenant(world->machine);
  tenant.work(allowed, [&] {
    HostCaller host(world->machine.clock.now(), process().directory);
    host.credentials = credentials();
    tenant.account = kernel.fileSystem.account = kernel.account;
    Files files(kernel.fileSystem, host);
    if (isGuest) {
      host.ignoresPermissions = false;
      host.umask = process().umask;
      tenant.filePolicy = kernel.fileSystem.policy = kernel.filePolicy;
    }
    kernel.fileSystem.refresh();
    std::exception_ptr error;
    try {
      action(files, kernel.fileSystem, host);
    } catch (...) {
      error = std::current_exception();
    }
    if (world->runningCalls == 0) // Otherwise this is committed with that call.
      kernel.fileSystem.endCall();
    if (error)
      std::rethrow_exception(error);
  });
}

void SessionState::awaitTurn(TurnQueue::Place &place) {
  if (calls.waitsForThisThread(place)) {
    calls.leave(place);
    throw SandboxError("a callback cannot wait for the session that called it");
  }
  if (noWaitingDepth > 0) {
    calls.leave(place);
    throw SandboxError("this cannot be done until the session's running call has ended");
  }
  while (!calls.awaitTurn(place, kForever))
    place.isCancelled = false; // Only calls can be cancelled.
}

void SessionState::asHostWithoutLimits(llvm::function_ref<void()> action) {
  static const Limits none = Limits::none();
  HostTenant(world->machine).work(none, action);
}

void SessionState::betweenCalls(llvm::function_ref<void(HostTenant &)> action) {
  const Interval interval(*this);
  HostTenant host(world->machine);
  host.work(limits, [&] { action(host); });
}

void SessionState::setPolicy(std::shared_ptr<const SessionPolicy> policy) {
  policy_ = std::move(policy);
  kernel.guard = policy_.get();
  kernel.filePolicy = policy_ ? policy_->files() : nullptr;
}

void SessionState::setCredentials(const Credentials &credentials) {
  metered_->credentials = credentials;
  process().credentials = credentials;
  kernel.account = credentials.real;
}

void SessionState::keepRestartPoint() {
  const Overdraft overdraft(kernel);
  if (!restartPoint())
    restartPoint() = makeRef<KeptShell>(shell(), process());
}

void SessionState::restartShell() {
  kernel.endAllJobs();
  const Overdraft overdraft(kernel);
  closeDescriptors();
  replaceShell(*restartPoint());
}

void SessionState::replaceShell(const KeptShell &kept, const ShellWorld *otherWorld) {
  const Overdraft overdraft(currentMeter());
  metered_->shell.reset();
  if (otherWorld)
    metered_->world.emplace(*otherWorld);
  metered_->shell.emplace(process(), shellWorld(), kept.shell);
  process().umask = kept.umask;
  process().resourceLimits = kept.resourceLimits;
}

void SessionState::openStreams() {
  if (hasStreams_)
    return;
  process().setDescriptor(kStdin, metered_->input);
  process().setDescriptor(kStdout, output.open(kStdout));
  process().setDescriptor(kStderr, output.open(kStderr));
  hasStreams_ = true;
}

std::optional<int> SessionState::runHttpTransport(Process &proc, Args arguments, std::string_view input,
                                                  OutputReceiver receive) {
  if (!policy_ || policy_->network().empty() || !world->commands || !world->commands->httpTransport())
    return std::nullopt;
  HostInvocation invocation{.arguments{arguments.begin(), arguments.end()}};
  invocation.operands = invocation.arguments;
  return runHostCommand(proc, world->commands->httpTransport(), std::move(invocation), PrivateStreams{input, receive});
}

void SessionState::noteMissing(std::string_view command, std::string_view option) {
  if (!takePrefix(command, "/bin/"))
    takePrefix(command, "/usr/bin/");
  if (!command.empty() && !contains(command, '/'))
    addNote(notes.missing, command, option);
}

void SessionState::noteUnsupported(std::string_view subject, std::string_view detail) {
  addNote(notes.unsupported, subject, detail);
}

void SessionState::closeDescriptors() {
  for (const int number : process().openDescriptors())
    process().setDescriptor(number, nullptr);
  hasStreams_ = false;
}

std::shared_ptr<SessionState> shareSession(std::unique_ptr<SessionState> session) {
  return {session.release(), [](const SessionState *state) {
            if (!state->world->wasBusyAtFork())
              delete state;
          }};
}

void checkVariable(std::string_view name, std::string_view value) {
  if (name.empty() || contains(name, '=') || contains(name, '\0') || contains(value, '\0'))
    throw SandboxError("cannot set '" + std::string(name) +
                       "': a variable needs a name without =, and cannot hold NUL");
}

Variables variablesOf(const Environment &environment) {
  Variables variables;
  for (const Environment::Entry &entry : environment.entries)
    variables.emplace(std::string_view(entry.name), std::string_view(entry.value));
  return variables;
}

void enterDirectory(Shell &shell, Files files, std::string_view path) {
  const Result<String> absolute = files.realPath(path);
  const Result<Stat> directory = absolute ? files.stat(concat(*absolute, "/.")) : absolute.error();
  throwOnError(directory.error(), "change to directory", path);
  shell.proc.directory = directory->id;
  shell.directory = Value(*absolute);
  importVariable(shell, "PWD", *absolute);
}

} // namespace vshvm
