#include "servers/stored_session.h"

#include <algorithm>

namespace vshvm::servers {
namespace {

constexpr size_t kMostTerminals = 64;

} // namespace

std::shared_ptr<TerminalShell> StoredSession::findShell(const std::string &name) const {
  const auto found = std::find_if(shells_.rbegin(), shells_.rend(), [&](const std::shared_ptr<TerminalShell> &shell) {
    return shell->name == name && !shell->hasExited && (!name.empty() || !shell->hangUp_);
  });
  return found == shells_.rend() ? nullptr : *found;
}

// A closed tab never says that it will not be back, so the shell that has been left for longest gives way.
void StoredSession::makeRoomForShell() {
  const auto isIdle = [](const std::shared_ptr<TerminalShell> &shell) {
    return !shell->hangUp_ && !shell->jobs.hasProcesses();
  };
  TerminalShells dropped; // They are destroyed without the lock.
  const std::lock_guard lock(mutex_);
  dropped = shells_;
  std::erase_if(shells_, [&](const auto &shell) { return shell->hasExited && isIdle(shell); });
  if (shells_.size() >= kMostTerminals) {
    const auto oldest = std::ranges::find_if(shells_, isIdle);
    if (oldest == shells_.end())
      throw StoreFull("the session has " + std::to_string(kMostTerminals) + " terminals, each open or with jobs");
    shells_.erase(oldest);
  }
}

std::shared_ptr<TerminalShell> StoredSession::addTerminalShell(const std::string &name, const Session &model) {
  makeRoomForShell();
  auto shell = std::make_shared<TerminalShell>(name, sandbox.session({.cwd = "/"}), jobLifetime_);
  shell->session.copyShell(model);
  shell->hasCompany = hasCompany = true;
  const std::lock_guard lock(mutex_);
  return shells_.emplace_back(std::move(shell));
}

std::shared_ptr<TerminalShell> StoredSession::attach(const std::string &name,
                                                     const std::function<void(bool isReplaced)> &hangUp) {
  const std::lock_guard alone(attaching_);
  std::unique_lock lock(mutex_);
  std::shared_ptr<TerminalShell> shell = findShell(name);
  if (shell && shell->hangUp_) {
    shell->hangUp_(/*isReplaced=*/true);
    detached_.wait(lock, [&] { return !shell->hangUp_; });
  }
  if (!shell || shell->hasExited) {
    lock.unlock();
    shell = addTerminalShell(name, sandbox);
    lock.lock();
  }
  std::erase(shells_, shell);
  shells_.push_back(shell);
  shell->hangUp_ = hangUp;
  ++shell->terminals;
  if (isGone)
    hangUp(/*isReplaced=*/false);
  return shell;
}

void StoredSession::detach(TerminalShell &shell) {
  const std::lock_guard lock(mutex_);
  shell.hangUp_ = nullptr;
  --shell.terminals;
  ++changes;
  detached_.notify_all();
}

StoredSession::TerminalShells StoredSession::terminalShells() const {
  const std::lock_guard lock(mutex_);
  return shells_;
}

std::vector<JobBoard> StoredSession::jobBoards() const {
  std::vector<JobBoard> boards{jobs};
  for (const std::shared_ptr<TerminalShell> &shell : terminalShells())
    boards.push_back(shell->jobs);
  return boards;
}

bool StoredSession::isRunning() const {
  return users > 0 || hasJobs ||
         std::ranges::any_of(terminalShells(), [](const auto &shell) { return shell->hasJobs.load(); });
}

// A call that is still running has counted no change yet, so its work stands in.
StoredSession::Version StoredSession::version() const {
  const bool isInUse = users > 0;
  Version sum{changes, isInUse ? sandbox.workDone() : 0};
  for (const std::shared_ptr<TerminalShell> &shell : terminalShells()) {
    sum.first += shell->changes;
    sum.second += isInUse ? shell->session.workDone() : 0;
  }
  return sum;
}

void StoredSession::interrupt() {
  for (const JobBoard &board : jobBoards())
    board.killAll();
  for (const std::shared_ptr<TerminalShell> &shell : terminalShells())
    shell->session.cancel();
  sandbox.cancel();
}

void StoredSession::close() {
  const std::lock_guard lock(mutex_);
  isGone = true;
  sandbox.cancel();
  for (const std::shared_ptr<TerminalShell> &shell : shells_) {
    shell->isGone = true;
    if (shell->hangUp_)
      shell->hangUp_(/*isReplaced=*/false);
    shell->session.cancel();
  }
}

} // namespace vshvm::servers
