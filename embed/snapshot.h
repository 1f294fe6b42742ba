// docs/snapshots.md describes the format.
#pragma once

#include "embed/session_state.h"

namespace vshvm {

std::string saveSnapshot(SessionState &session);
// Into a new sandbox. Throws SandboxError.
void loadSnapshot(SessionState &session, std::string_view snapshot);

} // namespace vshvm
