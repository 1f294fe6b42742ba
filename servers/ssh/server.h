// Serves a store's sessions over SSH. The user's name is the session's id.
#pragma once

#include "servers/session_store.h"

namespace vshvm::servers {

// With neither a password nor authorised keys, only the server's own user may log in, on loopback.
struct SshOptions {
  struct File {
    std::string name, text;
  };

  std::string address = "127.0.0.1:2222";
  std::string password;
  File hostKey;
  std::optional<File> authorisedKeys; // As OpenSSH has them, without options.
  size_t maxConnections = 2048;
};

// A new private key, as its file would hold it. Throws ServerError.
std::string makeHostKey();

class SshServer {
public:
  // Throws ServerError.
  SshServer(SessionStore &store, SshOptions options);
  ~SshServer();

  Listener &listener() { return listener_; }

private:
  struct Shared;
  class Client;

  const std::unique_ptr<Shared> shared_;
  Listener listener_;
};

} // namespace vshvm::servers
