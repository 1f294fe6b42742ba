// Who may use a server.
#pragma once

#include "servers/http.h"

namespace vshvm::servers {

// The subprotocol by which a browser's WebSocket, which cannot set headers, gives the key in hexadecimal.
inline constexpr std::string_view kKeyProtocol = "key.";

// In a time that tells nothing of the secret.
bool isSameSecret(std::string_view given, std::string_view secret);

// Throws ServerError if the options would let strangers in.
void checkOptions(const HttpOptions &options, const Listener &listener);
// Throws Refusal if another site may have sent it. Adds what lets an allowed site read the answer.
void checkSite(const HttpOptions &options, const Listener &listener, Exchange &exchange);
// Throws Refusal unless the client has the key or, where there is none, runs as the server's own user.
void checkClient(const HttpOptions &options, Exchange &exchange);

} // namespace vshvm::servers
