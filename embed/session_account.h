// Which account a session runs as. These need a turn, and read the account files as the host.
#pragma once

#include "embed/session_state.h"

namespace vshvm {

// As Session::changeUser takes it. Throws SandboxError.
void enterAccount(SessionState &session, Files files, std::string_view account);
// For a session that has just been made.
void inheritAccount(SessionState &session, Files files, const Credentials &credentials);

} // namespace vshvm
