// In place of the rest of this folder, for a build without libssh's headers.
#include "servers/ssh/server.h"

namespace vshvm::servers {
namespace {

[[noreturn]] std::string refuse() { throw ServerError("--ssh needs libssh, and this build was made without it"); }

} // namespace

struct SshServer::Shared {};

std::string makeHostKey() { refuse(); }

// NOLINTNEXTLINE(performance-unnecessary-value-param): the real one keeps its options.
SshServer::SshServer(SessionStore &, SshOptions) : listener_(refuse()) {}
SshServer::~SshServer() = default;

} // namespace vshvm::servers
