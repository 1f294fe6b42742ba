#include "cli/server_options.h"

#include "cli/host.h"
#include "embed/options/limit_advice.h"

#include <algorithm>
#include <csignal>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

namespace vshvm::cli {

using namespace std::chrono_literals;

ServerSetup::ServerSetup(OptionParser &parser) : sandboxes(parser) {
  using Text = std::string_view;
  if (const char *key = std::getenv("VSHVM_API_KEY"))
    http.apiKey = key;
  parser.add(0, "addr", "HOST:PORT", "listen there; any address but loopback needs a key", &http.address);
  parser.add(0, "api-key", "KEY", "require KEY of every client; the default is $VSHVM_API_KEY", [&](Text text) {
    if (text.empty())
      parser.fail("--api-key cannot be empty");
    http.apiKey = text;
    std::fill_n(const_cast<char *>(text.data()), text.size(), '*'); // It is in the arguments that `ps` shows.
  });
  parser.add(0, "cors-origin", "ORIGIN", "let the pages of ORIGIN use the server", &http.corsOrigins);
  parser.add(0, "allow-host", "NAME", "on loopback, answer to NAME too, as behind a proxy", &http.allowedHosts);
  parser.add(0, "max-request", "BYTES", "refuse larger requests (64M)", &http.maxRequestBytes);
  parser.add(0, "max-connections", "N", "refuse more connections (2048)", &http.maxConnections);
  parser.add(0, "timeout", "TIME", "the time limit of each script, call or typed command (30s)", &timeout_);
  parser.add(0, "session-ttl", "TIME", "destroy a session that has not been used for so long (30m)", &stored.ttl);
  parser.add(0, "max-sessions", "N", "refuse more sessions (100000)", &stored.maxSessions);
  parser.add(0, "max-memory", "BYTES", "the most that the whole server may use (half of the machine's)",
             &stored.maxMemory);
}

void ServerSetup::finish() {
  sandboxes.finish();
  nameTimeOption("--timeout");
  if (timeout_)
    sandboxes.options.limits.time = *timeout_;
  sandboxes.makeSandbox(); // A mistake in the options shows now, and not in every request.
  stored.mounts = sandboxes.options.mounts;
  stored.makeSandbox = [this] { return sandboxes.makeSandbox(); };
  stored.restoreSandbox = [this](std::string_view snapshot, std::span<const MountChanges> changes) {
    return sandboxes.resumeSandbox(snapshot, changes);
  };
}

StopSignals::StopSignals() : descriptor_(signalDescriptor({SIGTERM, SIGINT})) {}

bool StopSignals::wait(std::chrono::milliseconds time) const {
  pollfd request{descriptor_, POLLIN, 0};
  while (poll(&request, 1, static_cast<int>(time.count())) < 0) {
  }
  signalfd_siginfo signal{};
  return request.revents && read(descriptor_, &signal, sizeof signal) > 0;
}

void StopSignals::drain(const std::vector<servers::Listener *> &listeners, std::chrono::nanoseconds grace,
                        const std::function<void()> &cancel) const {
  const servers::SteadyClock::time_point start = servers::SteadyClock::now();
  const auto haveEnded = [&] {
    return std::count_if(listeners.begin(), listeners.end(), [](auto *each) { return !each->drain({}); }) == 0;
  };
  while (!haveEnded() && servers::SteadyClock::now() - start - 1s < grace && !wait(10ms)) {
  }
  cancel();
  for (servers::Listener *listener : listeners) {
    listener->drain(servers::SteadyClock::now() + 1s); // For the answers of what was cancelled.
    listener->stop();
  }
}

} // namespace vshvm::cli
