// Users and groups, as /etc/passwd and /etc/group list them. Each file is read when it is first needed, and one that
// cannot be read lists nobody. Where two lines have one name or number, the first counts. Texts last as long as this.
#pragma once

#include "base/chunk.h"
#include "text/strings.h"
#include "vm/fs/credentials.h"
#include "vm/fs/sorted_map.h"

namespace vshvm {

class Process;

inline constexpr std::string_view kPasswdFile = "/etc/passwd", kGroupFile = "/etc/group";

struct UserEntry {
  std::string_view name, password;
  AccountId id = 0, group = 0;
  std::string_view comment, home, shell;
};

struct GroupEntry {
  std::string_view name, password;
  AccountId id = 0;
  std::string_view members; // Between commas.

  bool hasMember(std::string_view user) const;
};

// Decimal digits alone, below kNoAccount.
std::optional<AccountId> parseAccountId(std::string_view text);
// Empty for a comment, or a line that is not an entry.
std::optional<UserEntry> parseUserEntry(std::string_view line);
std::optional<GroupEntry> parseGroupEntry(std::string_view line);

class Accounts {
public:
  explicit Accounts(Process &proc) : proc_(&proc) {}
  Accounts(Chunk passwd, Chunk group) : passwd_(std::move(passwd)), group_(std::move(group)) {}

  std::optional<UserEntry> findUser(std::string_view name);
  std::optional<UserEntry> findUser(AccountId id);
  std::optional<GroupEntry> findGroup(std::string_view name);
  std::optional<GroupEntry> findGroup(AccountId id);
  // In the order of the files.
  Vector<UserEntry> users();
  Vector<GroupEntry> groups();

  // Empty if it has none. These two remember their answers, for commands that ask about every file.
  std::string_view userName(AccountId id);
  std::string_view groupName(AccountId id);
  // The name, or else the number.
  String userNameOrId(AccountId id);
  String groupNameOrId(AccountId id);
  // From a name, or else a number that need have no entry.
  std::optional<AccountId> userId(std::string_view nameOrId);
  std::optional<AccountId> groupId(std::string_view nameOrId);

  // Its own group first, and then those that list it.
  Vector<AccountId> groupsOf(const UserEntry &user);
  // What logging in gives.
  Credentials credentialsOf(const UserEntry &user);

private:
  std::string_view textOf(std::optional<Chunk> &file, std::string_view path);

  Process *proc_ = nullptr;
  std::optional<Chunk> passwd_, group_;
  SortedMap<AccountId, std::string_view> userNames_, groupNames_;
};

} // namespace vshvm
