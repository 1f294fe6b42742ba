#include "coreutils/network/http/url.h"

#include "text/prefix.h"
#include "vm/kernel/addresses.h"

#include <algorithm>

namespace vshvm::http {
namespace {

constexpr size_t kLongestUrl = 8'000'000; // As curl has it.

bool isUnreserved(char c) { return isAlnum(c) || contains("-._~", c); }
bool isControlOrSpace(char c) { return static_cast<unsigned char>(c) <= ' ' || c == 127; }
bool isAscii(char c) { return static_cast<unsigned char>(c) < 128; }
uint16_t usualPortOf(std::string_view scheme) { return scheme == "https" ? 443 : 80; }

String encoded(std::string_view text, bool (*isKept)(char), std::string_view digits = "0123456789abcdef") {
  String result;
  for (const char c : text) {
    if (isKept(c))
      result += c;
    else
      result.append({'%', digits[static_cast<unsigned char>(c) >> 4], digits[c & 15]});
  }
  return result;
}

// Of the scheme that it starts with, or 0.
size_t schemeLength(std::string_view text) {
  size_t size = 0;
  while (size < text.size() &&
         (isAlpha(text[size]) || (size > 0 && (isDigit(text[size]) || contains("+-.", text[size])))))
    ++size;
  return text.substr(size).starts_with(":/") ? size : 0;
}

String withoutDotSegments(std::string_view path) {
  String result;
  while (takePrefix(path, '/')) {
    const std::string_view segment = path.substr(0, path.find('/'));
    path.remove_prefix(segment.size());
    if (segment == ".." && !result.empty())
      result.resize(result.rfind('/'));
    if (segment != "." && segment != "..")
      append(result, '/', segment);
    else if (path.empty())
      result += '/';
  }
  return result.empty() ? "/" : result;
}

bool readAuthority(std::string_view text, Url &url) {
  const size_t at = text.find('@');
  if (at != kNotFound) {
    const std::string_view user = text.substr(0, at);
    url.userAndPassword = concat(percentDecoded(user), contains(user, ':') ? "" : ":");
    text.remove_prefix(at + 1);
  }
  const bool isBracketed = text.starts_with('[');
  const std::string_view host = text.substr(0, isBracketed ? text.find(']') + 1 : text.find(':'));
  text.remove_prefix(host.size());
  url.port = usualPortOf(url.scheme);
  if (!text.empty() && text != ":") {
    if (!takePrefix(text, ':') || !isAllDigits(text) || !parsePort(text))
      return false;
    url.port = *parsePort(text);
  }
  url.host = lowerCased(host);
  const std::optional<IpAddress> address = IpAddress::parse(url.bareHost());
  if (isBracketed)
    return address && address->isV6();
  if (address)
    url.host = address->text();
  if (url.scheme == "file")
    return host.empty() || url.host == "localhost" || url.host == "127.0.0.1";
  return !host.empty() && std::all_of(host.begin(), host.end(), [](char c) { return isUnreserved(c) || !isAscii(c); });
}

} // namespace

std::optional<Url> Url::parse(std::string_view text) {
  chargeWork(text.size() / 4);
  if (text.size() > kLongestUrl || std::any_of(text.begin(), text.end(), isControlOrSpace))
    return std::nullopt;
  Url url;
  url.scheme = "http";
  if (const size_t size = schemeLength(text)) {
    url.scheme = lowerCased(text.substr(0, size));
    text.remove_prefix(size + 1);
    if (!takePrefix(text, "//") && url.scheme != "file") // file:/path has no host.
      text.remove_prefix(1);
  }
  text = text.substr(0, text.find('#'));
  const std::string_view authority = text.substr(0, text.find_first_of("/?"));
  if (!readAuthority(authority, url))
    return std::nullopt;
  text.remove_prefix(authority.size());
  const size_t mark = text.find('?');
  url.path = encoded(withoutDotSegments(text.substr(0, mark)), isAscii);
  if (mark != kNotFound)
    url.query = text.substr(mark + 1);
  return url;
}

std::optional<Url> Url::resolve(std::string_view given) const {
  const String reference = encoded(given.substr(0, given.find('#')), [](char c) { return c != ' ' && isAscii(c); });
  if (schemeLength(reference))
    return parse(reference);
  if (reference.starts_with("//"))
    return parse(concat(scheme, ':', reference));
  String start = concat(scheme, "://", authority());
  if (reference.empty())
    start += target();
  else if (reference.starts_with('?'))
    start += path;
  else if (!reference.starts_with('/'))
    start.append(path, 0, path.rfind('/') + 1);
  std::optional<Url> url = parse(start + reference);
  if (url)
    url->userAndPassword = userAndPassword;
  return url;
}

String Url::authority() const { return port == usualPortOf(scheme) ? host : concat(host, ':', port); }

std::string_view Url::bareHost() const {
  return host.starts_with('[') ? std::string_view(host).substr(1, host.size() - 2) : std::string_view(host);
}

String lowerCased(std::string_view text) {
  String result(text);
  std::transform(result.begin(), result.end(), result.begin(), toLower);
  return result;
}

String percentDecoded(std::string_view text) {
  String result;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '%' && i + 2 < text.size() && hexValue(text[i + 1]) >= 0 && hexValue(text[i + 2]) >= 0) {
      result += static_cast<char>(16 * hexValue(text[i + 1]) + hexValue(text[i + 2]));
      i += 2;
    } else {
      result += text[i];
    }
  }
  return result;
}

String percentEncoded(std::string_view text) { return encoded(text, isUnreserved, "0123456789ABCDEF"); }

} // namespace vshvm::http
