// Choosing the number of a new user or group.
#pragma once

#include "coreutils/accounts/settings.h"
#include "vm/kernel/accounts.h"

namespace vshvm {

struct IdRange {
  int64_t first, last;

  // From /etc/login.defs. `kind` is UID or GID.
  static IdRange of(const Settings &loginDefinitions, std::string_view kind, bool isSystem);
  bool has(int64_t id) const { return id >= first && id <= last; }
};

class UsedIds {
public:
  void addUsers(Accounts &accounts);
  void addGroups(Accounts &accounts);

  bool has(int64_t id) const;
  // These two are empty if the range is full.
  std::optional<AccountId> lowestFree(IdRange range) const;
  // As useradd and groupadd choose: above all that are in use, or for a system account below them, so that a number
  // that has been given up is the last to be given again.
  std::optional<AccountId> nextFree(IdRange range, bool isSystem) const;

private:
  Vector<AccountId> ids_; // In order.
};

} // namespace vshvm
