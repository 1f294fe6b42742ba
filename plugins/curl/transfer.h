// One HTTP request under a session's network policy. libcurl is given only URLs and bytes: never a file's name, and
// never the choice of whether to follow a redirect.
#pragma once

#include "plugins/common/context.h"
#include "plugins/curl/url.h"

namespace vshvm::network {

struct Request {
  Url url;
  std::string method;
  std::vector<std::string> headers; // As curl takes them: "Name:" removes one, and "Name;" sends it empty.
  std::optional<std::string> body;
  bool wantsBody, decompresses, verifies, usesHttp10;
  long timeout, connectTimeout; // Milliseconds, or 0 for none.
};

// Writes the response as plugin.cpp says, and gives curl's status.
int transfer(const plugin::Context &context, const Request &request);

} // namespace vshvm::network
