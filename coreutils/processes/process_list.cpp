#include "coreutils/processes/process_list.h"

#include <algorithm>

namespace vshvm {

Vector<std::string_view> itemsOf(std::string_view list) {
  Vector<std::string_view> items;
  for (const std::string_view part : split(list, ','))
    for (const std::string_view item : split(part, ' '))
      if (!item.empty())
        items.push_back(item);
  chargeWork(items.size());
  return items;
}

bool listHas(std::string_view list, int64_t number) {
  const Vector<std::string_view> items = itemsOf(list);
  return std::any_of(items.begin(), items.end(), [&](std::string_view item) { return parseInteger(item) == number; });
}

std::optional<std::string_view> findUnknownUser(Accounts &accounts, std::string_view list) {
  for (const std::string_view item : itemsOf(list))
    if (!accounts.userId(item))
      return item;
  return std::nullopt;
}

bool listHasUser(Accounts &accounts, std::string_view list, AccountId user) {
  const Vector<std::string_view> items = itemsOf(list);
  return std::any_of(items.begin(), items.end(), [&](std::string_view item) { return accounts.userId(item) == user; });
}

Vector<const ProcessFacts *> childrenOf(std::span<const ProcessFacts> all, Pid parent) {
  chargeWork(all.size());
  Vector<const ProcessFacts *> children;
  for (const ProcessFacts &process : all)
    if (process.parent == parent)
      children.push_back(&process);
  return children;
}

Vector<String> spellOutSignal(Process &, Args arguments) {
  if (!arguments[0].starts_with('-') || !parseSignal(arguments[0].substr(1)))
    return {};
  Vector<String> words(arguments.begin(), arguments.end());
  words[0] = concat("--signal=", arguments[0].substr(1));
  return words;
}

Vector<String> spellOutSignalAnywhere(Process &proc, Args arguments) {
  for (size_t index = 0; index < arguments.size() && arguments[index] != "--"; ++index) {
    Vector<String> words = spellOutSignal(proc, arguments.subspan(index));
    if (words.empty())
      continue;
    words.insert(words.begin(), arguments.begin(), arguments.begin() + index);
    return words;
  }
  return {};
}

} // namespace vshvm
