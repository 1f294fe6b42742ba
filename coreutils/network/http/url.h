// URLs, as curl reads them. No policy rests on this: the curl plugin reads each one again, and checks what it sends.
#pragma once

#include "text/strings.h"

namespace vshvm::http {

struct Url {
  // Empty if it is malformed. Without a scheme it is http.
  static std::optional<Url> parse(std::string_view text);
  // Where a Location header leads from here.
  std::optional<Url> resolve(std::string_view reference) const;

  bool isHttp() const { return scheme == "http" || scheme == "https"; }
  // Without the user and the fragment.
  String text() const { return concat(scheme, "://", authority(), target()); }
  String target() const { return query ? concat(path, '?', *query) : path; }
  String authority() const;
  // Without the brackets of an IPv6 address.
  std::string_view bareHost() const;
  std::string_view fileName() const { return std::string_view(path).substr(path.rfind('/') + 1); }
  bool hasOriginOf(const Url &other) const {
    return scheme == other.scheme && host == other.host && port == other.port;
  }

  String scheme, host, path;
  uint16_t port = 0;
  std::optional<String> query, userAndPassword;
};

// Everything but letters, digits and -._~ becomes %XX.
String percentEncoded(std::string_view text);
String percentDecoded(std::string_view text);
// Of ASCII letters only, as for the name of a host.
String lowerCased(std::string_view text);

} // namespace vshvm::http
