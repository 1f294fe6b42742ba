// What the commands that run or wait for another share.
#pragma once

#include "coreutils/common/arguments.h"

namespace vshvm {

// The status of such a command's own failure, which no command that it runs is likely to have.
inline constexpr int kLaunchFailure = 125;

inline int statusOfFailedExec(Error error) { return error.is(ENOENT) ? 127 : 126; }
// "failed to run command ‘NAME’: reason", and the status for it.
int failedToRun(Process &proc, std::string_view name, Error error);
// Becomes the command.
int execOrFail(Process &proc, Args argv);
// A number that may have a fraction, then s, m, h or d.
std::optional<Nanoseconds> parseDuration(std::string_view text);

} // namespace vshvm
