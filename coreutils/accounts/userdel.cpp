#include "coreutils/accounts/account_edit.h"
#include "coreutils/accounts/homes.h"
#include "coreutils/accounts/tool.h"

namespace vshvm {

extern const Command userdelCommand;

namespace {

struct UserdelOptions {
  bool forces = false, removesFiles = false;
};

constexpr Option kOptions[] = {
    flag<&UserdelOptions::forces>('f', "force", "even if the user has processes, or does not own the home"),
    helpLetter<userdelCommand>(),
    flag<&UserdelOptions::removesFiles>('r', "remove", "remove the home and the mail too"),
};

void removeOwnGroup(Process &proc, AccountEdit &edit, const UserEntry &user, bool forces) {
  const std::optional<GroupEntry> group = edit.before().findGroup(user.name);
  if (!group)
    return;
  bool isShared = false;
  for (const UserEntry &other : edit.before().users())
    isShared |= other.group == group->id && other.name != user.name;
  if (group->id != user.group)
    proc.warn("group ", user.name, " not removed because it is not the primary group of user ", user.name, '.');
  else if (!edit.groupRow(user.name).get(kMembersField).empty())
    proc.warn("group ", user.name, " not removed because it has other members.");
  else if (isShared && !forces)
    proc.warn("group ", user.name, " is the primary group of another user and is not removed.");
  else
    edit.removeGroup(user.name);
}

int removeFiles(Process &proc, const UserEntry &user, bool forces) {
  const String mail = concat("/var/mail/", user.name);
  if (proc.files().unlink(mail).is(ENOENT))
    proc.warn(user.name, " mail spool (", mail, ") not found");
  const Result<Stat> home = proc.files().stat(user.home);
  if (!home) {
    proc.warn(user.name, " home directory (", user.home, ") not found");
    return 0;
  }
  if (home->owner.user != user.id && !forces)
    proc.die(kHomeFailure, user.home, " not owned by ", user.name, ", not removing");
  if (removeHome(proc, user.home))
    proc.die(kHomeFailure, "error removing directory ", user.home);
  return 0;
}

int runUserdel(Process &proc, UserdelOptions &options, Args operands) {
  shortenName(proc);
  if (operands.size() != 1)
    dieWithHelp(proc, userdelCommand);
  AccountEdit edit(proc, AccountEdit::Subject::Users);
  const std::optional<UserEntry> user = edit.before().findUser(operands[0]);
  if (!user)
    proc.die(kNoSuchAccount, "user '", operands[0], "' does not exist");
  if (reportIfBusy(proc, *user) && !options.forces)
    return kAccountBusy;
  edit.removeUser(user->name);
  if (Settings(proc, kLoginDefinitions).isOn("USERGROUPS_ENAB", true))
    removeOwnGroup(proc, edit, *user, options.forces);
  edit.commit();
  return options.removesFiles ? removeFiles(proc, *user, options.forces) : 0;
}

} // namespace

extern constexpr Command userdelCommand = makeCommand<runUserdel>({.name = "userdel",
                                                                   .usage = "[options] LOGIN",
                                                                   .summary = "Remove a user.",
                                                                   .options = kOptions,
                                                                   .usageStatus = kBadUsage,
                                                                   .version = kShadowVersion});

} // namespace vshvm
