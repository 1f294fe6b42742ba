// What sudo, su and runuser share.
#pragma once

#include "vm/kernel/accounts.h"
#include "vm/kernel/process.h"

namespace vshvm {

// Root is there even if /etc/passwd has lost it, so that the file can be mended.
std::optional<UserEntry> findUserOrRoot(Accounts &accounts, std::string_view name);
inline std::string_view shellOf(const UserEntry &user) { return user.shell.empty() ? "/bin/sh" : user.shell; }

// A program with its arguments, of which the first need not be its name.
struct Launch {
  String path;
  Vector<String> words;
  std::string_view failure;              // What the message says, before the path, if it cannot be run.
  std::optional<int> failureStatus = {}; // By default 126 or 127.
};

void startProgram(Process &proc, Process &child, Launch launch);
// Passes on the signals that it gets meanwhile, so that a caller who may not signal the child can still end it.
ExitStatus waitAndRelay(Process &proc, Process &child);

} // namespace vshvm
