#include "servers/api/metrics.h"

#include <algorithm>
#include <charconv>

namespace vshvm::servers {
namespace {

std::string decimal(double value) {
  char digits[64];
  return {digits, std::to_chars(digits, std::end(digits), value, std::chars_format::fixed).ptr};
}

class Report {
public:
  Report &family(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    text.append("# HELP ").append(name).append(" ").append(help).append("\n");
    text.append("# TYPE ").append(name).append(" ").append(type).append("\n");
    return *this;
  }
  void sample(double value, const std::string &suffix = "") {
    text.append(name_).append(suffix).append(" ").append(decimal(value)).append("\n");
  }

  std::string text;

private:
  std::string_view name_;
};

} // namespace

void Metrics::count(const ExecResult &result) {
  const double seconds = std::chrono::duration<double>(result.usage.time).count();
  const std::lock_guard lock(mutex_);
  ++buckets_[std::lower_bound(kBounds, std::end(kBounds), seconds) - kBounds];
  seconds_ += seconds;
  if (!result.limit.empty())
    ++limitsHit_[result.limit];
}

std::string Metrics::report(const SessionStore &store, const HttpServer &server) const {
  Report report;
  report.family("vshvm_uptime_seconds", "gauge", "Time since the server started.").sample(uptime().count());
  report.family("vshvm_sessions", "gauge", "Sessions that are kept.").sample(store.size());
  report.family("vshvm_http_connections", "gauge", "Open connections.").sample(server.listener.connectionCount());
  report.family("process_resident_memory_bytes", "gauge", "Memory in use.").sample(store.residentBytes());
  report.family("vshvm_http_requests_total", "counter", "Requests that were answered, by the class of their status.");
  for (int hundreds = 1; hundreds <= 5; ++hundreds)
    report.sample(server.answerCount(hundreds), "{class=\"" + std::to_string(hundreds) + "xx\"}");

  const std::lock_guard lock(mutex_);
  report.family("vshvm_limits_hit_total", "counter", "Scripts of POST /run that a limit ended.");
  for (const auto &[name, count] : limitsHit_)
    report.sample(count, "{limit=\"" + std::string(name) + "\"}");
  report.family("vshvm_run_seconds", "histogram", "Time that the scripts of POST /run took.");
  uint64_t total = 0;
  for (size_t i = 0; i < std::size(buckets_); ++i)
    report.sample(total += buckets_[i],
                  "_bucket{le=\"" + (i < std::size(kBounds) ? decimal(kBounds[i]) : "+Inf") + "\"}");
  report.sample(seconds_, "_sum");
  report.sample(total, "_count");
  return std::move(report.text);
}

} // namespace vshvm::servers
