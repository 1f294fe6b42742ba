#include "text/strings.h"

#include <vshvm/policy.h>

#include <algorithm>

namespace vshvm {
namespace {

bool isOneLine(std::string_view text) {
  return std::none_of(text.begin(), text.end(), [](unsigned char c) { return (c < ' ' && c != '\t') || c == 127; });
}

bool isWord(std::string_view text) {
  return !text.empty() && isOneLine(text) && text.find_first_of(" \t:;") == kNotFound;
}

void checkPrefix(std::string_view prefix) {
  const size_t host = prefix.starts_with("https://") ? 8 : prefix.starts_with("http://") ? 7 : 0;
  const std::string_view authority = prefix.substr(host, prefix.find_first_of("/?", host) - host);
  if (!host || authority.empty() || contains(authority, '@') || prefix.find_first_of("* #") != kNotFound ||
      !isOneLine(prefix))
    throw SandboxError("'" + std::string(prefix) +
                       "' is not a URL prefix: write it as https://example.com/path, with no wildcard");
}

} // namespace

void NetworkPolicy::check() const {
  for (const std::string &prefix : urlPrefixes)
    if (prefix != "*")
      checkPrefix(prefix);
  for (const std::string &method : methods)
    if (method.empty() || !std::all_of(method.begin(), method.end(), isUpper))
      throw SandboxError("'" + method + "' is not a method: write it in capitals, as POST");
  for (const Credential &credential : credentials) {
    checkPrefix(credential.urlPrefix);
    if (!isWord(credential.header) || credential.value.empty() || !isOneLine(credential.value))
      throw SandboxError("the credential for " + credential.urlPrefix +
                         " needs a header's name, and a value of one line");
  }
}

} // namespace vshvm
