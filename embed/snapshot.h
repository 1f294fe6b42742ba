// docs/snapshots.md describes the format.
#pragma once

#include "embed/session_state.h"

namespace vshvm {

PartialSnapshot saveSnapshot(SessionState &session, std::span<const std::string> partialMounts);
// Into a new sandbox. Throws SandboxError.
void loadSnapshot(SessionState &session, std::string_view snapshot);

} // namespace vshvm
