// What `serve` and `mcp` have in common: their options, and how they stop.
#pragma once

#include "cli/sandbox_setup.h"
#include "servers/http.h"
#include "servers/session_store.h"

namespace vshvm::cli {

class ServerSetup {
public:
  // Adds the options of HTTP, of the store and of its sandboxes. The key starts as $VSHVM_API_KEY.
  explicit ServerSetup(OptionParser &parser);

  // As SandboxSetup::finish. Afterwards `stored` can make sandboxes.
  void finish();

  servers::HttpOptions http;
  servers::StoreOptions stored;
  SandboxSetup sandboxes;

private:
  std::optional<std::chrono::nanoseconds> timeout_;
};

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
