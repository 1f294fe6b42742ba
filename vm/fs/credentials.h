// Who a process acts as, and what a file's permission bits then allow.
#pragma once

#include "base/containers.h"
#include "base/ref.h"

#include <algorithm>
#include <span>

namespace vshvm {

using AccountId = uint32_t; // Of a user or a group.
inline constexpr AccountId kRootId = 0;
inline constexpr AccountId kUserId = 1000;          // The default account, `user`, and its group.
inline constexpr AccountId kNoAccount = UINT32_MAX; // As on Linux, nobody can have it.

struct Owner {
  AccountId user = kUserId, group = kUserId;

  bool operator==(const Owner &) const = default;
};
inline constexpr Owner kRootOwner{kRootId, kRootId};

// The permission bits, as `access` takes them.
inline constexpr unsigned kMayRead = 4, kMayWrite = 2, kMayExecute = 1;
inline constexpr unsigned kSetUserId = 04000, kSetGroupId = 02000, kSticky = 01000;

class Credentials {
public:
  Credentials() = default;
  explicit Credentials(Owner both) : real(both), effective(both) {}

  bool isRoot() const { return effective.user == kRootId; }
  bool isInGroup(AccountId group) const {
    const std::span<const AccountId> others = otherGroups();
    return group == effective.group || std::binary_search(others.begin(), others.end(), group);
  }
  // Whether it may change the file's mode and times.
  bool controls(Owner owner) const { return effective.user == owner.user || isRoot(); }
  bool permits(Owner owner, unsigned mode, bool isDirectory, unsigned permissions) const {
    if (isRoot())
      return !(permissions & kMayExecute) || isDirectory || mode & 0111;
    if (effective.user == owner.user)
      mode >>= 6;
    else if (isInGroup(owner.group))
      mode >>= 3;
    return (permissions & ~mode) == 0;
  }

  // The supplementary groups, in order. They may or may not include the effective one.
  std::span<const AccountId> otherGroups() const {
    return groups_ ? std::span<const AccountId>(groups_->ids.data(), groups_->ids.size())
                   : std::span<const AccountId>();
  }
  void setOtherGroups(std::span<const AccountId> ids);

  Owner real, effective;

private:
  struct GroupList : Counted {
    Vector<AccountId> ids;
  };
  Ref<GroupList> groups_; // Null if there are none.
};

} // namespace vshvm
