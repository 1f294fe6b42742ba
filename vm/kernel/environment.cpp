#include "vm/kernel/environment.h"

#include "base/meter.h"

namespace vshvm {
namespace {

// Searching an environment of the usual size costs less than counting it would.
void chargeSearch(size_t entries, std::string_view name) {
  constexpr size_t kMostUncharged = 64;
  if (entries > kMostUncharged)
    chargeWork(entries / 8 * (1 + name.size() / 32));
}

} // namespace

std::optional<std::string_view> Environment::get(std::string_view name) const {
  chargeSearch(entries.size(), name);
  for (const Entry &entry : entries)
    if (entry.name == name)
      return entry.value;
  return std::nullopt;
}

void Environment::set(std::string_view name, std::string_view value) {
  chargeSearch(entries.size(), name);
  for (Entry &entry : entries) {
    if (entry.name == name) {
      entry.value = value;
      return;
    }
  }
  entries.push_back({String(name), String(value)});
}

void Environment::unset(std::string_view name) {
  chargeSearch(entries.size(), name);
  std::erase_if(entries, [&](const Entry &entry) { return entry.name == name; });
}

bool isUtf8Locale(std::string_view all, std::string_view ctype, std::string_view lang) {
  std::string_view locale = all.empty() ? ctype : all;
  if (locale.empty())
    locale = lang;
  // A name that is not installed changes nothing, and the default is UTF-8.
  return !locale.empty() && locale != "C" && locale != "POSIX";
}

} // namespace vshvm
