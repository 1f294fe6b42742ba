#include "plugins/curl/url.h"

#include <curl/curl.h>

#include <algorithm>
#include <charconv>
#include <memory>

namespace vshvm::network {
namespace {

using Handle = std::unique_ptr<CURLU, decltype(&curl_url_cleanup)>;

bool isUnreserved(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '-' || c == '.' ||
         c == '_' || c == '~';
}

std::optional<std::string> partOf(const Handle &url, CURLUPart part, unsigned flags = 0) {
  char *text = nullptr;
  if (curl_url_get(url.get(), part, &text, flags) != CURLUE_OK)
    return std::nullopt;
  return std::unique_ptr<char, decltype(&curl_free)>(text, curl_free).get();
}

std::string decoded(std::string_view text, bool (*isWanted)(char)) {
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const char *digits = text.data() + i + 1;
    const bool isEscape = text[i] == '%' && i + 2 < text.size() &&
                          std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2 &&
                          isWanted(static_cast<char>(byte));
    result += isEscape ? static_cast<char>(byte) : text[i];
    i += isEscape ? 2 : 0;
  }
  return result;
}

// Servers differ in what they take for `..`: some decode twice, read \ as /, or drop what follows a semicolon.
bool mayClimb(std::string path) {
  constexpr int kMostDecodings = 4;
  for (int round = 0; round < kMostDecodings; ++round)
    path = decoded(path, [](char) { return true; });
  std::replace(path.begin(), path.end(), '\\', '/');
  for (size_t at = 0; (at = path.find("/..", at)) != std::string::npos; ++at)
    if (at + 3 == path.size() || !isUnreserved(path[at + 3]))
      return true;
  return false;
}

std::optional<Url> parseOnce(const std::string &text) {
  const Handle handle(curl_url(), curl_url_cleanup);
  if (!handle || curl_url_set(handle.get(), CURLUPART_URL, text.c_str(), CURLU_NON_SUPPORT_SCHEME) != CURLUE_OK ||
      partOf(handle, CURLUPART_ZONEID))
    return std::nullopt;
  return Url{lowerCased(partOf(handle, CURLUPART_SCHEME).value_or("")),
             lowerCased(partOf(handle, CURLUPART_HOST).value_or("")),
             partOf(handle, CURLUPART_PORT, CURLU_DEFAULT_PORT).value_or(""),
             partOf(handle, CURLUPART_PATH).value_or("/"), partOf(handle, CURLUPART_QUERY)};
}

} // namespace

std::optional<Url> Url::parse(const std::string &text) {
  std::optional<Url> url = parseOnce(text);
  if (!url || (url->scheme != "http" && url->scheme != "https"))
    return url;
  // Read again, so that a `..` that was written as %2e%2e is resolved too.
  url->path = decoded(url->path, isUnreserved);
  return parseOnce(url->text());
}

std::string Url::authority() const { return port == (scheme == "https" ? "443" : "80") ? host : host + ':' + port; }

std::string Url::text() const { return scheme + "://" + authority() + target(); }

bool Url::isUnder(const Url &prefix) const {
  if (!hasOriginOf(prefix) || !path.starts_with(prefix.path))
    return false;
  if (prefix.query)
    return path == prefix.path && query == prefix.query;
  const bool endsSegment =
      prefix.path.ends_with('/') || path.size() == prefix.path.size() || path[prefix.path.size()] == '/';
  return prefix.path == "/" || (endsSegment && !mayClimb(path));
}

std::string lowerCased(std::string_view text) {
  std::string result(text);
  for (char &c : result)
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c + 'a' - 'A') : c;
  return result;
}

} // namespace vshvm::network
