// The C++ API. A sandbox has files, and each session on it has a shell. Any thread may call anything here: calls on
// one session run in order, and calls on different sessions overlap. Mistakes of the host throw SandboxError.
#pragma once

#include <vshvm/analysis.h>
#include <vshvm/command.h>
#include <vshvm/search.h>

namespace vshvm {

enum class Clock : uint8_t {
  Real,
  Skipping, // Jumps ahead whenever every process sleeps. Skipped time does not count against the time limit.
};

using Profiles = std::map<std::string, Policy, std::less<>>;

struct SandboxOptions {
  std::map<std::string, std::string> files; // A path that ends in / is a directory. Relative ones start at `cwd`.
  Variables env;
  std::optional<std::string> cwd; // Created if it is missing.
  std::vector<Mount> mounts;
  std::vector<HostCommand> commands;
  Limits limits;
  std::optional<Policy> policy; // For every session.
  Profiles profiles;
  std::shared_ptr<const Embedder> embedder; // For `sgrep`.
  Clock clock = Clock::Real;
  // With a seed, a script gives the same bytes, interleaving and work on every run. The clock starts at `startTime`,
  // moves on with the work done, and skips.
  std::optional<uint64_t> seed;
  std::chrono::sys_seconds startTime{std::chrono::seconds(1'735'689'600)}; // 2025-01-01
  std::optional<std::string> user; // As for Session::changeUser. `files` and a new `cwd` belong to it.
  // The machine's programs that scripts may run, confined, in place of any command of the same name. "all" adds those
  // that the sandbox lacks, and lets scripts run native executables.
  std::vector<std::string> hostPrograms;
  std::optional<std::string> hostRoot; // An unpacked image to take them from.
  // How many threads large jobs may use, the caller's included, up to 16. Output and work are the same with any number,
  // but more than one can take some megabytes more of the memory limit.
  uint64_t threads = 1;
};

struct SessionOptions {
  Variables env;
  std::optional<std::string> cwd;
  std::optional<Limits> limits; // In place of those of the session that makes it.
  // Both are added to the policies of that session.
  std::optional<std::string> profile;
  std::optional<Policy> policy;
  std::optional<std::string> user; // As for Session::changeUser. By default, that of the session that makes it.
};

struct JobInfo {
  enum class State : uint8_t { Running, Stopped, Ended };

  int number = 0; // As in %1.
  int pid = 0;
  std::string command;
  State state = State::Running;
  int status = 0; // Once it has ended.
};

// How far a seeded sandbox has come in its randomness and its time.
struct SeedState {
  uint64_t seed = 0;
  FileTime time;
};

// A mount of which a snapshot has only what the sandbox has changed.
struct MountChanges {
  std::string path;
  // The names in its source that are to be removed before those files go over it, each from the mount's top, with a
  // directory before what is in it. One that ends in / is to stay if it is a directory.
  std::vector<std::string> replaced;
};

struct PartialSnapshot {
  std::string bytes;
  std::vector<MountChanges> mounts;
};

class Sandbox;
class SessionState;

class VSHVM_API Session {
public:
  Session(Session &&) noexcept;
  Session &operator=(Session &&) noexcept;
  // Ends its jobs.
  ~Session();

  // Runs a script. Files, the directory, variables, functions, descriptors and jobs carry over to the next call.
  ExecResult exec(std::string_view script, const ExecOptions &options = {});
  ExecResult exec(const Script &script, const ExecOptions &options = {});
  // The same in steps. The call keeps its own copy of the script and the options.
  Call start(std::string_view script, const ExecOptions &options = {});
  Call start(const Script &script, const ExecOptions &options = {});
  // What a script would run and open here, from its text. Nothing runs. Throws SandboxError past the default limits.
  Analysis analyze(std::string_view script) const;
  // Cancels every call that has been made and has not ended.
  void cancel() noexcept;
  // Whether a call made now would have to wait for another.
  bool isBusy() const;

  // Background jobs run only during a call, or during poll(), which returns what they wrote. It ends early if no job
  // can go on. kill() signals a job and its descendants, and then polls briefly.
  std::vector<JobInfo> jobs() const;
  ExecResult poll(std::chrono::nanoseconds duration = {}, const ExecOptions &options = {});
  ExecResult kill(int job, int signal = 15);
  // Whether any process is left, also one that jobs() does not list because its parent has gone.
  bool hasJobs() const;
  // A poll that lasts while any of them holds the session's output, within the time limit. It ends none.
  Call awaitOutput();

  // The host's view: no permission or policy applies. Relative paths start at this session's directory.
  FileTree files() const;
  // The view that this session's scripts have, with their permissions, umask and policies.
  FileTree guestFiles() const;
  // It is created if it is missing.
  void changeDirectory(std::string_view path);
  // Goes on as that account of the sandbox's /etc/passwd, with its HOME and USER, in the same directory. As for
  // Docker, it is NAME or UID, and then perhaps :GROUP or :GID. Numbers need no entry.
  void changeUser(std::string_view account);
  void setEnvironment(std::string_view name, std::string_view value);
  Variables environment() const;
  std::string cwd() const;
  Limits limits() const;
  // What the sandbox holds at this moment, as the memory limit counts it.
  uint64_t memoryUsed() const;
  // By all its calls and jobs so far, the running one too.
  uint64_t workDone() const;
  // For every session of the sandbox. It replaces any command of that name.
  void addCommand(HostCommand command);
  std::vector<HostCommand> hostCommands() const;
  // The commands that are programs of the machine's.
  std::vector<std::string> hostPrograms() const;
  std::shared_ptr<const Embedder> embedder() const;
  // Adds to this session's policies, for good.
  void restrict(Policy policy);
  // Those that hold for this session, the widest first.
  std::vector<Policy> policies() const;
  // The programs that they let it run, the host's too, in byte order. Builtins are not among them.
  std::vector<std::string> commandNames() const;

  // Another shell on the same files, with nothing of this one's variables, functions or jobs.
  Session session(const SessionOptions &options = {}) const;
  // Takes the variables, functions, settings, account and directory of a session of any sandbox, between its calls.
  // False, with no change, if this session has run anything.
  bool copyShell(const Session &model);
  // A new sandbox with these files, and this session's shell state, policies and (unless others are given)
  // limits, in constant time. Jobs and pipes stay behind.
  Sandbox fork(const std::optional<Limits> &limits = {}) const;
  // The same, with what a new session may be given.
  Sandbox forkWith(const SessionOptions &options) const;
  // Empty without a seed.
  std::optional<SeedState> seedState() const;
  // Goes on from that state, with or without a seed so far. It is for a sandbox that has one session and no jobs.
  void setSeedState(const SeedState &state);
  // A sandbox in which to judge these files, out of reach of whatever made them. Its shell, directory and policies are
  // those of `start`, a fork that was kept from before. The commands and /dev are put back as they were there, and the
  // limits are those of `start` on top of what the files take. Throws FileError if they cannot be put back.
  Sandbox forkToJudge(const Session &start) const;
  // Starts a script with the same care in this sandbox itself, for a check that must find the jobs still running. It
  // has a new shell with the variables that `start` exports. The jobs can still change any file meanwhile.
  Call judgeInPlace(const Session &start, std::string_view script, const ExecOptions &options = {});
  // What was added, changed and removed since an earlier state, such as a fork that was kept.
  std::vector<FileChange> diff(const Session &before) const;
  // The same for `patch -p1` or `git apply` to be run in `root`. Changes outside it are left out, and so are
  // .git, what git ignores, and what a patch cannot carry.
  std::string patch(const Session &before, std::string_view root = "/") const;
  // It also gives a sentence for each kind of change under `root` that is left out.
  std::string patch(const Session &before, std::string_view root, std::vector<std::string> &leftOut) const;
  // The files and this session's shell state, for Sandbox::restore. Limits, policies and host commands are not in it.
  std::string snapshot() const;
  // The same without what the mounts at those real paths show unchanged, for a host that will mount them again. While
  // the shell has a mounted file open, they are saved whole.
  PartialSnapshot partialSnapshot(std::span<const std::string> mounts) const;

protected:
  friend class JobBoard;
  friend class Terminal;
  friend class ToolCall;
  explicit Session(std::shared_ptr<SessionState> state);
  // All but the limits, which a session is made with.
  void apply(const SessionOptions &options);

  Call startInNewShell(std::string_view script, const ExecOptions &options);
  // A restart ends the jobs, and puts the shell back as the first of these calls found it.
  Call startForTool(std::string_view script, const ExecOptions &options, bool restarts);

  std::shared_ptr<SessionState> state_;
};

// A sandbox, which is also its own first session. It lasts until all its sessions are gone.
class VSHVM_API Sandbox : public Session {
public:
  Sandbox();
  explicit Sandbox(const SandboxOptions &options);
  // The options apply on top of the snapshot. A damaged one, or one from a later release, is refused.
  static Sandbox restore(std::string_view snapshot, const SandboxOptions &options = {});

private:
  friend class Session;
  using Session::Session;
};

VSHVM_API std::string_view version();

} // namespace vshvm
