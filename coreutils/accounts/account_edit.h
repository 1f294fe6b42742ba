// A change to /etc/passwd, shadow, group and gshadow. It holds the lock from before it reads them, so that changes made
// at once are all kept, and writes nothing until commit(). Every failure ends the command.
#pragma once

#include "coreutils/accounts/account_table.h"
#include "coreutils/accounts/settings.h"
#include "vm/kernel/accounts.h"
#include "vm/kernel/process.h"

namespace vshvm {

inline constexpr std::string_view kShadowFile = "/etc/shadow", kGroupShadowFile = "/etc/gshadow";

// A file of the kind of /etc/shadow, only to be read.
AccountTable readShadowTable(Process &proc, std::string_view path = kShadowFile);
// Counted from 1970, as /etc/shadow does.
int64_t today(Process &proc);

struct NewUser {
  std::string_view name;
  AccountId id = 0, group = 0;
  std::string_view comment = {}, home = {}, shell = {}, password = "!";
  bool isSystem = false; // Its password does not age.
};

class AccountEdit {
public:
  // Which file a failure to lock names, and so which status it has.
  enum class Subject : uint8_t { Users, Groups };

  AccountEdit(Process &proc, Subject subject);
  AccountEdit(const AccountEdit &) = delete;

  // The accounts as they were before this change.
  Accounts &before() { return before_; }
  AccountTable &users() { return passwd_.table; }
  AccountTable &shadows() { return shadow_.table; }
  AccountTable &groups() { return group_.table; }
  // Written only if the file exists.
  AccountTable &groupShadows() { return groupShadow_.table; }
  // These two end the command if there is none.
  AccountRow &userRow(std::string_view name) { return existingRow(passwd_, "user", name); }
  AccountRow &groupRow(std::string_view name) { return existingRow(group_, "group", name); }

  void addUser(const NewUser &user, const Settings &loginDefinitions);
  void removeUser(std::string_view name);
  void renameUser(std::string_view name, std::string_view newName);
  // For a user who exists. If there is none yet, it is made, and the password moves into it.
  AccountRow &shadowOf(std::string_view user);
  void setPassword(std::string_view user, std::string_view hash);
  void lockPassword(std::string_view user);
  // False, with nothing changed, if that would leave the account without a password.
  bool unlockPassword(std::string_view user);

  void addGroup(std::string_view name, AccountId id);
  void removeGroup(std::string_view name);
  void setGroupPassword(std::string_view group, std::string_view hash);
  // These two say whether that changed anything.
  bool addMember(std::string_view group, std::string_view user);
  bool removeMember(std::string_view group, std::string_view user);
  void removeFromAllGroups(std::string_view user);
  void removeAllMembers(std::string_view group);

  // Writes what has changed, and gives up the lock.
  void commit();

private:
  struct File {
    std::string_view path;
    std::optional<Stat> stat = {}; // Empty if it is missing.
    Chunk text = {};
    AccountTable table = {};
  };

  void lock(std::string_view subjectPath);
  void load(File &file, AccountTable::NameReader readName, std::string_view textIfMissing = {});
  AccountRow &existingRow(File &file, std::string_view kind, std::string_view name);
  Vector<AccountRow *> rowsOfGroup(std::string_view group);
  Vector<AccountRow *> rowsOfAllGroups();

  Process &proc_;
  const int failureStatus_;
  Ref<OpenFile> lock_;
  File passwd_{kPasswdFile}, shadow_{kShadowFile}, group_{kGroupFile}, groupShadow_{kGroupShadowFile};
  Accounts before_;
};

} // namespace vshvm
