// Asking for passwords and checking them, with the words of PAM.
#pragma once

#include "coreutils/accounts/account_table.h"
#include "vm/kernel/accounts.h"

namespace vshvm {

// Reads one line of standard input and no more, so the rest is there for another command. Empty at the end.
std::optional<String> readAnswer(Process &proc);
// The same after a prompt, without showing what is typed.
std::optional<String> askSecret(Process &proc, std::string_view prompt);

// The user's line of /etc/shadow, whoever asks.
std::optional<AccountRow> findShadow(Process &proc, std::string_view user);
// Whether the files of accounts are root's own, so that what they say may give the caller more than it has.
bool areAccountsTrusted(Process &proc);
// Asks for the user's password, unless the account has none.
bool authenticate(Process &proc, const UserEntry &user, std::string_view prompt);

} // namespace vshvm
