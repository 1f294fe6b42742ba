// The format of `curl -w`.
#include "coreutils/common/json_string.h"
#include "coreutils/network/http/curl.h"
#include "text/prefix.h"

#include <algorithm>

namespace vshvm::http {
namespace {

String secondsText(Nanoseconds time) {
  const String micro = concat(kSecond / 1000 + time % kSecond / 1000);
  return concat(time / kSecond, '.', std::string_view(micro).substr(1));
}

struct WriteOutVariable {
  enum class Kind : uint8_t { Number, Status, Text, TextOrNull };

  std::string_view name;
  Kind kind;
  String value;

  String plainText() const { return kind == Kind::Status && value == "0" ? "000" : value; }
};

// In the order of %{json}.
Vector<WriteOutVariable> variablesOf(const CurlOutcome &outcome) {
  using Kind = WriteOutVariable::Kind;
  const Request &request = outcome.request;
  const Response &response = outcome.response;
  const bool isConnected = !response.address.empty();
  const uint64_t uploaded = request.body && isConnected ? request.body->size() : 0;
  const auto speedOf = [&](uint64_t bytes) {
    const auto time = static_cast<double>(std::max<Nanoseconds>(response.time, 1000));
    return concat(static_cast<uint64_t>(static_cast<double>(bytes) * static_cast<double>(kSecond) / time));
  };
  String scheme = isConnected || !response.head.empty() ? response.url.scheme : "";
  std::transform(scheme.begin(), scheme.end(), scheme.begin(), toUpper);
  const Nanoseconds timeToSecure = response.url.scheme == "https" ? response.timeToConnect : 0;
  return {{"certs", Kind::Text, ""},
          {"content_type", Kind::TextOrNull, String(response.header("content-type"))},
          {"errormsg", Kind::TextOrNull, response.message},
          {"exitcode", Kind::Number, concat(response.error)},
          {"filename_effective", Kind::TextOrNull, String(outcome.path == "-" ? "" : outcome.path)},
          {"ftp_entry_path", Kind::TextOrNull, ""},
          {"http_code", Kind::Status, concat(response.status)},
          {"http_connect", Kind::Status, "0"},
          {"http_version", Kind::Text, response.status ? response.version : "0"},
          {"local_ip", Kind::Text, response.localAddress},
          {"local_port", Kind::Number, concat(response.localPort)},
          {"method", Kind::Text, response.method},
          {"num_certs", Kind::Number, "0"},
          {"num_connects", Kind::Number, concat(response.redirects + (isConnected ? 1 : 0))},
          {"num_headers", Kind::Number, concat(response.headers().size())},
          {"num_redirects", Kind::Number, concat(response.redirects)},
          {"proxy_ssl_verify_result", Kind::Number, "0"},
          {"redirect_url", Kind::TextOrNull, response.location ? response.location->text() : ""},
          {"referer", Kind::TextOrNull, String(request.headers.valueOf("Referer"))},
          {"remote_ip", Kind::Text, response.address},
          {"remote_port", Kind::Number, concat(isConnected ? response.url.port : 0)},
          {"response_code", Kind::Status, concat(response.status)},
          {"scheme", Kind::TextOrNull, scheme},
          {"size_download", Kind::Number, concat(response.size)},
          {"size_header", Kind::Number, concat(response.head.size())},
          {"size_request", Kind::Number, concat(isConnected ? response.sentHeadSize + uploaded : 0)},
          {"size_upload", Kind::Number, concat(uploaded)},
          {"speed_download", Kind::Number, speedOf(response.size)},
          {"speed_upload", Kind::Number, speedOf(uploaded)},
          {"ssl_verify_result", Kind::Number, response.error == kBadCertificate ? "1" : "0"},
          {"time_appconnect", Kind::Number, secondsText(timeToSecure)},
          {"time_connect", Kind::Number, secondsText(response.timeToConnect)},
          {"time_namelookup", Kind::Number, secondsText(response.timeToLookUp)},
          {"time_pretransfer", Kind::Number, secondsText(response.timeToConnect)},
          {"time_redirect", Kind::Number, secondsText(response.timeOfRedirects)},
          {"time_starttransfer", Kind::Number, secondsText(response.timeToFirstByte)},
          {"time_total", Kind::Number, secondsText(response.time)},
          {"url", Kind::Text, String(outcome.address)},
          {"url_effective", Kind::Text, response.url.text()},
          {"urlnum", Kind::Number, concat(outcome.index)},
          {"curl_version", Kind::Text, "libcurl/7.88.1"}};
}

String asJson(std::span<const WriteOutVariable> variables) {
  using Kind = WriteOutVariable::Kind;
  String json;
  for (const WriteOutVariable &variable : variables) {
    chargeWork(4 + variable.value.size() / 8);
    append(json, json.empty() ? "{\"" : ",\"", variable.name, "\":");
    if (variable.kind == Kind::Number || variable.kind == Kind::Status)
      json += variable.value;
    else if (variable.kind == Kind::TextOrNull && variable.value.empty())
      json += "null";
    else
      appendJsonString(json, variable.value);
  }
  return json + '}';
}

// Each name comes once, with a list of its values.
String headersAsJson(const Response &response) {
  Vector<std::pair<String, String>> lists;
  for (const Parameter &header : response.headers()) {
    chargeWork(4 + lists.size());
    const String name = lowerCased(header.name);
    auto list = std::find_if(lists.begin(), lists.end(), [&](const auto &each) { return each.first == name; });
    if (list == lists.end())
      list = lists.insert(list, {name, ""});
    else
      list->second += ',';
    appendJsonString(list->second, header.value);
  }
  String json = "{";
  for (const auto &[name, values] : lists)
    append(json, json.size() > 1 ? ",\n\"" : "\"", name, "\":[", values, ']');
  return json + "\n}";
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

void writeOut(Process &proc, std::string_view format, const CurlOutcome &outcome) {
  const Response &response = outcome.response;
  const Vector<WriteOutVariable> variables = variablesOf(outcome);
  bool isForErrors = false;
  const auto write = [&](std::string_view text) { isForErrors ? proc.printError(text) : proc.out().write(text); };
  while (!format.empty()) {
    proc.work(4 + format.size() / 256);
    if (const std::optional<std::string_view> header = takeName(format, "%header{")) {
      write(response.header(*header));
    } else if (const std::optional<std::string_view> name = takeName(format, "%{")) {
      const auto found =
          std::find_if(variables.begin(), variables.end(), [&](const auto &each) { return each.name == *name; });
      if (*name == "stdout" || *name == "stderr")
        isForErrors = *name == "stderr";
      else if (*name == "onerror")
        format = response.error ? format : "";
      else if (*name == "json")
        write(asJson(variables));
      else if (*name == "header_json")
        write(headersAsJson(response));
      else if (found != variables.end())
        write(found->plainText());
      else
        proc.warn("unknown --write-out variable: '", *name, '\'');
    } else {
      write(takeText(format));
    }
  }
  proc.out().flush();
}

} // namespace vshvm::http
