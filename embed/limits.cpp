#include "embed/limits.h"

#include "embed/options/limit_advice.h"
#include "text/format/floats.h"
#include "text/strings.h"
#include "vm/fs/stat.h"

#include <vshvm/error.h>

#include <charconv>
#include <cmath>

namespace vshvm {
namespace {

struct NamedLimit {
  std::string_view name;
  uint64_t Limits::*value; // Null for time, and for what has no value.
  std::string_view unit;
};

// In the order of `Limit`.
constexpr NamedLimit kLimits[] = {
    {"time", nullptr, "s"},
    {"work", &Limits::work, "units"},
    {"memory", &Limits::memory, "bytes"},
    {"file_bytes", &Limits::fileBytes, "bytes"},
    {"file_count", &Limits::fileCount, "files"},
    {"output", &Limits::output, "bytes"},
    {"processes", &Limits::processes, "processes"},
    {"descriptors", &Limits::descriptors, "open files"},
    {"depth", &Limits::depth, "levels"},
    {"substitution_depth", &Limits::substitutionDepth, "levels"},
    {"commands", &Limits::commands, "commands"},
    {"loop_iterations", &Limits::loopIterations, "passes"},
    {"string_length", &Limits::stringLength, "bytes"},
    {"glob_results", &Limits::globResults, "paths"},
    {"brace_results", &Limits::braceResults, "words"},
    {"heredoc_size", &Limits::heredocSize, "bytes"},
    {"script_size", &Limits::scriptSize, "bytes"},
    {"nesting", &Limits::nesting, "levels"},
    {"sleep", &Limits::sleep, "s"},
    {"nesting", nullptr, ""},
    {"deadlock", nullptr, ""},
    {"cancelled", nullptr, ""},
    {"internal_error", nullptr, ""},
};
static_assert(std::size(kLimits) == static_cast<size_t>(Limit::InternalError) + 1);
constexpr std::span<const NamedLimit> kSettable(kLimits, LimitTable::kSize);

const NamedLimit &entryFor(Limit limit) { return kLimits[static_cast<size_t>(limit)]; }

std::optional<uint64_t> parseAmount(std::string_view text, bool isTime) {
  if (text == "unlimited")
    return Limits::kUnlimited;
  const size_t suffix = isTime || text.empty() ? kNotFound : std::string_view("KMG").find(toUpper(text.back()));
  text.remove_suffix(suffix != kNotFound);
  double number = 0;
  const auto [end, error] = floatFromChars(text, number);
  number = isTime ? std::round(number * kSecond) : std::ldexp(number, 10 * static_cast<int>(suffix + 1));
  if (error != std::errc{} || end != text.end() || !(number >= 0) || number != std::floor(number))
    return std::nullopt;
  return number < 0x1p63 ? static_cast<uint64_t>(number) : Limits::kUnlimited;
}

void store(Limits &limits, const NamedLimit &entry, uint64_t amount) {
  if (entry.value)
    limits.*entry.value = amount;
  else
    limits.time = amount == Limits::kUnlimited ? Limits::kUnlimitedTime : std::chrono::nanoseconds(amount);
}

} // namespace

Limits Limits::none() {
  Limits limits;
  for (const NamedLimit &entry : kSettable)
    store(limits, entry, kUnlimited);
  return limits;
}

std::vector<std::string_view> Limits::names() {
  std::vector<std::string_view> all;
  for (const NamedLimit &entry : kSettable)
    all.push_back(entry.name);
  return all;
}

void Limits::set(std::string_view name, std::string_view value) {
  for (const NamedLimit &entry : kSettable) {
    if (entry.name != name)
      continue;
    if (const std::optional<uint64_t> amount = parseAmount(value, !entry.value))
      return store(*this, entry, *amount);
    throw SandboxError("limit '" + std::string(name) + "' must be " +
                       (entry.value ? "a whole number, which may end in K, M or G," : "a number of seconds") +
                       " or 'unlimited', not '" + std::string(value) + "'");
  }
  std::string known;
  for (const NamedLimit &entry : kSettable)
    known.append(known.empty() ? "" : ", ").append(entry.name);
  throw SandboxError("unknown limit '" + std::string(name) + "'; the limits are " + known);
}

LimitTable tableOf(const Limits &limits) {
  LimitTable table;
  if (limits.time != Limits::kUnlimitedTime)
    table[Limit::Time] = std::max<int64_t>(limits.time.count(), 0);
#pragma GCC unroll 32 // Then it is only copies. Each call and each fork comes here.
  for (size_t i = 1; i < LimitTable::kSize; ++i)
    table.values[i] = limits.*kLimits[i].value;
  return table;
}

std::string_view limitName(Limit limit) { return entryFor(limit).name; }

std::string describeAmount(Limit limit, const LimitTable &limits) {
  char digits[32];
  char *end = limit == Limit::Time
                  ? floatToChars(digits, std::end(digits), static_cast<double>(limits[limit]) / kSecond,
                                 std::chars_format::general)
                        .ptr
                  : std::to_chars(digits, std::end(digits), limits[limit]).ptr;
  return std::string(digits, end) + ' ' + std::string(entryFor(limit).unit);
}

std::string describeSpentLimit(Limit limit, const LimitTable &limits, std::string_view endingReport) {
  if (limit == Limit::Deadlock)
    return "deadlock: " + std::string(endingReport);
  if (limit == Limit::Cancelled)
    return "cancelled";
  if (limit == Limit::InternalError)
    return "internal error: " + std::string(endingReport) + "; this is a bug in vshvm, not in the script";
  if (limit == Limit::Stack)
    return "nesting limit exceeded: source or recursion goes deeper than the stack allows";
  const std::string name(limitName(limit));
  if (limits[limit] == LimitTable::kUnlimited)
    return name + " limit exceeded: the host has no more to give";
  return name + " limit of " + describeAmount(limit, limits) + " exceeded; " + adviceOnLimit(name);
}

// As `timeout` reports a time-out, and as a shell reports SIGINT, SIGABRT and SIGKILL.
int statusForLimit(Limit limit) {
  switch (limit) {
  case Limit::Time:
  case Limit::Sleep: return 124;
  case Limit::Cancelled: return 130;
  case Limit::InternalError: return 134;
  default: return 137;
  }
}

} // namespace vshvm
