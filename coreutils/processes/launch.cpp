#include "coreutils/processes/launch.h"

#include "text/format/floats.h"

#include <charconv>
#include <cmath>

namespace vshvm {

int failedToRun(Process &proc, std::string_view name, Error error) {
  proc.warn("failed to run command ", quoted(proc, name), ": ", error.message());
  return statusOfFailedExec(error);
}

int execOrFail(Process &proc, Args argv) {
  const Result<int> status = proc.exec(argv);
  return status ? *status : failedToRun(proc, argv[0], status.error());
}

std::optional<Nanoseconds> parseDuration(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n"), text.size()));
  text.remove_prefix(text.starts_with('+'));
  const bool isHex = text.starts_with("0x");
  double count = 0;
  const auto [end, error] =
      floatFromChars(text.substr(isHex ? 2 : 0), count, isHex ? std::chars_format::hex : std::chars_format::general);
  const std::string_view unit = textBetween(end, text.end());
  const int seconds = unit.empty() || unit == "s" ? 1 : unit == "m" ? 60 : unit == "h" ? 3600 : unit == "d" ? 86400 : 0;
  if (error == std::errc::invalid_argument || !seconds || !(count >= 0))
    return std::nullopt;
  count *= static_cast<double>(seconds * kSecond);
  return count < 0x1p62 ? std::llround(count) : kForever;
}

} // namespace vshvm
