// Cookies, kept and chosen as curl does it.
#pragma once

#include "coreutils/network/http/url.h"

namespace vshvm::http {

struct Cookie {
  String name, value, path;
  String domain = {}; // Empty for one that any site gets.
  bool coversSubdomains = false, isSecure = false, isHttpOnly = false;
  int64_t expiry = 0; // 0 if it has none.

  bool hasExpired(int64_t now) const { return expiry != 0 && expiry < now; }
};

// Times are seconds since the epoch.
class CookieJar {
public:
  // From a file in Netscape's format, or one of Set-Cookie headers.
  void load(std::string_view text, int64_t now);
  String save(int64_t now) const;

  // The value of a Set-Cookie header. It is dropped if it is for another site.
  void receive(const Url &sender, std::string_view header, int64_t now);
  // The value of a Cookie header, or nothing.
  String headerFor(const Url &url, int64_t now) const;

private:
  void add(Cookie cookie);

  Vector<Cookie> cookies_; // Oldest first.
};

} // namespace vshvm::http
