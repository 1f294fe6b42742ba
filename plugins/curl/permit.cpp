#include "plugins/curl/permit.h"

#include "plugins/curl/addresses.h"

#include <algorithm>

namespace vshvm::network {
namespace {

constexpr std::string_view kAnyPublicUrl = "*";

bool any(const char *const *texts, auto holds) {
  for (; *texts; ++texts)
    if (holds(*texts))
      return true;
  return false;
}

bool isUnder(const Url &url, const char *prefix) {
  const std::optional<Url> parsed = prefix == kAnyPublicUrl ? std::nullopt : Url::parse(prefix);
  return parsed && url.isUnder(*parsed);
}

std::optional<std::vector<std::string>> namedAddresses(const vshvm_network_policy &policy, const Url &url) {
  // A name in a prefix is not enough, since whoever owns it decides where it leads.
  const bool isLiteral = url.host == "localhost" || canonicalAddress(url.host);
  if ((isLiteral && any(policy.prefixes, [&](const char *prefix) { return isUnder(url, prefix); })) ||
      any(policy.private_hosts, [&](const char *host) { return lowerCased(host) == url.host; }))
    return std::nullopt;
  std::vector<std::string> addresses;
  for (const char *const *host = policy.private_hosts; *host; ++host)
    if (const std::optional<std::string> address = canonicalAddress(*host))
      addresses.push_back(*address);
  return addresses;
}

} // namespace

bool isNamed(const vshvm_network_policy *const *policies, const Url &origin, std::span<const std::string> addresses) {
  const auto hasOrigin = [&](const char *prefix) {
    const std::optional<Url> parsed = Url::parse(prefix);
    return parsed && parsed->host == origin.host && parsed->port == origin.port;
  };
  const auto isWildcard = [](const char *prefix) { return prefix == kAnyPublicUrl; };
  const auto isThisHost = [&](const char *host) {
    return lowerCased(host) == origin.host ||
           std::find(addresses.begin(), addresses.end(), canonicalAddress(host)) != addresses.end();
  };
  for (; *policies; ++policies) {
    const vshvm_network_policy &policy = **policies;
    if (any(policy.prefixes, hasOrigin) || (any(policy.prefixes, isWildcard) && any(policy.private_hosts, isThisHost)))
      return true;
  }
  return false;
}

Permit::Permit(const vshvm_network_policy *const *policies, const std::string &method, const Url &url) {
  if (!*policies)
    refusal = "this sandbox has no network access";
  for (; *policies && refusal.empty(); ++policies) {
    const vshvm_network_policy &policy = **policies;
    if (!any(policy.prefixes, [&](const char *prefix) { return prefix == kAnyPublicUrl || isUnder(url, prefix); }))
      refusal = "the sandbox's network policy does not allow " + url.text() +
                "; its host can allow it with --allow-url, or in the policy's urls";
    else if (!any(policy.methods, [&](const char *allowed) { return allowed == method; }))
      refusal = "the sandbox's network policy does not allow the method " + method;
    for (const vshvm_credential *credential = policy.credentials; credential->prefix; ++credential)
      if (isUnder(url, credential->prefix))
        credentials.push_back(std::string(credential->header) + ": " + credential->value);
    for (const vshvm_pair *pinned = policy.addresses; pinned->name && !address; ++pinned)
      if (lowerCased(pinned->name) == url.host)
        address = pinned->value;
    maxResponse = std::min(maxResponse, policy.max_response);
    namedAddresses_.push_back(namedAddresses(policy, url));
  }
}

bool Permit::allowsAddress(const std::string &candidate) const {
  return isPublicAddress(candidate) ||
         std::all_of(namedAddresses_.begin(), namedAddresses_.end(), [&](const auto &named) {
           return !named || std::find(named->begin(), named->end(), candidate) != named->end();
         });
}

} // namespace vshvm::network
