// HTTP requests under a session's network policy. libcurl is given only URLs and bytes: never a file's name, and never
// the choice of whether to follow a redirect.
#pragma once

#include "plugins/common/context.h"
#include "plugins/curl/url.h"

#include <functional>

namespace vshvm::network {

struct FormPart {
  std::string name, content;
  std::optional<std::string> fileName, type;
};

struct Request {
  Url url;
  std::string method = "GET";
  bool keepsMethod = false; // Even where a redirect would turn it into GET.
  bool wantsBody = true;
  std::vector<std::string> headers; // As curl takes them: "Name:" removes one, and "Name;" sends it empty.
  std::optional<std::string> body, userAndPassword;
  std::vector<FormPart> form;
  bool decompresses = false, verifies = true;
  double timeout = 0, connectTimeout = 0; // Seconds, or 0 for none.
  std::optional<long> mostRedirects;      // They are not followed without it.
};

struct Response {
  int error = 0; // As curl numbers them.
  std::string message;
  Url url;
  long status = 0, redirects = 0;
  std::string reason, version, contentType, address;
  std::string head; // As it was received.
  std::optional<Url> location;
  uint64_t size = 0;
  double seconds = 0, secondsToLookUp = 0, secondsToConnect = 0, secondsToFirstByte = 0;

  // Empty if it has none of that name.
  std::string header(std::string_view name) const;
};

struct Receiver {
  std::function<void(const Request &)> onRequest;
  // For each response, redirects too. Returns false to do without its body.
  std::function<bool(const Response &, bool isLast)> onHead;
  std::function<void(std::string_view)> onBody;
};

Response transfer(const plugin::Context &context, Request request, const Receiver &receiver);

// A number that an option was given. Throws Exit with status 2.
double numberOption(const plugin::Context &context, const char *command, const char *name, double fallback);

} // namespace vshvm::network
