#include "cli/server_options.h"

#include "cli/host.h"

#include <algorithm>
#include <charconv>
#include <csignal>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

namespace vshvm::cli {

using namespace std::chrono_literals;

void addHttpOptions(OptionParser &parser, servers::HttpOptions &options) {
  using Text = std::string_view;
  if (const char *key = std::getenv("VSHVM_API_KEY"))
    options.apiKey = key;
  parser.add(0, "addr", "HOST:PORT", "listen there; any address but loopback needs a key",
             [&](Text text) { options.address = text; });
  parser.add(0, "api-key", "KEY", "require KEY of every client; the default is $VSHVM_API_KEY", [&](Text text) {
    if (text.empty())
      parser.fail("--api-key cannot be empty");
    options.apiKey = text;
    std::fill_n(const_cast<char *>(text.data()), text.size(), '*'); // It is in the arguments that `ps` shows.
  });
  parser.add(0, "cors-origin", "ORIGIN", "let the pages of ORIGIN use the server",
             [&](Text text) { options.corsOrigins.emplace_back(text); });
  parser.add(0, "allow-host", "NAME", "on loopback, answer to NAME too, as behind a proxy",
             [&](Text text) { options.allowedHosts.emplace_back(text); });
  parser.add(0, "max-request", "BYTES", "refuse larger requests (64M)",
             [&](Text text) { options.maxRequestBytes = parser.amount("--max-request", text); });
  parser.add(0, "max-connections", "N", "refuse more connections (2048)",
             [&](Text text) { options.maxConnections = parser.amount("--max-connections", text); });
}

void addStoreOptions(OptionParser &parser, servers::StoreOptions &options) {
  using Text = std::string_view;
  parser.add(0, "session-ttl", "TIME", "destroy a session that has not been used for so long (30m)",
             [&](Text text) { options.ttl = parseDuration(parser, "--session-ttl", text); });
  parser.add(0, "max-sessions", "N", "refuse more sessions (100000)",
             [&](Text text) { options.maxSessions = parser.amount("--max-sessions", text); });
  parser.add(0, "max-memory", "BYTES", "the most that the whole server may use (half of the machine's)",
             [&](Text text) { options.maxMemory = parser.amount("--max-memory", text); });
}

std::chrono::nanoseconds parseDuration(const OptionParser &parser, std::string_view option, std::string_view text) {
  constexpr std::pair<std::string_view, double> kUnits[] = {{"ms", 1e-3}, {"s", 1},     {"m", 60},
                                                            {"h", 3600},  {"d", 86400}, {"", 1}};
  if (text == "unlimited")
    return Limits::kUnlimitedTime;
  double seconds = 0;
  for (std::string_view rest = text; !rest.empty() && seconds >= 0;) {
    double number = -1;
    rest.remove_prefix(std::from_chars(rest.begin(), rest.end(), number, std::chars_format::fixed).ptr - rest.begin());
    const auto *unit = std::find_if(kUnits, std::end(kUnits), [&](auto &each) { return rest.starts_with(each.first); });
    rest.remove_prefix(unit->first.size());
    seconds = number >= 0 ? seconds + number * unit->second : -1;
  }
  if (!(seconds > 0 && seconds < 1e9))
    parser.fail(std::string(option) + " needs a time such as 30s, 5m or 1h30m, or 'unlimited', not '" +
                std::string(text) + "'");
  return std::chrono::round<std::chrono::nanoseconds>(std::chrono::duration<double>(seconds));
}

bool parseServerArguments(OptionParser &parser, Arguments arguments) {
  const std::optional<Arguments> operands = parser.parse(arguments);
  if (operands && !operands->empty())
    parser.fail("unexpected operand '" + std::string(operands->front()) + "'");
  return operands.has_value();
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
