#include "coreutils/accounts/free_ids.h"

#include <algorithm>

namespace vshvm {
namespace {

IdRange withinBounds(IdRange range) {
  return {std::clamp<int64_t>(range.first, 0, kNoAccount), std::clamp<int64_t>(range.last, -1, kNoAccount - 1)};
}

} // namespace

IdRange IdRange::of(const Settings &loginDefinitions, std::string_view kind, bool isSystem) {
  const IdRange ordinary = withinBounds(
      {loginDefinitions.number(concat(kind, "_MIN"), 1000), loginDefinitions.number(concat(kind, "_MAX"), 60000)});
  if (!isSystem)
    return ordinary;
  return {loginDefinitions.number(concat("SYS_", kind, "_MIN"), 101),
          loginDefinitions.number(concat("SYS_", kind, "_MAX"), ordinary.first - 1)};
}

void UsedIds::addUsers(Accounts &accounts) {
  for (const UserEntry &user : accounts.users())
    ids_.push_back(user.id);
  std::sort(ids_.begin(), ids_.end());
}

void UsedIds::addGroups(Accounts &accounts) {
  for (const GroupEntry &group : accounts.groups())
    ids_.push_back(group.id);
  std::sort(ids_.begin(), ids_.end());
}

bool UsedIds::has(int64_t id) const {
  chargeWork(4);
  return std::binary_search(ids_.begin(), ids_.end(), id);
}

std::optional<AccountId> UsedIds::lowestFree(IdRange range) const {
  range = withinBounds(range);
  for (int64_t id = range.first; id <= range.last; ++id)
    if (!has(id))
      return static_cast<AccountId>(id);
  return std::nullopt;
}

std::optional<AccountId> UsedIds::nextFree(IdRange range, bool isSystem) const {
  range = withinBounds(range);
  int64_t next = isSystem ? range.last : range.first;
  for (const int64_t id : ids_)
    if (range.has(id))
      next = isSystem ? std::min(next, id - 1) : std::max(next, id + 1);
  if (range.has(next))
    return static_cast<AccountId>(next);
  if (!isSystem)
    return lowestFree(range);
  for (int64_t id = range.last; id >= range.first; --id)
    if (!has(id))
      return static_cast<AccountId>(id);
  return std::nullopt;
}

} // namespace vshvm
