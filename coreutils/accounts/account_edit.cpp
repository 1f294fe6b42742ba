#include "coreutils/accounts/account_edit.h"

#include "coreutils/common/in_place.h"
#include "text/time/time.h"
#include "vm/kernel/file_locks.h"

#include <array>

namespace vshvm {
namespace {

constexpr std::string_view kLockFile = "/etc/.pwd.lock";
constexpr Nanoseconds kLockPatience = 15 * kSecond;
constexpr int kUsersFailure = 1, kGroupsFailure = 10;
// What stands for a file that is missing.
constexpr std::string_view kFirstUsers = "root:x:0:0:root:/root:/bin/bash\nuser:x:1000:1000::/home/user:/bin/bash\n",
                           kFirstGroups = "root:x:0:\nuser:x:1000:\n";

// Lookups use the same parsers, so whatever before() finds has a row.
template <auto kParse> std::optional<std::string_view> nameOfEntry(std::string_view line) {
  const auto entry = kParse(line);
  return entry ? std::optional(entry->name) : std::nullopt;
}

std::optional<std::string_view> nameOfShadow(std::string_view line) {
  const size_t colon = line.find(':'), start = line.find_first_not_of(" \t");
  if (colon == kNotFound || line[start] == '#')
    return std::nullopt;
  return line.substr(start, colon - start);
}

String daysText(int64_t days) { return days < 0 ? String() : concat(days); }

} // namespace

AccountTable readShadowTable(Process &proc, std::string_view path) {
  return {proc.readFile(path)->view(), nameOfShadow};
}

int64_t today(Process &proc) { return proc.now() / kSecond / kSecondsPerDay; }

AccountEdit::AccountEdit(Process &proc, Subject subject)
    : proc_(proc), failureStatus_(subject == Subject::Users ? kUsersFailure : kGroupsFailure), before_(proc) {
  lock(subject == Subject::Users ? kPasswdFile : kGroupFile);
  load(passwd_, nameOfEntry<parseUserEntry>, kFirstUsers);
  load(shadow_, nameOfShadow);
  load(group_, nameOfEntry<parseGroupEntry>, kFirstGroups);
  load(groupShadow_, nameOfShadow);
  before_ = Accounts(passwd_.text, group_.text);
}

void AccountEdit::lock(std::string_view subjectPath) {
  Error error(EACCES);
  if (proc_.credentials.isRoot()) {
    proc_.files().makeDirectory("/etc", 0755);
    Result<Ref<OpenFile>> file = proc_.open(kLockFile, kOpenWrite | kOpenCreate, 0600);
    error = file ? waitForLock(proc_, **file, LockMode::Exclusive, kLockPatience) : file.error();
    lock_ = std::move(*file);
  }
  if (!error)
    return;
  if (!error.is(EAGAIN))
    proc_.warn(error.message(), '.');
  proc_.die(failureStatus_, "cannot lock ", subjectPath, "; try again later.");
}

void AccountEdit::load(File &file, AccountTable::NameReader readName, std::string_view textIfMissing) {
  const Result<Stat> stat = proc_.files().stat(file.path);
  if (stat.error().is(ENOENT)) {
    file.text = Chunk::copyOf(textIfMissing);
  } else {
    const Result<Chunk> text = stat->isRegular() ? proc_.readFile(file.path) : Error(EINVAL);
    if (!text)
      proc_.die(failureStatus_, "cannot open ", file.path);
    file.stat = *stat;
    file.text = *text;
  }
  file.table = AccountTable(file.text.view(), readName);
}

AccountRow &AccountEdit::existingRow(File &file, std::string_view kind, std::string_view name) {
  AccountRow *row = file.table.find(name);
  if (!row)
    proc_.die(failureStatus_, kind, " '", name, "' does not exist");
  return *row;
}

void AccountEdit::addUser(const NewUser &user, const Settings &loginDefinitions) {
  users().add(concat(user.name, ":x:", user.id, ':', user.group, ':', user.comment, ':', user.home, ':', user.shell));
  shadows().remove(user.name); // What is left of an earlier account must not give this one its password.
  AccountRow &row = shadows().add(concat(user.name, ':', user.password, ':', today(proc_), "::::::"));
  if (user.isSystem)
    return;
  row.set(kFewestDaysField, daysText(loginDefinitions.number("PASS_MIN_DAYS", 0)));
  row.set(kMostDaysField, daysText(loginDefinitions.number("PASS_MAX_DAYS", 99999)));
  row.set(kWarningDaysField, daysText(loginDefinitions.number("PASS_WARN_AGE", 7)));
}

void AccountEdit::removeUser(std::string_view name) {
  users().remove(name);
  shadows().remove(name);
  removeFromAllGroups(name);
  for (AccountRow *row : groupShadows().entries())
    row->removeFromList(kAdministratorsField, name);
}

void AccountEdit::renameUser(std::string_view name, std::string_view newName) {
  shadows().remove(newName);
  for (AccountRow *row : {users().find(name), shadows().find(name)})
    if (row)
      row->rename(newName);
  for (AccountRow *row : rowsOfAllGroups())
    if (row->removeFromList(kMembersField, name))
      row->addToList(kMembersField, newName);
  for (AccountRow *row : groupShadows().entries())
    if (row->removeFromList(kAdministratorsField, name))
      row->addToList(kAdministratorsField, newName);
}

AccountRow &AccountEdit::shadowOf(std::string_view user) {
  AccountRow *row = shadows().find(user);
  if (!row)
    row = &shadows().add(concat(user, ":!:", today(proc_), ":0:99999:7:::"));
  AccountRow &account = userRow(user);
  if (account.get(kPasswordField) != "x") {
    row->set(kPasswordField, account.get(kPasswordField));
    account.set(kPasswordField, "x");
  }
  return *row;
}

void AccountEdit::setPassword(std::string_view user, std::string_view hash) {
  AccountRow &row = shadowOf(user);
  row.set(kPasswordField, hash);
  row.set(kLastChangeField, concat(today(proc_)));
}

void AccountEdit::lockPassword(std::string_view user) {
  AccountRow &row = shadowOf(user);
  if (!row.get(kPasswordField).starts_with('!'))
    row.set(kPasswordField, concat('!', row.get(kPasswordField)));
}

bool AccountEdit::unlockPassword(std::string_view user) {
  AccountRow &row = shadowOf(user);
  const std::string_view hash = row.get(kPasswordField);
  if (hash == "!")
    return false;
  if (hash.starts_with('!'))
    row.set(kPasswordField, hash.substr(1));
  return true;
}

void AccountEdit::addGroup(std::string_view name, AccountId id) {
  groups().add(concat(name, ":x:", id, ':'));
  groupShadows().remove(name);
  groupShadows().add(concat(name, ":!::"));
}

void AccountEdit::removeGroup(std::string_view name) {
  groups().remove(name);
  groupShadows().remove(name);
}

void AccountEdit::setGroupPassword(std::string_view group, std::string_view hash) {
  AccountRow *hidden = groupShadow_.stat ? groupShadows().find(group) : nullptr;
  AccountRow &row = hidden ? *hidden : groupRow(group);
  row.set(kPasswordField, hash);
}

Vector<AccountRow *> AccountEdit::rowsOfGroup(std::string_view group) {
  Vector<AccountRow *> rows;
  for (AccountRow *row : {groups().find(group), groupShadows().find(group)})
    if (row)
      rows.push_back(row);
  return rows;
}

Vector<AccountRow *> AccountEdit::rowsOfAllGroups() {
  Vector<AccountRow *> rows = groups().entries();
  for (AccountRow *row : groupShadows().entries())
    rows.push_back(row);
  return rows;
}

bool AccountEdit::addMember(std::string_view group, std::string_view user) {
  bool isChanged = false;
  for (AccountRow *row : rowsOfGroup(group))
    isChanged |= row->addToList(kMembersField, user);
  return isChanged;
}

bool AccountEdit::removeMember(std::string_view group, std::string_view user) {
  bool isChanged = false;
  for (AccountRow *row : rowsOfGroup(group))
    isChanged |= row->removeFromList(kMembersField, user);
  return isChanged;
}

void AccountEdit::removeFromAllGroups(std::string_view user) {
  for (AccountRow *row : rowsOfAllGroups())
    row->removeFromList(kMembersField, user);
}

void AccountEdit::removeAllMembers(std::string_view group) {
  for (AccountRow *row : rowsOfGroup(group))
    row->set(kMembersField, "");
}

void AccountEdit::commit() {
  // /etc/passwd is last, so that no user is ever seen without the rest. No file is replaced until all are written.
  File *const files[] = {&groupShadow_, &group_, &shadow_, &passwd_};
  std::array<std::optional<InPlaceEdit>, std::size(files)> drafts;
  const auto check = [&](const File &file, Error error) {
    if (!error)
      return;
    for (std::optional<InPlaceEdit> &draft : drafts)
      if (draft && !draft->error())
        draft->abandon();
    proc_.die(failureStatus_, "failure while writing changes to ", file.path, ": ", error.message());
  };
  for (size_t i = 0; i < drafts.size(); ++i) {
    const File &file = *files[i];
    const String text = file.table.text();
    const bool isNeeded = file.stat ? text != file.text.view() : &file != &groupShadow_ && !text.empty();
    if (!isNeeded)
      continue;
    const Result<String> target = proc_.files().realPath(file.path);
    const unsigned newMode = &file == &shadow_ ? 0600 : 0644;
    InPlaceEdit &draft =
        drafts[i].emplace(proc_, target ? std::string_view(*target) : file.path, file.stat ? file.stat->mode : newMode,
                          file.stat ? file.stat->owner : kRootOwner);
    check(file, draft.error());
    draft.writer().write(text);
    check(file, draft.writer().flush());
  }
  for (size_t i = 0; i < drafts.size(); ++i) {
    if (drafts[i])
      check(*files[i], drafts[i]->commit(""));
    drafts[i].reset();
  }
  lock_ = {};
}

} // namespace vshvm
