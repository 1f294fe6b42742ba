#include "servers/access.h"

#include "text/strings.h"

#include <algorithm>
#include <arpa/inet.h>
#include <array>
#include <nettle/memops.h>
#include <nettle/sha2.h>

namespace vshvm::servers {
namespace {

std::array<uint8_t, SHA256_DIGEST_SIZE> digestOf(std::string_view text) {
  std::array<uint8_t, SHA256_DIGEST_SIZE> digest{};
  sha256_ctx context{};
  sha256_init(&context);
  sha256_update(&context, text.size(), reinterpret_cast<const uint8_t *>(text.data()));
  sha256_digest(&context, digest.size(), digest.data());
  return digest;
}

std::string lowered(std::string_view text) {
  std::string result(text);
  std::transform(result.begin(), result.end(), result.begin(), toLower);
  return result;
}

bool isListed(const std::vector<std::string> &list, std::string_view text) {
  return std::any_of(list.begin(), list.end(), [&](const std::string &each) { return lowered(each) == text; });
}

std::string withoutPort(const std::string &host) {
  const size_t colon = host.rfind(':');
  return colon != std::string::npos && isAllDigits(host.substr(colon + 1)) ? host.substr(0, colon) : host;
}

bool isLoopbackName(const std::string &name) {
  in_addr address{};
  return name == "localhost" || name == "[::1]" ||
         (inet_pton(AF_INET, name.c_str(), &address) == 1 && name.starts_with("127."));
}

std::string keyOf(const Request &request) {
  if (const auto value = request.header("Authorization"); value && lowered(value->substr(0, 7)) == "bearer ")
    return std::string(trim(value->substr(7)));
  if (const auto value = request.header("X-API-Key"))
    return std::string(*value);
  const std::string_view protocols = request.header("Sec-WebSocket-Protocol").value_or("");
  std::string key;
  if (const size_t start = protocols.find(kKeyProtocol); start != kNotFound)
    for (size_t i = start + kKeyProtocol.size(); i + 1 < protocols.size() && hexValue(protocols[i]) >= 0; i += 2)
      key += static_cast<char>(hexValue(protocols[i]) * 16 + hexValue(protocols[i + 1]));
  return key;
}

} // namespace

bool isSameSecret(std::string_view given, std::string_view secret) {
  return memeql_sec(digestOf(given).data(), digestOf(secret).data(), SHA256_DIGEST_SIZE);
}

void checkOptions(const HttpOptions &options, const Listener &listener) {
  if (!listener.isLoopback() && options.apiKey.empty())
    throw ServerError("refusing to serve on " + options.address +
                      ", which is not a loopback address, without --api-key or VSHVM_API_KEY");
  for (const std::string &origin : options.corsOrigins) {
    const size_t scheme = origin.find("://");
    if (origin == "*" && options.apiKey.empty())
      throw ServerError("--cors-origin '*' would let every web site run scripts here, so it needs --api-key");
    if (origin != "*" && (scheme == kNotFound || origin.find('/', scheme + 3) != kNotFound))
      throw ServerError("expected an origin such as https://example.com, with no path, not '" + origin + "'");
  }
}

void checkSite(const HttpOptions &options, const Listener &listener, Exchange &exchange) {
  // A site can point a name of its own at loopback, and is then the same origin as this server.
  const std::string host = lowered(exchange.request.header("Host").value_or("localhost")), name = withoutPort(host);
  if (listener.isLoopback() && !isLoopbackName(name) && !isListed(options.allowedHosts, name))
    throw Refusal(403, "the Host header does not name this server; for a proxy's name, use --allow-host");
  const std::optional<std::string_view> given = exchange.request.header("Origin");
  if (!given)
    return;
  const std::string origin = lowered(*given);
  if (isListed(options.corsOrigins, origin) || isListed(options.corsOrigins, "*")) {
    exchange.replyHeaders.insert(exchange.replyHeaders.end(), {{"Access-Control-Allow-Origin", std::string(*given)},
                                                               {"Access-Control-Expose-Headers", "*"},
                                                               {"Vary", "Origin"}});
  } else if (origin != "http://" + host && origin != "https://" + host) {
    throw Refusal(403, "requests from that Origin are not allowed; see --cors-origin");
  }
}

void checkClient(const HttpOptions &options, Exchange &exchange) {
  const Request &request = exchange.request;
  const std::vector<std::string> &open = options.publicPaths;
  if (request.method == "GET" && std::count(open.begin(), open.end(), request.path))
    return;
  if (options.apiKey.empty()) {
    if (!exchange.connection.isFromOwnUser())
      throw Refusal(403, "this server has no key, so it admits only a client that the kernel shows to be its own "
                         "user's; for others, start it with --api-key");
    return;
  }
  if (!isSameSecret(keyOf(request), options.apiKey))
    throw Refusal(401, "the API key is missing or wrong; send it as 'Authorization: Bearer KEY'",
                  {{"WWW-Authenticate", "Bearer"}});
}

} // namespace vshvm::servers
