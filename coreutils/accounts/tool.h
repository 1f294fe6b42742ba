// What useradd and its kin share: statuses, and the checks of their arguments. A check that fails ends the command.
#pragma once

#include "coreutils/common/arguments.h"
#include "coreutils/common/short_help.h"
#include "vm/kernel/accounts.h"

namespace vshvm {

inline constexpr std::string_view kShadowVersion = "(shadow) 4.13";
inline constexpr int kBadUsage = 2, kBadArgument = 3, kIdInUse = 4, kNoSuchAccount = 6, kAccountBusy = 8,
                     kNameInUse = 9, kCannotUpdateGroups = 10, kHomeFailure = 12;

bool isValidAccountName(std::string_view name);
// Whether it can stand between colons.
bool isValidField(std::string_view text);
void checkUserName(Process &proc, std::string_view name, bool allowsBadNames);
// "invalid WHAT 'text'"
void checkField(Process &proc, std::optional<std::string_view> text, std::string_view what);
// It also warns if there is no such program.
void checkShell(Process &proc, std::optional<std::string_view> shell);
// `kind` is user or group.
std::optional<AccountId> checkId(Process &proc, std::optional<std::string_view> text, std::string_view kind);
// These two give a field of /etc/shadow, which is empty for never.
std::optional<String> checkDays(Process &proc, std::optional<std::string_view> text);
std::optional<String> checkDate(Process &proc, std::optional<std::string_view> text);

std::optional<GroupEntry> findGroupByNameOrId(Accounts &accounts, std::string_view text);
GroupEntry checkGroup(Process &proc, Accounts &accounts, std::string_view text);
// The names of the groups in a list between commas.
Vector<std::string_view> checkGroups(Process &proc, Accounts &accounts, std::string_view list);
// Whether a process runs as the user, which it reports.
bool reportIfBusy(Process &proc, const UserEntry &user);

} // namespace vshvm
