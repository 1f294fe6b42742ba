// The format of `curl -w`.
#include "coreutils/network/http/curl.h"
#include "text/prefix.h"

namespace vshvm::http {
namespace {

String secondsText(Nanoseconds time) {
  const String micro = concat(kSecond / 1000 + time % kSecond / 1000);
  return concat(time / kSecond, '.', std::string_view(micro).substr(1));
}

Vector<std::pair<std::string_view, String>> variablesOf(const Request &request, const Response &response) {
  const String status = response.status ? concat(response.status) : "000";
  const double seconds = static_cast<double>(std::max<Nanoseconds>(response.time, 1000)) / static_cast<double>(kSecond);
  return {{"http_code", status},
          {"response_code", status},
          {"http_version", response.status ? response.version : "0"},
          {"content_type", String(response.header("content-type"))},
          {"errormsg", response.message},
          {"exitcode", concat(response.error)},
          {"method", request.method},
          {"num_redirects", concat(response.redirects)},
          {"redirect_url", response.location ? response.location->text() : ""},
          {"remote_ip", response.address},
          {"remote_port", concat(response.url.port)},
          {"size_download", concat(response.size)},
          {"size_header", concat(response.head.size())},
          {"size_upload", concat(request.body ? request.body->size() : 0)},
          {"speed_download", concat(static_cast<uint64_t>(static_cast<double>(response.size) / seconds))},
          {"time_connect", secondsText(response.timeToConnect)},
          {"time_namelookup", secondsText(response.timeToLookUp)},
          {"time_starttransfer", secondsText(response.timeToFirstByte)},
          {"time_total", secondsText(response.time)},
          {"url", request.url.text()},
          {"url_effective", response.url.text()}};
}

// Takes "OPENING name}" from the format.
std::optional<std::string_view> takeName(std::string_view &format, std::string_view opening) {
  const size_t close = format.starts_with(opening) ? format.find('}') : kNotFound;
  if (close == kNotFound)
    return std::nullopt;
  const std::string_view name = format.substr(opening.size(), close - opening.size());
  format.remove_prefix(close + 1);
  return name;
}

// Takes one escape, or the text up to the next.
std::string_view takeText(std::string_view &format) {
  constexpr std::pair<std::string_view, std::string_view> kEscapes[] = {
      {"\\n", "\n"}, {"\\r", "\r"}, {"\\t", "\t"}, {"%%", "%"}};
  for (const auto &[escape, meaning] : kEscapes)
    if (takePrefix(format, escape))
      return meaning;
  const std::string_view text = format.substr(0, format.find_first_of("%\\", 1));
  format.remove_prefix(text.size());
  return text;
}

} // namespace

void writeOut(Process &proc, std::string_view format, const Request &request, const Response &response) {
  const auto variables = variablesOf(request, response);
  bool isForErrors = false;
  const auto write = [&](std::string_view text) { isForErrors ? proc.printError(text) : proc.out().write(text); };
  while (!format.empty()) {
    proc.work(4 + format.size() / 256);
    if (const std::optional<std::string_view> header = takeName(format, "%header{")) {
      write(response.header(*header));
    } else if (const std::optional<std::string_view> name = takeName(format, "%{")) {
      const auto found =
          std::find_if(variables.begin(), variables.end(), [&](const auto &each) { return each.first == *name; });
      if (*name == "stdout" || *name == "stderr")
        isForErrors = *name == "stderr";
      else if (found != variables.end())
        write(found->second);
      else
        proc.warn("unknown --write-out variable: '", *name, '\'');
    } else {
      write(takeText(format));
    }
  }
  proc.out().flush();
}

} // namespace vshvm::http
