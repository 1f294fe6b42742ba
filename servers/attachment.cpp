#include "servers/attachment.h"

#include <utility>

namespace vshvm::servers {

Attachment::Attachment(SessionStore &store, const Lease &lease, const std::string &name, TerminalOptions options,
                       std::function<void()> onHangUp)
    : onHangUp_(std::move(onHangUp)), runsOneCommand_(options.command) {
  StoredSession &session = *lease;
  if (runsOneCommand_)
    store.runStartup(session);
  // One command gets a name that no client can give, and so never takes the shell that another terminal has left.
  shell_ = session.attach(runsOneCommand_ ? ' ' + SessionStore::randomId() : name,
                          [this](bool isReplaced) { hangUp(isReplaced); });
  claim_ = {shell_.get(), [this, &session](TerminalShell *) { session.detach(shell_); }};
  store.attend(lease.shared()); // Jobs that were asleep for good may now hear from this shell.
  options.startup = store.takeStartup(session);
  options.startupName = store.options.startupName;
  // The rc file runs once, so the first shell gets what it has set up.
  options.onPrompt = [this, &session, hasRunStartup = !options.startup.empty()]() mutable {
    if (std::exchange(hasRunStartup, false))
      session.sandbox.copyShell(shell_->session);
  };
  const std::lock_guard lock(mutex_);
  terminal_.emplace(shell_->session, std::move(options));
  if (isHungUp_)
    terminal_->hangUp();
}

void Attachment::hangUp(bool isReplaced) {
  isReplaced_ = isReplaced;
  {
    const std::lock_guard lock(mutex_);
    isHungUp_ = true;
    if (terminal_)
      terminal_->hangUp();
  }
  onHangUp_();
}

std::optional<int> Attachment::run() {
  const auto claim = std::move(claim_);
  const std::optional<int> status = terminal_->run();
  shell_->hasExited = status || runsOneCommand_;
  return status;
}

} // namespace vshvm::servers
