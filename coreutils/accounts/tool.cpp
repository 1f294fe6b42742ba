#include "coreutils/accounts/tool.h"

#include "text/time/time.h"
#include "vm/kernel/kernel.h"

namespace vshvm {

bool isValidAccountName(std::string_view name) {
  constexpr size_t kLongestName = 32;
  // With # first its line would be a comment, and with a slash or as dots its home would be some other directory.
  return !name.empty() && name.size() <= kLongestName && !contains("-+~#", name[0]) && name != "." && name != ".." &&
         name.find_first_of(":,/ \t\n\v\f\r") == kNotFound;
}

bool isValidField(std::string_view text) { return text.find_first_of(":\n") == kNotFound; }

void checkUserName(Process &proc, std::string_view name, bool allowsBadNames) {
  const bool canBeStored = !name.empty() && isValidField(name) && trim(name) == name && !name.starts_with('#');
  if (allowsBadNames && !canBeStored)
    proc.die(kBadArgument, "invalid user name '", name, '\'');
  if (!allowsBadNames && !isValidAccountName(name))
    proc.die(kBadArgument, "invalid user name '", name, "': use --badname to ignore");
}

void checkField(Process &proc, std::optional<std::string_view> text, std::string_view what) {
  if (text && !isValidField(*text))
    proc.die(kBadArgument, "invalid ", what, " '", *text, '\'');
}

void checkShell(Process &proc, std::optional<std::string_view> shell) {
  if (!shell || shell->empty() || shell->starts_with('*'))
    return checkField(proc, shell, "shell");
  if (!isValidField(*shell) || !shell->starts_with('/'))
    proc.die(kBadArgument, "invalid shell '", *shell, '\'');
  const Result<Stat> file = proc.files().stat(*shell);
  if (*shell != "/sbin/nologin" && (!file || file->isDirectory() || !proc.permits(*file, kMayExecute)))
    proc.warn("Warning: missing or non-executable shell '", *shell, '\'');
}

std::optional<AccountId> checkId(Process &proc, std::optional<std::string_view> text, std::string_view kind) {
  if (!text)
    return std::nullopt;
  const std::optional<AccountId> id = parseAccountId(*text);
  if (!id)
    proc.die(kBadArgument, "invalid ", kind, " ID '", *text, '\'');
  return id;
}

std::optional<String> checkDays(Process &proc, std::optional<std::string_view> text) {
  if (!text)
    return std::nullopt;
  const int64_t days = parseInteger(*text).value_or(-2);
  if (days < -1)
    proc.die(kBadArgument, "invalid numeric argument '", *text, '\'');
  return days < 0 ? String() : concat(days);
}

std::optional<String> checkDate(Process &proc, std::optional<std::string_view> text) {
  if (!text)
    return std::nullopt;
  if (text->empty() || parseInteger(*text).value_or(-2) >= -1)
    return checkDays(proc, text->empty() ? "-1" : *text);
  const std::optional<Instant> date = parseDatePhrase(*text, Instant::fromNanoseconds(proc.now()), TimeZone());
  if (!date || date->seconds < 0)
    proc.die(kBadArgument, "invalid date '", *text, '\'');
  return concat(date->seconds / kSecondsPerDay);
}

std::optional<GroupEntry> findGroupByNameOrId(Accounts &accounts, std::string_view text) {
  const std::optional<AccountId> id = parseAccountId(text);
  return id ? accounts.findGroup(*id) : accounts.findGroup(text);
}

GroupEntry checkGroup(Process &proc, Accounts &accounts, std::string_view text) {
  const std::optional<GroupEntry> group = findGroupByNameOrId(accounts, text);
  if (!group)
    proc.die(kNoSuchAccount, "group '", text, "' does not exist");
  return *group;
}

Vector<std::string_view> checkGroups(Process &proc, Accounts &accounts, std::string_view list) {
  Vector<std::string_view> names;
  if (list.empty())
    return names;
  bool areAllKnown = true;
  for (const std::string_view text : split(list, ',')) {
    if (const std::optional<GroupEntry> group = findGroupByNameOrId(accounts, text)) {
      names.push_back(group->name);
    } else {
      proc.warn("group '", text, "' does not exist");
      areAllKnown = false;
    }
  }
  if (!areAllKnown)
    proc.exit(kNoSuchAccount);
  return names;
}

bool reportIfBusy(Process &proc, const UserEntry &user) {
  std::optional<Pid> holder;
  for (const Process *process : proc.kernel().processes.all()) {
    const Credentials &credentials = process->credentials;
    if (!process->hasEnded() && (credentials.real.user == user.id || credentials.effective.user == user.id))
      holder = std::min(holder.value_or(process->pid()), process->pid());
  }
  if (holder)
    proc.warn("user ", user.name, " is currently used by process ", *holder);
  return holder.has_value();
}

} // namespace vshvm
