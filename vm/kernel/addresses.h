// Internet addresses and their names. There is no DNS: names come from the sandbox's /etc/hosts.
#pragma once

#include "text/strings.h"

#include <array>

namespace vshvm {

class Process;

enum class AddressFamily : uint8_t { Inet, Inet6, Unix };

struct IpAddress {
  static IpAddress any(AddressFamily family) { return {family}; }
  static IpAddress loopback(AddressFamily family);
  // In any form that getaddrinfo takes for a number, such as 127.1 or ::1.
  static std::optional<IpAddress> parse(std::string_view text);

  bool operator==(const IpAddress &) const = default;
  bool isV6() const { return family == AddressFamily::Inet6; }
  bool isAny() const { return *this == any(family); }
  // Whether it leads to the sandbox itself.
  bool isLocal() const { return isAny() || (isV6() ? *this == loopback(family) : bytes[0] == 127); }
  String text() const;

  AddressFamily family = AddressFamily::Inet;
  std::array<uint8_t, 16> bytes{}; // IPv4 uses the first four.
};

// Of a name or a number, with IPv4 first. `localhost` and the sandbox's own name are known even without /etc/hosts.
Vector<IpAddress> lookUpHost(Process &proc, std::string_view name);
// Why that found none, in the C library's words.
std::string_view lookUpFailure(std::string_view name);
// Its first name, or else its text.
String hostNameOf(Process &proc, const IpAddress &address);

// From a number or the name of a well-known service.
std::optional<uint16_t> parsePort(std::string_view text);
// Empty unless it is well known.
std::string_view serviceNameOf(uint16_t port);

} // namespace vshvm
