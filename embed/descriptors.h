// A session's descriptors, in a form that a fork or a snapshot can take along. Those of pipes cannot be.
#pragma once

#include "embed/session_state.h"

namespace vshvm {

struct SavedDescriptor {
  enum class Kind : uint8_t { Stream, File, Copy };

  int number = 0;
  Kind kind = Kind::Stream;
  uint64_t target = 0; // Which standard stream, which file, or the earlier descriptor that it is a copy of.
  OpenFlags flags = 0;
  uint64_t offset = 0;
};
using Descriptors = std::vector<SavedDescriptor>;

// Both need a turn. The first gives nothing if there are just the standard streams.
std::optional<Descriptors> describeDescriptors(SessionState &session);
void reopenDescriptors(SessionState &session, const Descriptors &descriptors);

} // namespace vshvm
