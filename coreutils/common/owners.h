// What the commands that set owners share.
#pragma once

#include "vm/fs/files.h"
#include "vm/kernel/accounts.h"

namespace vshvm {

// A number as chown takes it, perhaps after blanks and a plus, which no name can start with.
inline std::optional<AccountId> parseIdOperand(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return parseAccountId(text.substr(text.starts_with('+')));
}

// One who may not give the file away still gives it the group, if it is in that. Returns what the copy may then have
// of `mode`: no special bits unless the owner is the same, but that a directory stays sticky.
inline unsigned keepOwner(Files files, std::string_view path, Owner owner, unsigned mode, Follow follow = Follow::Yes) {
  if (!files.changeOwner(path, owner.user, owner.group, follow))
    return mode;
  files.changeOwner(path, std::nullopt, owner.group, follow);
  const bool isDirectory = files.stat(path, follow)->isDirectory();
  return mode & ~(kSetUserId | kSetGroupId | (isDirectory ? 0 : kSticky));
}

} // namespace vshvm
