#pragma once

#include "plugins/curl/transfer.h"

namespace vshvm::network {

extern const plugin::CommandSpec kCurl, kWget;

// The parts of a request that curl's options decide, for one URL. Throws Exit.
class CurlRequests {
public:
  explicit CurlRequests(const plugin::Context &context);
  Request requestFor(Url url) const;

private:
  std::string contentOf(const std::string &path) const;
  void addData(const std::string &data, std::string_view separator = "&");
  void addEncodedData(const std::string &argument);
  void addFormPart(const std::string &argument, bool isLiteral);
  void addHeaders(const std::string &argument);
  void addDefaultHeader(const std::string &name, const std::string &value);
  void apply(std::string_view name, const std::string &value);

  const plugin::Context &context_;
  Request common_;
  std::optional<std::string> query_, uploadName_;
};

// Fills in the format of `curl -w`, and writes it.
void writeOut(const plugin::Context &context, std::string_view format, const Request &request,
              const Response &response);

} // namespace vshvm::network
