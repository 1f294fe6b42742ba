// Making sandboxes and sessions, and what the host changes in them between calls.
#include "base/helper_threads.h"
#include "embed/command_table.h"
#include "embed/descriptors.h"
#include "embed/files/changes.h"
#include "embed/files/conversions.h"
#include "embed/registry.h"
#include "embed/session_account.h"
#include "embed/session_policy.h"
#include "embed/session_state.h"
#include "embed/snapshot.h"
#include "vm/kernel/system.h"
#include "vm/shell/environment.h"

#include <algorithm>

namespace vshvm {
namespace {

// In any unit, since too many seconds would overflow as nanoseconds.
template <class Unit> SandboxClock seededClock(std::chrono::sys_time<Unit> start) {
  const int64_t seconds = std::chrono::floor<std::chrono::seconds>(start).time_since_epoch().count();
  if (seconds < 0 || seconds > kForever / 4 / kSecond * 2)
    throw SandboxError("the start time must be between 1970 and 2116");
  return SandboxClock::deterministic(FileTime(start).time_since_epoch().count());
}

SandboxClock clockFor(const SandboxOptions &options) {
  return options.seed ? seededClock(options.startTime) : SandboxClock::real(options.clock == Clock::Skipping);
}

std::shared_ptr<SessionState> makeSession(std::shared_ptr<World> world, const Limits &limits, SandboxClock clock) {
  const Registry &base = registry();
  return shareSession(
      std::make_unique<SessionState>(std::move(world), limits, clock, base.shell, *base.shell.initial, base.home));
}

std::shared_ptr<SessionState> makeSandbox(const Limits &limits, SandboxClock clock) {
  return makeSession(std::make_shared<World>(registry().files, clock), limits, clock);
}

// A script or a snapshot may have put a file in the way, and its program then says what it cannot find.
void showGuestFiles(const World &world, FileSystem &files, Nanoseconds now) {
  if (const Guests *guests = world.commands ? world.commands->guests() : nullptr)
    for (const std::string_view path : guests->directories())
      files.addGuestDirectory(path, now);
}

void addCommands(SessionState &state, std::span<const HostCommand> commands) {
  std::shared_ptr<const CommandTable> replaced; // It goes after the turn, since that may run the host's destructors.
  state.enter([&](Files &, FileSystem &files, Caller &host) {
    World &world = *state.world;
    replaced = std::exchange(world.commands, std::make_shared<CommandTable>(world.commands.get(), commands));
    world.machine.programs.commands = world.commands->commands();
    world.machine.programs.guestFiles = world.commands->guests();
    showGuestFiles(world, files, host.now());
    for (const HostCommand &command : commands)
      if (command.name != kHttpTransportName)
        throwOnError(files.addProgram(command.name, world.commands->indexOf(command.name) + 1, host.now()),
                     "add the command", command.name);
  });
}

// For a sandbox that has run nothing yet.
void addHostPrograms(SessionState &state, const SandboxOptions &options) {
  World &world = *state.world;
  const auto table = std::make_shared<CommandTable>(world.commands.get(), std::span<const HostCommand>());
  table->addHostPrograms(options);
  state.enter([&](Files &, FileSystem &files, Caller &host) {
    world.commands = table;
    world.machine.programs.commands = table->commands();
    for (const auto &[program, place] : table->hostPrograms())
      throwOnError(files.addProgram(program->name, place + 1, host.now()), "add the command", program->name);
  });
}

// Programs write their own paths into links and #! lines. Whatever has such a path already stays.
void linkHostPrograms(SessionState &state) {
  state.enter([&](Files &files, FileSystem &, Caller &) {
    for (const auto &[program, place] : state.world->commands->hostPrograms())
      if (program->path.starts_with("/usr/local/") || program->path.starts_with("/usr/sbin/"))
        files.symlink(concat("/usr/bin/", program->name), program->path);
  });
}

// What goes in before any snapshot.
std::shared_ptr<SessionState> beginSandbox(const SandboxOptions &options) {
  std::shared_ptr<SessionState> state = makeSandbox(options.limits, clockFor(options));
  state->world->machine.seed = options.seed.value_or(0);
  state->world->machine.lendThreads(options.threads);
  if (options.embedder && !options.embedder->embed && !options.embedder->start)
    throw SandboxError("an embedder needs a function");
  state->world->embedder = options.embedder;
  if (!options.profiles.empty())
    state->world->profiles = std::make_shared<Profiles>(options.profiles);
  if (!options.commands.empty())
    addCommands(*state, options.commands);
  if (!options.hostPrograms.empty())
    addHostPrograms(*state, options);
  else if (options.hostRoot)
    throw SandboxError("a host root needs host programs to be named, or 'all'");
  return state;
}

// For a new sandbox, once it has been given an account.
void settleSystemOwner(SessionState &state) {
  state.asHost([&] {
    if (state.credentials().real.user != kUserId)
      state.kernel.fileSystem.systemOwner = kRootOwner;
  });
}

void finishSandbox(Sandbox &sandbox, SessionState &state, const SandboxOptions &options) {
  if (!options.hostPrograms.empty())
    linkHostPrograms(state);
  for (const Mount &mount : options.mounts)
    sandbox.files().mount(mount);
  if (options.user) {
    sandbox.changeUser(*options.user);
    settleSystemOwner(state);
  }
  for (const auto &[name, value] : options.env)
    sandbox.setEnvironment(name, value);
  if (options.cwd || !options.mounts.empty())
    sandbox.changeDirectory(options.cwd ? *options.cwd : sandbox.cwd());
  for (const auto &[path, bytes] : options.files) {
    if (path.ends_with('/'))
      sandbox.files().makeDirectory(path);
    else
      sandbox.files().write(path, bytes);
  }
  if (options.policy)
    sandbox.restrict(*options.policy);
}

const Policy &findProfile(const Profiles *profiles, const std::string &name) {
  if (profiles && profiles->contains(name))
    return profiles->find(name)->second;
  std::string known;
  for (const auto &profile : profiles ? *profiles : Profiles())
    known.append(known.empty() ? "; the profiles are " : ", ").append(profile.first);
  throw SandboxError("unknown profile '" + name + "'" + known);
}

// On forks, so that neither sandbox is held up or charged.
void compare(SessionState &before, SessionState &after, llvm::function_ref<void(FileSystem &, FileSystem &)> action) {
  std::optional<Machine> machines[2];
  for (SessionState *side : {&before, &after}) {
    const Machine &original = side->world->machine;
    std::optional<Machine> &copy = machines[machines[0].has_value()];
    side->enter([&](Files &, FileSystem &files, Caller &) { copy.emplace(files, original.programs, original.clock); });
  }
  HostTenant(*machines[1]).work(after.limits, [&] {
    machines[0]->fileSystem.gate = machines[1]->fileSystem.gate;
    action(machines[0]->fileSystem, machines[1]->fileSystem);
  });
}

struct GuestDoor final : FileDoor {
  explicit GuestDoor(std::shared_ptr<SessionState> session) : session(std::move(session)) {}
  void enter(llvm::function_ref<void(Files &, FileSystem &, Caller &)> action) override {
    session->enterAs(true, session->limits, action);
  }

