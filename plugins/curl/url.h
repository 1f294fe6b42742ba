// A URL in the one form in which it is both checked and requested.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace vshvm::network {

struct Url {
  // Empty if it is malformed.
  static std::optional<Url> parse(const std::string &text);

  // Without the user and the fragment.
  std::string text() const;
  std::string target() const { return query ? path + '?' + *query : path; }
  std::string authority() const;
  bool hasOriginOf(const Url &other) const {
    return scheme == other.scheme && host == other.host && port == other.port;
  }
  // A prefix's path ends at the end of a segment: /api covers /api/x, and not /apis.
  bool isUnder(const Url &prefix) const;

  std::string scheme, host, port, path;
  std::optional<std::string> query;
};

std::string lowerCased(std::string_view text);

} // namespace vshvm::network
