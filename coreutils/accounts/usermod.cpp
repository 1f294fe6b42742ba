#include "coreutils/accounts/account_edit.h"
#include "coreutils/accounts/homes.h"
#include "coreutils/accounts/tool.h"
#include "coreutils/files/move_across.h"

namespace vshvm {

extern const Command usermodCommand;

namespace {

struct UsermodOptions {
  std::optional<std::string_view> comment, home, expiry, inactiveDays, group, otherGroups, name, password, shell, id;
  bool appends = false, removes = false, allowsBadNames = false, locks = false, unlocks = false, movesHome = false,
       sharesId = false;

  bool changesShadow() const { return expiry || inactiveDays || password || locks || unlocks; }
  bool changesAnything() const {
    return changesShadow() || comment || home || group || otherGroups || name || shell || id;
  }
};

constexpr Option kOptions[] = {
    flag<&UsermodOptions::appends>('a', "append", "with -G, add to the groups"),
    flag<&UsermodOptions::allowsBadNames>('b', "badname", "take any name that can be stored"),
    value<&UsermodOptions::comment>('c', "comment", "TEXT", "the full name"),
    value<&UsermodOptions::home>('d', "home", "DIR", "the home"),
    value<&UsermodOptions::expiry>('e', "expiredate", "DATE", "when the account ends"),
    value<&UsermodOptions::inactiveDays>('f', "inactive", "DAYS", "how long it outlasts its password"),
    value<&UsermodOptions::group>('g', "gid", "GROUP", "its own group"),
    value<&UsermodOptions::otherGroups>('G', "groups", "LIST", "its other groups"),
    helpLetter<usermodCommand>(),
    value<&UsermodOptions::name>('l', "login", "NAME", "its name"),
    flag<&UsermodOptions::locks>('L', "lock", "make the password unusable"),
    flag<&UsermodOptions::movesHome>('m', "move-home", "with -d, move the files"),
    flag<&UsermodOptions::sharesId>('o', "non-unique", "with -u, allow a number that is in use"),
    value<&UsermodOptions::password>('p', "password", "HASH", "the password, already hashed"),
    flag<&UsermodOptions::removes>('r', "remove", "with -G, leave the groups"),
    value<&UsermodOptions::shell>('s', "shell", "PROGRAM", "the shell"),
    value<&UsermodOptions::id>('u', "uid", "NUMBER", "its number"),
    flag<&UsermodOptions::unlocks>('U', "unlock", "undo -L"),
};

std::string_view conflictIn(const UsermodOptions &options) {
  if (options.appends && !options.otherGroups)
    return "-a flag is only allowed with the -G flag";
  if (options.removes && !options.otherGroups)
    return "-r flag is only allowed with the -G flag";
  if (options.appends && options.removes)
    return "-r and -a are mutually exclusive flags";
  if (options.locks + options.unlocks + options.password.has_value() > 1)
    return "the -L, -p, and -U flags are exclusive";
  if (options.sharesId && !options.id)
    return "-o flag is only allowed with the -u flag";
  if (options.movesHome && !options.home)
    return "-m flag is only allowed with the -d flag";
  return options.changesAnything() ? "" : "no options";
}

void checkFields(Process &proc, const UsermodOptions &options) {
  for (const std::optional<std::string_view> &field : {options.comment, options.home, options.password})
    checkField(proc, field, "field");
  if (options.home && !options.home->starts_with('/'))
    proc.die(kBadArgument, "homedir must be an absolute path");
  if (options.name)
    checkUserName(proc, *options.name, options.allowsBadNames);
  checkShell(proc, options.shell);
}

void changeShadow(Process &proc, const UsermodOptions &options, AccountEdit &edit, std::string_view name) {
  if (options.password)
    edit.setPassword(name, *options.password);
  AccountRow &row = edit.shadowOf(name);
  if (const std::optional<String> expiry = checkDate(proc, options.expiry))
    row.set(kExpiryField, *expiry);
  if (const std::optional<String> days = checkDays(proc, options.inactiveDays))
    row.set(kInactiveDaysField, *days);
  if (options.locks)
    edit.lockPassword(name);
  if (options.unlocks && !edit.unlockPassword(name))
    proc.warn("unlocking the user's password would result in a passwordless account.\n"
              "You should set a password with usermod -p to unlock this user's password.");
}

void changeGroups(Process &proc, const UsermodOptions &options, AccountEdit &edit, std::string_view name) {
  const Vector<std::string_view> listed = checkGroups(proc, edit.before(), *options.otherGroups);
  if (!options.appends && !options.removes) {
    for (const GroupEntry &group : edit.before().groups()) {
      proc.work(listed.size());
      if (group.hasMember(name) && std::find(listed.begin(), listed.end(), group.name) == listed.end())
        edit.removeMember(group.name, name);
    }
  }
  for (const std::string_view group : listed) {
    if (options.removes)
      edit.removeMember(group, name);
    else
      edit.addMember(group, name);
  }
}

void moveHome(Process &proc, std::string_view from, std::string_view to) {
  if (proc.files().stat(to))
    proc.die(kHomeFailure, "directory ", to, " exists");
  const Result<Stat> old = proc.files().stat(from);
  if (!old)
    return;
  if (!old->isDirectory())
    proc.die(kHomeFailure, "The previous home directory (", from,
             ") was not a directory. It is not removed and no home directories are created.");
  const Error error = proc.files().rename(from, to);
  if (error && (!error.is(EXDEV) || moveAcross(proc, from, to, Replace::No, false)))
    proc.die(kHomeFailure, "cannot rename directory ", from, " to ", to);
}

void updateHome(Process &proc, const UsermodOptions &options, const UserEntry &old, const UserEntry &user) {
  if (options.movesHome && user.home != old.home)
    moveHome(proc, old.home, user.home);
  const Owner from{old.id, old.group}, to{user.id, user.group};
  const Result<Stat> home = proc.files().stat(user.home);
  // A home that is someone else's, such as /, is left alone.
  if (from == to || !home || (home->owner.user != old.id && home->owner.user != user.id))
    return;
  if (changeOwnersInHome(proc, user.home, from, to))
    proc.die(kHomeFailure, "Failed to change ownership of the home directory");
}

int runUsermod(Process &proc, UsermodOptions &options, Args operands) {
  shortenName(proc);
  checkFields(proc, options);
  const std::optional<AccountId> id = checkId(proc, options.id, "user");
  if (operands.size() != 1)
    dieWithHelp(proc, usermodCommand);
  if (!conflictIn(options).empty())
    dieWithHelp(proc, usermodCommand, conflictIn(options));

  AccountEdit edit(proc, AccountEdit::Subject::Users);
  const std::optional<UserEntry> old = edit.before().findUser(operands[0]);
  if (!old)
    proc.die(kNoSuchAccount, "user '", operands[0], "' does not exist");
  const UserEntry user{.name = options.name.value_or(old->name),
                       .password = old->password,
                       .id = id.value_or(old->id),
                       .group = options.group ? checkGroup(proc, edit.before(), *options.group).id : old->group,
                       .comment = options.comment.value_or(old->comment),
                       .home = options.home.value_or(old->home),
                       .shell = options.shell.value_or(old->shell)};
  const bool changesIdentity = user.name != old->name || user.id != old->id || user.home != old->home;
  if (!changesIdentity && user.group == old->group && user.comment == old->comment && user.shell == old->shell &&
      !options.changesShadow() && !options.otherGroups) {
    proc.out().print(proc.name, ": no changes\n");
    return 0;
  }
  if (user.name != old->name && edit.before().findUser(user.name))
    proc.die(kNameInUse, "user '", user.name, "' already exists");
  if (user.id != old->id && !options.sharesId && edit.before().findUser(user.id))
    proc.die(kIdInUse, "UID '", user.id, "' already exists");
  if (changesIdentity && reportIfBusy(proc, *old))
    return kAccountBusy;

  AccountRow &row = edit.userRow(old->name);
  row.set(kUserIdField, concat(user.id));
  row.set(kUserGroupField, concat(user.group));
  row.set(kCommentField, user.comment);
  row.set(kHomeField, user.home);
  if (options.shell)
    row.set(kShellField, user.shell);
  if (options.changesShadow())
    changeShadow(proc, options, edit, old->name);
  if (options.otherGroups)
    changeGroups(proc, options, edit, old->name);
  if (user.name != old->name)
    edit.renameUser(old->name, user.name);
  edit.commit();
  updateHome(proc, options, *old, user);
  return 0;
}

} // namespace

extern constexpr Command usermodCommand = makeCommand<runUsermod>({.name = "usermod",
                                                                   .usage = "[options] LOGIN",
                                                                   .summary = "Change a user.",
                                                                   .options = kOptions,
                                                                   .usageStatus = kBadUsage,
                                                                   .version = kShadowVersion});

} // namespace vshvm
