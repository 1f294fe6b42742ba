#include "embed/limits.h"

#include "text/strings.h"
#include "vm/fs/stat.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace vshvm {
namespace {

struct NamedLimit {
  Limit limit;
  std::string_view name;
  uint64_t Limits::*value; // Null if it is fixed.
  std::string_view unit;
};

constexpr NamedLimit kLimits[] = {
    {Limit::Time, "time", &Limits::time, "s"},
    {Limit::Memory, "memory", &Limits::memory, "bytes"},
    {Limit::Output, "output", &Limits::output, "bytes"},
    {Limit::Processes, "processes", &Limits::processes, "processes"},
    {Limit::Depth, "depth", &Limits::depth, "levels"},
    {Limit::Nesting, "nesting", nullptr, ""},
    {Limit::Stack, "nesting", nullptr, ""},
    {Limit::Deadlock, "deadlock", nullptr, ""},
};

const NamedLimit &entryFor(Limit limit) {
  return *std::find_if(std::begin(kLimits), std::end(kLimits),
                       [&](const NamedLimit &entry) { return entry.limit == limit; });
}

std::optional<uint64_t> parseAmount(std::string_view text, bool isTime) {
  const size_t suffix = isTime || text.empty() ? kNotFound : std::string_view("KMG").find(toUpper(text.back()));
  text.remove_suffix(suffix != kNotFound);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  number = isTime ? number * kSecond : std::ldexp(number, 10 * static_cast<int>(suffix + 1));
  if (error != std::errc{} || end != text.end() || !(number >= 0) || (!isTime && number != std::floor(number)))
    return std::nullopt;
  return number < 0x1p63 ? static_cast<uint64_t>(number) : Limits::kUnlimited;
}

} // namespace

void Limits::set(std::string_view name, std::string_view value) {
  std::string known;
  for (const NamedLimit &entry : kLimits) {
    if (entry.value && entry.name == name) {
      const std::optional<uint64_t> amount =
          value == "unlimited" ? kUnlimited : parseAmount(value, entry.limit == Limit::Time);
      if (!amount)
        throw SandboxError(
            "limit '" + std::string(name) + "' must be " +
            (entry.limit == Limit::Time ? "a number of seconds" : "a whole number, which may end in K, M or G,") +
            " or 'unlimited', not '" + std::string(value) + "'");
      this->*entry.value = *amount;
      return;
    }
    if (entry.value)
      known.append(known.empty() ? "" : ", ").append(entry.name);
  }
  throw SandboxError("unknown limit '" + std::string(name) + "'; the limits are " + known);
}

std::string_view limitName(Limit limit) { return entryFor(limit).name; }

std::string describeSpentLimit(Limit limit, const Limits &limits, std::string_view deadlockReport) {
  const NamedLimit &entry = entryFor(limit);
  if (limit == Limit::Deadlock)
    return "vshvm: deadlock: " + std::string(deadlockReport) + '\n';
  if (!entry.value)
    return "vshvm: nesting limit exceeded: source or recursion goes deeper than the stack allows\n";
  const std::string name(entry.name);
  if (limits.*entry.value == Limits::kUnlimited)
    return "vshvm: " + name + " limit exceeded: the host has no more to give\n";
  char digits[32];
  char *end = limit == Limit::Time
                  ? std::to_chars(digits, std::end(digits), static_cast<double>(limits.time) / kSecond).ptr
                  : std::to_chars(digits, std::end(digits), limits.*entry.value).ptr;
  return "vshvm: " + name + " limit of " + std::string(digits, end) + ' ' + std::string(entry.unit) +
         " exceeded; raise it with --limit " + name + "=VALUE or in \"limits\"\n";
}

// As `timeout` reports a time-out, and as a shell reports SIGKILL.
int statusForLimit(Limit limit) { return limit == Limit::Time ? 124 : 137; }

} // namespace vshvm