  const std::shared_ptr<SessionState> session;
};

} // namespace

Session::Session(std::shared_ptr<SessionState> state) : state_(std::move(state)) {}
Session::Session(Session &&) noexcept = default;
Session &Session::operator=(Session &&) noexcept = default;
Session::~Session() = default;

Sandbox::Sandbox() : Session(makeSandbox({}, SandboxClock::real(false))) {}

Sandbox::Sandbox(const SandboxOptions &options) : Session(beginSandbox(options)) {
  finishSandbox(*this, *state_, options);
}

Sandbox Sandbox::restore(std::string_view snapshot, const SandboxOptions &options) {
  Sandbox sandbox(beginSandbox(options));
  SessionState &state = *sandbox.state_;
  loadSnapshot(state, snapshot);
  state.enter([&](Files &, FileSystem &files, Caller &host) { showGuestFiles(*state.world, files, host.now()); });
  finishSandbox(sandbox, state, options);
  return sandbox;
}

std::string Session::snapshot() const { return saveSnapshot(*state_, {}).bytes; }

PartialSnapshot Session::partialSnapshot(std::span<const std::string> mounts) const {
  return saveSnapshot(*state_, mounts);
}

Session Session::session(const SessionOptions &options) const {
  std::optional<SandboxClock> clock;
  std::shared_ptr<const SessionPolicy> policy;
  bool hasOwnAccount = false;
  state_->asHost([&] {
    hasOwnAccount = !isDefaultAccount(state_->credentials());
    clock = state_->world->machine.clock;
    policy = state_->policy();
  });
  Session made(makeSession(state_->world, options.limits.value_or(state_->limits), *clock));
  made.state_->setPolicy(std::move(policy));
  if (hasOwnAccount)
    made.state_->enter(
        [&](Files &files, FileSystem &, Caller &) { inheritAccount(*made.state_, files, state_->credentials()); });
  if (!options.cwd) // The home directory may have gone.
    made.changeDirectory(made.cwd());
  made.apply(options);
  return made;
}

void Session::apply(const SessionOptions &options) {
  if (options.user)
    changeUser(*options.user);
  for (const auto &[name, value] : options.env)
    setEnvironment(name, value);
  if (options.cwd)
    changeDirectory(*options.cwd);
  if (options.profile)
    restrict(findProfile(state_->world->profiles.get(), *options.profile));
  if (options.policy)
    restrict(*options.policy);
}

Sandbox Session::forkWith(const SessionOptions &options) const {
  Sandbox sandbox = fork(options.limits);
  sandbox.apply(options);
  if (options.user)
    settleSystemOwner(*sandbox.state_);
  return sandbox;
}

Sandbox Session::fork(const std::optional<Limits> &limits) const {
  SessionState &from = *state_;
  std::shared_ptr<SessionState> copy;
  from.betweenCalls([&](HostTenant &host) {
    const Machine &original = from.world->machine;
    auto world = std::make_shared<World>(original.fileSystem, original.clock);
    world->commands = from.world->commands;
    world->profiles = from.world->profiles;
    world->embedder = from.world->embedder;
    world->machine.programs = original.programs;
    world->machine.seed = original.seed;
    if (original.helpers)
      world->machine.lendThreads(1 + original.helpers->count());
    copy = shareSession(std::make_unique<SessionState>(world, limits.value_or(from.limits), original.clock,
                                                       from.shell().world, from.shell().state(),
                                                       from.process().directory));
    copy->setPolicy(from.policy());
    copy->setCredentials(from.credentials());
    copy->restartPoint() = from.restartPoint();
    copy->process().umask = from.process().umask;
    copy->process().resourceLimits = from.process().resourceLimits;
    world->machine.memoryUsed = host.memoryUsed;
    world->hasMetMemoryLimit = from.world->hasMetMemoryLimit;
    if (const std::optional<Descriptors> descriptors = describeDescriptors(from))
      copy->asHost([&] { reopenDescriptors(*copy, *descriptors); });
  });
  return Sandbox(std::move(copy));
}

std::optional<SeedState> Session::seedState() const {
  std::optional<SeedState> seeded;
  state_->betweenCalls([&](HostTenant &) {
    const Machine &machine = state_->world->machine;
    if (machine.clock.isDeterministic())
      seeded = {machine.seed, FileTime(std::chrono::nanoseconds(machine.clock.now()))};
  });
  return seeded;
}

void Session::setSeedState(const SeedState &state) {
  const SandboxClock clock = seededClock(state.time);
  state_->betweenCalls([&](HostTenant &) {
    Machine &machine = state_->world->machine;
    if (machine.kernelCount > 1 || state_->kernel.hasJobs())
      throw SandboxError("the clock cannot be set under jobs or other sessions");
    machine.seed = state.seed;
    machine.clock = state_->kernel.clock = clock;
  });
}

std::vector<FileChange> Session::diff(const Session &before) const {
  std::vector<FileChange> changes;
  compare(*before.state_, *state_, [&](FileSystem &older, FileSystem &newer) { changes = listChanges(older, newer); });
  return changes;
}

std::string Session::patch(const Session &before, std::string_view root) const {
  std::vector<std::string> leftOut;
  std::string text = patch(before, root, leftOut);
  // Both git and patch pass over text before the first file.
  std::string notes;
  for (const std::string &sentence : leftOut)
    if (isAboutGit(sentence))
      notes += "# " + sentence + '\n';
  return text.insert(0, notes);
}

std::string Session::patch(const Session &before, std::string_view root, std::vector<std::string> &leftOut) const {
  if (!root.starts_with('/'))
    throw SandboxError("the root of a patch must be an absolute path, not '" + std::string(root) + "'");
  std::string text;
  compare(*before.state_, *state_,
          [&](FileSystem &older, FileSystem &newer) { text = makePatch(older, newer, root, leftOut); });
  return text;
}

FileTree Session::files() const { return FileTree(state_); }
FileTree Session::guestFiles() const { return FileTree(std::make_shared<GuestDoor>(state_)); }
std::shared_ptr<const Embedder> Session::embedder() const { return state_->world->embedder; }
Limits Session::limits() const { return state_->limits; }

uint64_t Session::memoryUsed() const {
  HostTenant host(state_->world->machine);
  int64_t used = 0;
  host.work(state_->limits, [&] { used = host.memoryUsed; });
  return std::max<int64_t>(used, 0);
}

uint64_t Session::workDone() const {
  uint64_t work = 0;
  state_->asHost([&] { work = state_->workOfEndedCalls + (state_->isInCall ? state_->kernel.workDone() : 0); });
  return work;
}

void Session::changeDirectory(std::string_view path) {
  const SessionState::Interval interval(*state_);
  state_->enter([&](Files &files, FileSystem &fileSystem, Caller &) {
    throwOnError(files.makeDirectories(path), "change to directory", path);
    enterDirectory(state_->shell(), files, path);
    fileSystem.yieldToAccount(state_->process().directory);
  });
}

void Session::changeUser(std::string_view account) {
  const SessionState::Interval interval(*state_);
  state_->enter([&](Files &files, FileSystem &, Caller &) { enterAccount(*state_, files, account); });
}

void Session::setEnvironment(std::string_view name, std::string_view value) {
  checkVariable(name, value);
  state_->betweenCalls([&](HostTenant &) { importVariable(state_->shell(), name, value); });
}

Variables Session::environment() const {
  Variables variables;
  state_->betweenCalls([&](HostTenant &) { variables = variablesOf(*state_->shell().variables.environment()); });
  return variables;
}

std::string Session::cwd() const {
  std::string path;
  state_->asHost([&] { path = state_->shell().directory.view(); });
  return path;
}

void Session::addCommand(HostCommand command) { addCommands(*state_, {&command, 1}); }

std::vector<HostCommand> Session::hostCommands() const {
  std::shared_ptr<const CommandTable> table;
  state_->asHost([&] { table = state_->world->commands; });
  return table ? table->hostCommands() : std::vector<HostCommand>();
}

std::vector<std::string> Session::hostPrograms() const {
  std::shared_ptr<const CommandTable> table;
  state_->asHost([&] { table = state_->world->commands; });
  std::vector<std::string> names;
  if (table)
    for (const auto &[program, place] : table->hostPrograms())
      names.emplace_back(program->name);
  return names;
}

void Session::restrict(Policy policy) {
  const SessionState::Interval interval(*state_);
  state_->enter([&](Files &files, FileSystem &, Caller &) {
    state_->setPolicy(std::make_shared<SessionPolicy>(state_->policy(), std::move(policy), files));
  });
}

std::vector<Policy> Session::policies() const {
  std::shared_ptr<const SessionPolicy> policy;
  state_->asHost([&] { policy = state_->policy(); });
  return policy ? policy->all() : std::vector<Policy>();
}

std::vector<std::string> Session::commandNames() const {
  std::vector<std::string> names;
  state_->asHost([&] {
    for (const Command *command : state_->world->machine.programs.commands)
      if (!state_->policy() || state_->policy()->letsRun(*command))
        names.emplace_back(command->name);
  });
  std::sort(names.begin(), names.end());
  return names;
}

std::string_view version() { return VSHVM_VERSION; }

} // namespace vshvm
