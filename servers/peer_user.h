#pragma once

#include <optional>
#include <sys/types.h>

namespace vshvm::servers {

// The account that has the other end of a TCP connection open. Empty if that end is not on this machine, has been
// closed, or the kernel will not say.
std::optional<uid_t> peerUser(int socket);

} // namespace vshvm::servers
