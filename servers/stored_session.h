// A sandbox that a server keeps. Requests use its first shell, and each terminal has another on the same files.
#pragma once

#include "servers/job_runner.h"

namespace vshvm::servers {

// Why there is no room for a session or a terminal. HTTP answers it with 503.
struct StoreFull : std::runtime_error {
  using runtime_error::runtime_error;
};

// It outlasts a lost connection, with its variables and jobs, and goes when it exits.
struct TerminalShell : BusySession {
  TerminalShell(std::string name, Session made, std::chrono::nanoseconds jobLifetime)
      : BusySession(made, jobLifetime), name(std::move(name)), session(std::move(made)) {}

  const std::string name; // Empty if its client gave none.
  Session session;
  std::atomic<bool> hasExited{false}; // It stays until its jobs have ended.

private:
  friend struct StoredSession;
  std::function<void(bool isReplaced)> hangUp_; // While a terminal has it.
};

struct StoredSession : BusySession {
  using TerminalShells = std::vector<std::shared_ptr<TerminalShell>>;
  // It differs once anything may have changed.
  using Version = std::pair<uint64_t, uint64_t>;

  StoredSession(std::string id, Sandbox made, std::chrono::nanoseconds jobLifetime)
      : BusySession(made, jobLifetime), id(std::move(id)), sandbox(std::move(made)), jobLifetime_(jobLifetime) {}

  // The shell of that name, whose terminal is hung up if it has one. With no name, any nameless one that is free. A new
  // one starts as a copy of the first shell. Throws StoreFull.
  std::shared_ptr<TerminalShell> attach(const std::string &name, const std::function<void(bool isReplaced)> &hangUp);
  void detach(const std::shared_ptr<TerminalShell> &shell);
  // With no terminal yet, and as a copy of that shell.
  std::shared_ptr<TerminalShell> addTerminalShell(const std::string &name, const Session &model);
  TerminalShells terminalShells() const;
  // Of every shell, the first one's first. Each keeps its shell alive.
  std::vector<JobBoard> jobBoards() const;

  bool isRunning() const;
  Version version() const;
  // Ends every call and job.
  void interrupt();
  // Ends every call and terminal, for good.
  void close();

  const std::string id; // Empty if it is not kept.
  // It tells the session from earlier ones of its id. Empty if that was lost in a restart.
  std::string incarnation;
  Sandbox sandbox;
  std::shared_ptr<const Sandbox> start; // A fork from before its first use, or null.
  const std::chrono::system_clock::time_point created = std::chrono::system_clock::now();
  std::atomic<std::chrono::steady_clock::time_point> lastUsed{std::chrono::steady_clock::now()};
  std::atomic<int> users{0};
  std::atomic<bool> isUnsaved{false}; // The last attempt to save it failed.
  std::once_flag startup;

private:
  // These need the lock.
  static bool isIdle(const std::shared_ptr<TerminalShell> &shell);
  void dropShell(const TerminalShell &shell);
  std::shared_ptr<TerminalShell> findShell(const std::string &name) const;
  void makeRoomForShell();

  const std::chrono::nanoseconds jobLifetime_;
  mutable std::mutex mutex_;
  std::condition_variable detached_;
  TerminalShells shells_; // The one that was attached last is last.
};

} // namespace vshvm::servers
