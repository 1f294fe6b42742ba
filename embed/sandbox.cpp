#include "embed/sandbox.h"

#include "builtins/builtins.h"
#include "embed/host_caller.h"
#include "embed/limits.h"
#include "embed/registry.h"
#include "embed/standard_streams.h"
#include "vm/fs/host.h"
#include "vm/fs/mounts.h"
#include "vm/shell/shell.h"

namespace vshvm {
namespace {

class ScriptTask final : public Task {
public:
  ScriptTask(Shell &shell, std::string_view script, const ExecOptions &options)
      : shell_(shell), script_(script), options_(options) {}

  int run(Process &) override {
    shell_.begin(options_.name, options_.arguments, options_.isFile ? '\0' : 'c', options_.isFile);
    shell_.settings.edit().executionString = options_.isFile ? Value() : Value(script_);
    shell_.runSource({.text = script_, .label = options_.isFile ? "" : "-c"});
    return shell_.finish();
  }

private:
  Shell &shell_;
  std::string_view script_;
  const ExecOptions &options_;
};

void check(Error error, std::string_view action, std::string_view path) {
  if (error)
    throw SandboxError("cannot " + std::string(action) + " '" + std::string(path) +
                       "': " + std::string(error.message()));
}

} // namespace

struct Sandbox::State {
  // Everything metered, so that it can be made and destroyed while the meter is current.
  struct Session {
    Session(Kernel &kernel, const ShellWorld &fromWorld, const ShellState &fromState)
        : world(fromWorld), process(kernel.makeSessionProcess()), input(makeRef<SessionInput>(kernel)),
          shell(*process, world, fromState) {}

    ShellWorld world;
    Ref<Process> process;
    Ref<SessionInput> input;
    Shell shell;
  };

  State(const Limits &limits, SandboxClock clock, const FileSystem &files, const ShellWorld &world,
        const ShellState &shell)
      : limits(limits), kernel(files, {registry().commands, &bashCommand}, clock), output(kernel) {
    const Meter::Scope metered(&kernel);
    session.emplace(kernel, world, shell);
    kernel.shellData = &session->world;
    kernel.hostEvent = session->input.get();
    kernel.hostBuffer = &output;
  }
  State(const State &) = delete;
  ~State() {
    const Meter::Scope metered(&kernel);
    kernel.endAllJobs();
    kernel.fileLocks.clear();
    session.reset();
  }

  Process &process() { return *session->process; }
  Shell &shell() { return session->shell; }

  void beginCall() {
    kernel.beginCall({static_cast<Nanoseconds>(std::min<uint64_t>(limits.time, kForever)), limits.memory,
                      limits.processes, limits.depth});
  }

  // For what the host does between calls.
  template <class Action> void change(Action action) {
    try {
      const Meter::Scope metered(&kernel);
      beginCall();
      HostCaller host(kernel.clock.now(), process().directory);
      Files files(kernel.fileSystem, host);
      action(files, host);
    } catch (const LimitExceeded &exceeded) {
      const std::string message = describeSpentLimit(exceeded.limit, limits, "");
      throw SandboxError(message.substr(0, message.size() - 1).substr(message.find(' ') + 1));
    }
  }

  // Only once, since what `exec >file` does to them carries over like any other descriptor.
  void openStreams() {
    if (std::exchange(hasStreams, true))
      return;
    process().setDescriptor(kStdin, session->input);
    process().setDescriptor(kStdout, output.open(kStdout));
    process().setDescriptor(kStderr, output.open(kStderr));
  }

  void finishJobs() {
    for (const int number : process().openDescriptors())
      process().setDescriptor(number, nullptr);
    hasStreams = false;
    kernel.runJobsUntil([&] { return !output.isOpen(); });
    kernel.endAllJobs();
  }

