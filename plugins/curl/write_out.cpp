#include "plugins/curl/commands.h"

#include <map>

namespace vshvm::network {
namespace {

std::map<std::string, std::string, std::less<>> variablesOf(const Request &request, const Response &response) {
  const std::string status = response.status ? std::to_string(response.status) : "000";
  return {{"http_code", status},
          {"response_code", status},
          {"http_version", response.status ? response.version : "0"},
          {"content_type", response.contentType},
          {"errormsg", response.message},
          {"exitcode", std::to_string(response.error)},
          {"method", request.method},
          {"num_redirects", std::to_string(response.redirects)},
          {"redirect_url", response.location ? response.location->text() : ""},
          {"remote_ip", response.address},
          {"remote_port", response.url.port},
          {"size_download", std::to_string(response.size)},
          {"size_header", std::to_string(response.head.size())},
          {"size_upload", std::to_string(request.body ? request.body->size() : 0)},
          {"speed_download",
           std::to_string(response.seconds > 0
                              ? static_cast<uint64_t>(static_cast<double>(response.size) / response.seconds)
                              : 0)},
          {"time_connect", std::to_string(response.secondsToConnect)},
          {"time_namelookup", std::to_string(response.secondsToLookUp)},
          {"time_starttransfer", std::to_string(response.secondsToFirstByte)},
          {"time_total", std::to_string(response.seconds)},
          {"url", request.url.text()},
          {"url_effective", response.url.text()}};
}

} // namespace

void writeOut(const plugin::Context &context, std::string_view format, const Request &request,
              const Response &response) {
  const auto variables = variablesOf(request, response);
  for (int stream = 1; !format.empty();) {
    const size_t open = format.starts_with("%{")         ? 2
                        : format.starts_with("%header{") ? 8
                                                         : 0,
                 close = open ? format.find('}') : 0;
    if (open && close != std::string_view::npos) {
      const std::string_view name = format.substr(open, close - open);
      format.remove_prefix(close + 1);
      if (open > 2)
        context.write(response.header(name), stream);
      else if (name == "stdout" || name == "stderr")
        stream = name == "stdout" ? 1 : 2;
      else if (const auto found = variables.find(name); found != variables.end())
        context.write(found->second, stream);
      else
        context.writeError("curl: unknown --write-out variable: '" + std::string(name) + "'\n");
      continue;
    }
    const std::string_view pair = format.substr(0, 2);
    const char *escaped = pair == "\\n"   ? "\n"
                          : pair == "\\r" ? "\r"
                          : pair == "\\t" ? "\t"
                          : pair == "%%"  ? "%"
                                          : nullptr;
    const std::string_view plain = format.substr(0, format.find_first_of("%\\", 1));
    context.write(escaped ? escaped : plain, stream);
    format.remove_prefix(escaped ? 2 : plain.size());
  }
}

} // namespace vshvm::network
