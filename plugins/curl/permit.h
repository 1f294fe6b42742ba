// What a session's network policies say of one request.
#pragma once

#include "plugins/curl/url.h"

#include <vshvm/vshvm.h>

#include <span>
#include <vector>

namespace vshvm::network {

// Whether a policy means the host's own by this origin, which in the sandbox leads to these loopback addresses.
bool isNamed(const vshvm_network_policy *const *policies, const Url &origin, std::span<const std::string> addresses);

class Permit {
public:
  Permit(const vshvm_network_policy *const *policies, const std::string &method, const Url &url);

  // Asked of the very address that is about to be connected to, so no second look-up can differ.
  bool allowsAddress(const std::string &address) const;

  std::string refusal;                  // Empty if it may be made.
  std::vector<std::string> credentials; // Whole header lines.
  std::optional<std::string> address;   // In place of looking the host up.
  uint64_t maxResponse = UINT64_MAX;

private:
  // For each policy, the private addresses that it names. Null where it names the host.
  std::vector<std::optional<std::vector<std::string>>> namedAddresses_;
};

} // namespace vshvm::network
