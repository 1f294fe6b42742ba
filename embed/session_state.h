// What is behind a `Session`.
#pragma once

#include "embed/files/file_door.h"
#include "embed/job_logs.h"
#include "embed/standard_streams.h"
#include "host_programs/runtime/host_programs.h"
#include "vm/shell/interactive.h"
#include "vm/shell/owner.h"

#include <vshvm/sandbox.h>

namespace vshvm {

class CommandTable;
class CommandThreads;
class SessionPolicy;

inline constexpr InodeId kNoDirectory = InodeId{1} << 47; // Above every file's number, and below every pipe's.

// What the sessions of a sandbox share. All but the machine's own lock is touched only in a turn.
struct World {
  World(const FileSystem &files, SandboxClock clock);
  ~World();

  // In a child of the host's fork(): whether a host command or program was running then. Its thread is not in this
  // process.
  bool hasLostThreads() const;
  // Whether anything was running then, and so may hold locks for ever.
  bool wasBusyAtFork() const;

  Machine machine;
  std::shared_ptr<const CommandTable> commands; // Null until the host adds one.
  std::shared_ptr<CommandThreads> threads;      // Null until one runs.
  std::shared_ptr<const Profiles> profiles;
  std::shared_ptr<const Embedder> embedder;
  HostProgramTotals hostPrograms;
  size_t runningCalls = 0;
  bool hasMetMemoryLimit = false; // And has not had room to spare since.
  // Which of the host's processes last used it, by forksSoFar(). These two may be read at any time.
  std::atomic<uint32_t> usedAfterForks;
  std::atomic<bool> hasThreads = false;
};

// The host itself, at work on a sandbox's files.
class HostTenant final : public Tenant {
public:
  using Tenant::Tenant;

  // Runs it in a turn. A spent limit becomes a SandboxError.
  void work(const Limits &limits, llvm::function_ref<void()> action);

  void callHost(llvm::function_ref<void()> callback) override;
  void callHostUnlocked(llvm::function_ref<void()> callback) override { stepAside(callback); }
  void await(const HostReply &reply) override;
};

// A shell between two calls, with what it has set in its process.
struct KeptShell : Counted {
  KeptShell(const Shell &shell, const Process &process);

  ShellState shell;
  uint16_t umask;
  decltype(Process::resourceLimits) resourceLimits;
};

class SessionState final : public FileDoor, public ShellOwner {
public:
  // Has the session to itself, between two calls, while it lives.
  class Interval {
  public:
    explicit Interval(SessionState &session);
    ~Interval() { calls_.leave(place_); }
    Interval(const Interval &) = delete;

  private:
    TurnQueue &calls_;
    TurnQueue::Place place_;
  };

  SessionState(std::shared_ptr<World> world, const Limits &limits, SandboxClock clock, const ShellWorld &shellWorld,
               const ShellState &shellState, InodeId directory);
  SessionState(const SessionState &) = delete;
  ~SessionState() override;

  void enter(llvm::function_ref<void(Files &, FileSystem &, Caller &)> action) override {
    enterAs(false, limits, action);
  }
  void enterAs(bool isGuest, const Limits &allowed, llvm::function_ref<void(Files &, FileSystem &, Caller &)> action);
  // For what may be done even during a call.
  void asHost(llvm::function_ref<void()> action) { HostTenant(world->machine).work(limits, action); }
  // The same for what even a session that has filled its memory must get, such as a terminal or care of its jobs.
  void asHostWithoutLimits(llvm::function_ref<void()> action);
  void betweenCalls(llvm::function_ref<void(HostTenant &)> action);
  void awaitTurn(TurnQueue::Place &place);

  // The rest needs a turn.
  Process &process() { return *metered_->process; }
  Shell &shell() { return *metered_->shell; }
  ShellWorld &shellWorld() override { return *metered_->world; }
  SessionInput &input() { return *metered_->input; }
  // What its terminals keep from one command to the next.
  std::optional<CallLocals> &interactiveLocals() { return metered_->interactiveLocals; }
  // Empty unless the session has a JobBoard.
  std::optional<JobLogs> &jobLogs() { return metered_->jobLogs; }
  // What sgrep keeps between its runs. Null before the first.
  Ref<Cached> &searchIndex() { return metered_->searchIndex; }
  const std::shared_ptr<const SessionPolicy> &policy() const { return policy_; }
  void setPolicy(std::shared_ptr<const SessionPolicy> policy);
  // Whom its scripts run as, and who owns what the host makes.
  const Credentials &credentials() const { return metered_->credentials; }
  void setCredentials(const Credentials &credentials);
  // What the shell goes back to when a model restarts it. Null before the first use of a tool.
  Ref<KeptShell> &restartPoint() { return metered_->restartPoint; }
  // Unless it has one.
  void keepRestartPoint();
  void restartShell();
  // Another world is only for a session that has compiled nothing.
  void replaceShell(const KeptShell &kept, const ShellWorld *otherWorld = nullptr);
  // Only once, since what `exec >file` does to them carries over like any other descriptor.
  void openStreams();
  void closeDescriptors();
  bool hasStreams() const { return hasStreams_; }
  void noteMissing(std::string_view command, std::string_view option) override;
  void noteUnsupported(std::string_view subject, std::string_view detail) override;
  void notePager() override { notes.hasPaged = true; }
  std::optional<int> runHttpTransport(Process &proc, Args arguments, std::string_view input,
                                      OutputReceiver receive) override;

  const std::shared_ptr<World> world;
  const Limits limits;
  TurnQueue calls;
  Kernel kernel;
  SessionOutput output;
  uint64_t workOfEndedCalls = 0;
  bool isInCall = false;
  // What commands have reported during this call.
  struct {
    std::vector<std::string> missing, unsupported;
    bool hasPaged = false;
    bool usedHostPrograms = false;
  } notes;

private:
  // Made and destroyed in a turn.
  struct Metered {
    Metered(Kernel &kernel, const ShellWorld &fromWorld, const ShellState &fromState);

    std::optional<ShellWorld> world; // Never empty.
    Credentials credentials;         // Its process has others while `exec` has made it a command that changes them.
    Ref<Process> process;
    Ref<SessionInput> input;
    std::optional<Shell> shell; // Never empty.
    Ref<KeptShell> restartPoint;
    std::optional<CallLocals> interactiveLocals;
    std::optional<JobLogs> jobLogs;
    Ref<Cached> searchIndex;
  };

  std::optional<Metered> metered_;
  std::shared_ptr<const SessionPolicy> policy_;
  bool hasStreams_ = false;
};

// In a child of the host's fork(), the state of a sandbox that was busy then is never destroyed.
std::shared_ptr<SessionState> shareSession(std::unique_ptr<SessionState> session);

// Throws SandboxError unless it could be in an environment.
void checkVariable(std::string_view name, std::string_view value);
Variables variablesOf(const Environment &environment);
// Throws FileError.
void enterDirectory(Shell &shell, Files files, std::string_view path);

} // namespace vshvm
