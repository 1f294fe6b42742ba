// The keys of an SSH server. Each function throws ServerError, which names the file.
#pragma once

#include "servers/ssh/library.h"
#include "servers/ssh/server.h"

namespace vshvm::servers {

SshOwner<ssh_key> parseHostKey(const SshOptions::File &file);
std::vector<SshOwner<ssh_key>> parseAuthorisedKeys(const SshOptions::File &file);

} // namespace vshvm::servers
