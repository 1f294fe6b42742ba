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

bool StoredSession::isIdle(const std::shared_ptr<TerminalShell> &shell) {
  return !shell->hangUp_ && !shell->jobs.hasProcesses();
}

void StoredSession::dropShell(const TerminalShell &shell) {
  changes += shell.changes; // Or version() could come back to a value that it has had.
  std::erase_if(shells_, [&](const auto &each) { return each.get() == &shell; });
}

// A closed tab never says that it will not be back, so the shell that has been left for longest gives way.
void StoredSession::makeRoomForShell() {
  for (const std::shared_ptr<TerminalShell> &shell : TerminalShells(shells_))
    if (shell->hasExited && isIdle(shell))
      dropShell(*shell);
  if (shells_.size() < kMostTerminals)
    return;
  const auto oldest = std::ranges::find_if(shells_, isIdle);
  if (oldest == shells_.end())
    throw StoreFull("the session has " + std::to_string(kMostTerminals) + " terminals, each open or with jobs");
  dropShell(**oldest);
}

std::shared_ptr<TerminalShell> StoredSession::addTerminalShell(const std::string &name, const Session &model) {
  auto shell = std::make_shared<TerminalShell>(name, sandbox.session({.cwd = "/"}), jobLifetime_);
  shell->session.copyShell(model);
  shell->hasCompany = hasCompany = true;
  TerminalShells before; // So that those that are dropped are destroyed without the lock.
  const std::lock_guard lock(mutex_);
  before = shells_;
  makeRoomForShell();
  return shells_.emplace_back(shell);
}

std::shared_ptr<TerminalShell> StoredSession::attach(const std::string &name,
                                                     const std::function<void(bool isReplaced)> &hangUp) {
  std::unique_lock lock(mutex_);
  std::shared_ptr<TerminalShell> shell;
  // Both branches give up the lock, and another terminal may then come first.
  while (!(shell = findShell(name)) || shell->hangUp_) {
    if (shell) {
      shell->hangUp_(/*isReplaced=*/true);
      detached_.wait(lock);
    } else {
      lock.unlock();
      addTerminalShell(name, sandbox); // It waits for a request that is running.
      lock.lock();
    }
  }
  std::erase(shells_, shell);
  shells_.push_back(shell);
  shell->hangUp_ = hangUp;
  ++shell->terminals;
  if (isGone)
    hangUp(/*isReplaced=*/false);
  return shell;
}

void StoredSession::detach(const std::shared_ptr<TerminalShell> &shell) {
  const std::lock_guard lock(mutex_);
  shell->hangUp_ = nullptr;
  --shell->terminals;
  ++changes;
  if (shell->hasExited && isIdle(shell)) // Its memory, open files and locks go with it.
    dropShell(*shell);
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
