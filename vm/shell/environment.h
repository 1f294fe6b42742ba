// Taking an environment in.
#pragma once

#include "vm/fs/credentials.h"
#include "vm/shell/state.h"

namespace vshvm {

inline constexpr std::string_view kUserPath = "/usr/local/bin:/usr/bin:/bin";

// A fresh shell's variables already describe that one.
bool isDefaultAccount(const Credentials &credentials);
// Sets UID, EUID and GROUPS from its process.
void importCredentials(Shell &shell);
// For a fresh shell.
void importEnvironment(Shell &shell, const Environment &imported);
// It may also stand for a function or for options.
void importVariable(Shell &shell, std::string_view name, std::string_view value);

} // namespace vshvm
