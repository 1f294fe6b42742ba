// What a server has done, in Prometheus's text format.
#pragma once

#include "servers/http.h"
#include "servers/session_store.h"

namespace vshvm::servers {

class Metrics {
public:
  void count(const ExecResult &result);
  std::chrono::seconds uptime() const { return std::chrono::floor<std::chrono::seconds>(SteadyClock::now() - start_); }
  std::string report(const SessionStore &store, const HttpServer &server) const;

private:
  static constexpr double kBounds[] = {0.0001, 0.001, 0.01, 0.1, 1, 10}; // In seconds.

  const SteadyClock::time_point start_ = SteadyClock::now();
  mutable std::mutex mutex_;
  uint64_t buckets_[std::size(kBounds) + 1] = {};
  double seconds_ = 0;
  std::map<std::string_view, uint64_t> limitsHit_;
};

} // namespace vshvm::servers
