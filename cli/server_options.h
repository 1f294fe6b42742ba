// What `serve` and `mcp` have in common: their options, and how they stop.
#pragma once

#include "cli/options.h"
#include "servers/http.h"
#include "servers/session_store.h"

namespace vshvm::cli {

// Adds --addr, --api-key, --cors-origin, --allow-host, --max-request and --max-connections. The key starts as
// $VSHVM_API_KEY.
void addHttpOptions(OptionParser &parser, servers::HttpOptions &options);
// Adds --session-ttl, --max-sessions and --max-memory.
void addStoreOptions(OptionParser &parser, servers::StoreOptions &options);
// A server takes no operands. False after --help.
bool parseServerArguments(OptionParser &parser, Arguments arguments);

// As "30s", "1h30m", "250ms", plain seconds or "unlimited". It fails through the parser.
std::chrono::nanoseconds parseDuration(const OptionParser &parser, std::string_view option, std::string_view text);

// SIGTERM and SIGINT. It must be made before any thread is started.
class StopSignals {
public:
  StopSignals();

  // True if one came within that time.
  bool wait(std::chrono::milliseconds time = std::chrono::milliseconds(-1)) const;
  // Lets the requests in hand finish, for up to `grace` or until another signal. Then calls `cancel`, which must end
  // whatever the handlers are doing, and waits for them.
  void drain(const std::vector<servers::Listener *> &listeners, std::chrono::nanoseconds grace,
             const std::function<void()> &cancel) const;

private:
  int descriptor_;
};

} // namespace vshvm::cli