  const Limits limits;
  Kernel kernel;
  SessionOutput output;
  std::optional<Session> session;
  bool hasStreams = false;
};

Sandbox::Sandbox(const SandboxOptions &options)
    : state_(std::make_unique<State>(options.limits, SandboxClock(options.clock == Clock::Skipping), registry().files,
                                     registry().shell, *registry().shell.initial)) {
  state_->process().directory = registry().home;
}

Sandbox::Sandbox(std::unique_ptr<State> state) : state_(std::move(state)) {}
Sandbox::Sandbox(Sandbox &&) noexcept = default;
Sandbox &Sandbox::operator=(Sandbox &&) noexcept = default;
Sandbox::~Sandbox() = default;

Sandbox Sandbox::fork() const {
  State &from = *state_;
  auto copy = std::make_unique<State>(from.limits, from.kernel.clock, from.kernel.fileSystem, from.session->world,
                                      from.shell());
  copy->kernel.memoryUsed = from.kernel.memoryUsed;
  copy->process().directory = from.process().directory;
  copy->process().umask = from.process().umask;
  copy->process().resourceLimits = from.process().resourceLimits;
  return Sandbox(std::move(copy));
}

ExecResult Sandbox::exec(std::string_view script, const ExecOptions &options) {
  State &state = *state_;
  ExecResult result;
  {
    const Meter::Scope metered(&state.kernel);
    state.beginCall();
    state.session->input->begin(options);
    state.output.begin(options, result, state.limits.output);
    Ref<Task> task;
    {
      const Overdraft overdraft(state.kernel);
      state.openStreams();
      task = makeRef<ScriptTask>(state.shell(), script, options);
    }
    result.status = state.kernel.runTask(state.process(), std::move(task)).forShell();
    state.shell().resetAfterCall();
    if (options.finishJobs)
      state.finishJobs();
    state.session->input->end();
  }
  if (state.kernel.hostError)
    std::rethrow_exception(std::exchange(state.kernel.hostError, nullptr));
  if (const std::optional<Limit> limit = state.kernel.spentLimit()) {
    result.limit = limitName(*limit);
    result.status = statusForLimit(*limit);
    state.output.addMessage(describeSpentLimit(*limit, state.limits, state.kernel.deadlockReport()));
  }
  state.output.flushOnHost();
  return result;
}

void Sandbox::writeFile(std::string_view path, std::string_view bytes, std::optional<unsigned> mode) {
  state_->change([&](Files &files, HostCaller &host) {
    Result<Opened> file = files.open(path, kOpenReplace);
    if (file.error().is(ENOENT) && contains(path, '/')) {
      check(files.makeDirectories(path.substr(0, path.rfind('/') + 1)), "write", path);
      file = files.open(path, kOpenReplace);
    }
    check(file && file->type != FileType::Regular ? Error(EINVAL) : file.error(), "write", path);
    check(state_->kernel.fileSystem.write(file->id, 0, bytes, host.now()), "write", path);
    if (mode)
      check(files.changeMode(path, *mode), "write", path);
  });
}

void Sandbox::makeDirectory(std::string_view path, std::optional<unsigned> mode) {
  state_->change([&](Files &files, HostCaller &) {
    check(files.makeDirectories(path), "create directory", path);
    if (mode)
      check(files.changeMode(path, *mode), "create directory", path);
  });
}

void Sandbox::changeDirectory(std::string_view path) {
  state_->change([&](Files &files, HostCaller &host) {
    check(files.makeDirectories(path), "change to directory", path);
    check(files.changeDirectory(path), "change to directory", path);
    Shell &shell = state_->shell();
    shell.proc.directory = host.directory;
    shell.directory = Value(*files.currentDirectory());
    shell.importVariable("PWD", shell.directory.view());
  });
}

void Sandbox::mount(std::string_view hostDirectory, std::string_view path) {
  state_->change([&](Files &files, HostCaller &host) {
    const Result<Ref<FileSource>> source = openHostDirectory(hostDirectory);
    check(source.error(), "mount", hostDirectory);
    check(state_->kernel.fileSystem.mounts().add(files, path, *source, Writes::Stay, host.now()), "mount", path);
  });
}

void Sandbox::setEnvironment(std::string_view name, std::string_view value) {
  if (name.empty() || contains(name, '=') || contains(name, '\0') || contains(value, '\0'))
    throw SandboxError("cannot set '" + std::string(name) +
                       "': a variable needs a name without =, and cannot hold NUL");
  state_->change([&](Files &, HostCaller &) { state_->shell().importVariable(name, value); });
}

std::string disassemble(std::string_view script) {
  Meter meter;
  const Meter::Scope metered(&meter);
  String listing;
  try {
    for (SourcePosition position; position.offset < script.size();) {
      const CompiledCommands compiled = compileCommands(script, position, {.extglob = true});
      disassemble(listing.append(!listing.empty(), '\n'), *compiled.program, script);
      position = compiled.end;
    }
  } catch (const LimitExceeded &) {
    throw SandboxError("the script nests too deeply");
  }
  return std::string(listing);
}

} // namespace vshvm
