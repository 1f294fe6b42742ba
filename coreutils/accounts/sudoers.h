#pragma once

#include "vm/kernel/accounts.h"

namespace vshvm {

// Whether /etc/sudoers and /etc/sudoers.d have rules, and none plainly lets the caller run everything.
bool mayBeRestrictedBySudoers(Process &proc, Accounts &accounts, std::string_view caller);

} // namespace vshvm
