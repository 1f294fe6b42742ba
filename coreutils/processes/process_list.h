// What the commands that list or choose processes share.
#pragma once

#include "vm/kernel/accounts.h"
#include "vm/kernel/command.h"
#include "vm/kernel/process_facts.h"

namespace vshvm {

inline constexpr std::string_view kProcpsVersion = "from procps-ng 4.0.2", kPsmiscVersion = "(PSmisc) 23.6";

// The items of a list, between commas or blanks.
Vector<std::string_view> itemsOf(std::string_view list);
// Whether one of them is this number.
bool listHas(std::string_view list, int64_t number);
// The first item that names no user, if any.
std::optional<std::string_view> findUnknownUser(Accounts &accounts, std::string_view list);
bool listHasUser(Accounts &accounts, std::string_view list, AccountId user);
Vector<const ProcessFacts *> childrenOf(std::span<const ProcessFacts> all, Pid parent);
// Takes a first argument such as -9 or -TERM as --signal=9.
Vector<String> spellOutSignal(Process &proc, Args arguments);
// The same wherever it stands, for a command that takes no negative numbers.
Vector<String> spellOutSignalAnywhere(Process &proc, Args arguments);

} // namespace vshvm
