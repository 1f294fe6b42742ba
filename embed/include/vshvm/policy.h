// What a session may reach. A policy is added to those that already hold, so it can only narrow them.
#pragma once

#include <vshvm/files.h>

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace vshvm {

// It is enforced by the commands that use the network, such as the curl plugin. A request must be allowed by every
// network policy that holds, and with none nothing is allowed.
struct VSHVM_API NetworkPolicy {
  // A header that is added to the requests under a prefix. No script can read it.
  struct Credential {
    std::string urlPrefix, header, value;
  };

  std::vector<std::string> urlPrefixes; // As "https://example.com/api", or "*" for every public URL.
  std::vector<std::string> methods = {"GET", "HEAD"};
  // Private and loopback addresses that may be reached, and host names that may lead to one. An address, or
  // `localhost`, that a prefix spells out need not be repeated.
  std::vector<std::string> privateHosts;
  std::map<std::string, std::string> addresses; // Of host names that are not to be looked up.
  std::vector<Credential> credentials;
  uint64_t maxResponseBytes = uint64_t{64} << 20;

  // Throws SandboxError if it is not well formed. A session does this when it is given one.
  void check() const;
};

// Gets a program's or a builtin's name and arguments, and returns the reason if it is not to run.
using CommandHook = std::function<std::optional<std::string>(std::span<const std::string_view> words)>;

struct Policy {
  PathPolicy paths;
  std::optional<std::vector<std::string>> allowedCommands; // Only these programs. Builtins stay.
  std::vector<std::string> deniedCommands;                 // Programs and builtins.
  CommandHook beforeCommand;
  std::optional<NetworkPolicy> network;
};

} // namespace vshvm
