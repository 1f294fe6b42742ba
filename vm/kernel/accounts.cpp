#include "vm/kernel/accounts.h"

#include "base/switches.h"
#include "text/scan.h"
#include "vm/kernel/process.h"

namespace vshvm {
namespace {

// Takes the text before the separator, and the separator.
std::string_view takeUntil(std::string_view &text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

// The first entry that `isWanted` accepts. Only lines that contain `clue` are parsed.
template <auto kParse, class Test> auto findEntry(std::string_view text, const Piece &clue, const Test &isWanted) {
  using Found = decltype(kParse(text));
  while (!text.empty()) {
    const size_t place = findLiteral(text, takesQuickPaths() ? clue.view() : "");
    chargeWork(std::min(place, text.size()) / 32);
    if (place == kNotFound)
      break;
    text.remove_prefix(findLastByte(text.substr(0, place), '\n') + 1);
    const std::string_view line = takeUntil(text, '\n');
    chargeWork(4 + line.size() / 8);
    const Found entry = kParse(line);
    if (entry && isWanted(*entry))
      return entry;
  }
  return Found();
}

template <class Entry, auto kParse> Vector<Entry> allEntries(std::string_view text) {
  Vector<Entry> entries;
  findEntry<kParse>(text, "", [&](const Entry &entry) {
    entries.push_back(entry);
    return false;
  });
  return entries;
}

template <class Find>
std::string_view rememberedName(SortedMap<AccountId, std::string_view> &names, AccountId id, const Find &find) {
  if (const auto *known = names.find(id))
    return known->value;
  const auto entry = find();
  const std::string_view name = entry ? entry->name : "";
  names.insert(id, name);
  return name;
}

std::string_view withoutIndent(std::string_view line) {
  return line.substr(std::min(line.find_first_not_of(" \t"), line.size()));
}

} // namespace

bool GroupEntry::hasMember(std::string_view user) const {
  for (std::string_view rest = members; !rest.empty();)
    if (withoutIndent(takeUntil(rest, ',')) == user)
      return true;
  return false;
}

std::optional<AccountId> parseAccountId(std::string_view text) {
  const std::optional<int64_t> number = isAllDigits(text) ? parseInteger(text) : std::nullopt;
  if (!number || *number >= kNoAccount)
    return std::nullopt;
  return static_cast<AccountId>(*number);
}

std::optional<UserEntry> parseUserEntry(std::string_view line) {
  line = withoutIndent(line);
  const std::string_view name = takeUntil(line, ':');
  const std::string_view password = takeUntil(line, ':');
  const std::optional<AccountId> id = parseAccountId(takeUntil(line, ':'));
  const std::optional<AccountId> group = parseAccountId(takeUntil(line, ':'));
  if (name.starts_with('#') || !id || !group)
    return std::nullopt;
  const std::string_view comment = takeUntil(line, ':');
  const std::string_view home = takeUntil(line, ':');
  return UserEntry{name, password, *id, *group, comment, home, line};
}

std::optional<GroupEntry> parseGroupEntry(std::string_view line) {
  line = withoutIndent(line);
  const std::string_view name = takeUntil(line, ':');
  const std::string_view password = takeUntil(line, ':');
  const std::optional<AccountId> id = parseAccountId(takeUntil(line, ':'));
  if (name.starts_with('#') || !id)
    return std::nullopt;
  return GroupEntry{name, password, *id, line};
}

std::string_view Accounts::textOf(std::optional<Chunk> &file, std::string_view path) {
  if (!file)
    file = *proc_->readFile(path);
  return file->view();
}

std::optional<UserEntry> Accounts::findUser(std::string_view name) {
  return findEntry<parseUserEntry>(textOf(passwd_, kPasswdFile), name,
                                   [&](const UserEntry &user) { return user.name == name; });
}

std::optional<UserEntry> Accounts::findUser(AccountId id) {
  return findEntry<parseUserEntry>(textOf(passwd_, kPasswdFile), id,
                                   [&](const UserEntry &user) { return user.id == id; });
}

std::optional<GroupEntry> Accounts::findGroup(std::string_view name) {
  return findEntry<parseGroupEntry>(textOf(group_, kGroupFile), name,
                                    [&](const GroupEntry &group) { return group.name == name; });
}

std::optional<GroupEntry> Accounts::findGroup(AccountId id) {
  return findEntry<parseGroupEntry>(textOf(group_, kGroupFile), id,
                                    [&](const GroupEntry &group) { return group.id == id; });
}

Vector<UserEntry> Accounts::users() { return allEntries<UserEntry, parseUserEntry>(textOf(passwd_, kPasswdFile)); }
Vector<GroupEntry> Accounts::groups() { return allEntries<GroupEntry, parseGroupEntry>(textOf(group_, kGroupFile)); }

std::string_view Accounts::userName(AccountId id) {
  return rememberedName(userNames_, id, [&] { return findUser(id); });
}

std::string_view Accounts::groupName(AccountId id) {
  return rememberedName(groupNames_, id, [&] { return findGroup(id); });
}

String Accounts::userNameOrId(AccountId id) {
  const std::string_view name = userName(id);
  return name.empty() ? concat(id) : String(name);
}

String Accounts::groupNameOrId(AccountId id) {
  const std::string_view name = groupName(id);
  return name.empty() ? concat(id) : String(name);
}

std::optional<AccountId> Accounts::userId(std::string_view nameOrId) {
  const std::optional<UserEntry> user = findUser(nameOrId);
  return user ? user->id : parseAccountId(nameOrId);
}

std::optional<AccountId> Accounts::groupId(std::string_view nameOrId) {
  const std::optional<GroupEntry> group = findGroup(nameOrId);
  return group ? group->id : parseAccountId(nameOrId);
}

Vector<AccountId> Accounts::groupsOf(const UserEntry &user) {
  Vector<AccountId> ids{user.group};
  for (const GroupEntry &group : groups())
    if (group.id != user.group && group.hasMember(user.name))
      ids.push_back(group.id);
  return ids;
}

Credentials Accounts::credentialsOf(const UserEntry &user) {
  Credentials credentials(Owner{user.id, user.group});
  credentials.setOtherGroups(groupsOf(user));
  return credentials;
}

} // namespace vshvm
