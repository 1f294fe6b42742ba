#pragma once

#include <optional>
#include <string>

namespace vshvm::network {

// An IPv4 address or an IPv6 one, with or without brackets, as inet_ntop writes it. Empty for anything else.
std::optional<std::string> canonicalAddress(const std::string &text);
// Whether it is one of the internet at large: not loopback, private, link-local, multicast or otherwise special.
bool isPublicAddress(const std::string &text);

} // namespace vshvm::network
