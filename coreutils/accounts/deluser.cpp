// Debian's deluser and delgroup.
#include "coreutils/accounts/account_edit.h"
#include "coreutils/accounts/crontab.h"
#include "coreutils/accounts/front_end.h"
#include "coreutils/accounts/homes.h"
#include "coreutils/accounts/tool.h"

namespace vshvm {

extern const Command deluserCommand, userdelCommand, groupdelCommand;

namespace {

constexpr int kNoUser = 2, kNoGroup = 3, kNotEmpty = 5, kNotMember = 6, kOwnGroup = 7, kIsRoot = 9;

struct DeluserOptions {
  bool removesGroup = false, onlyIfEmpty = false, isQuiet = false, removesHome = false, onlySystem = false,
       mayRemoveRoot = false;
};

constexpr Option kOptions[] = {
    flag<&DeluserOptions::removesGroup>(0, "group", "remove a group"),
    helpLetter<deluserCommand>(),
    flag<&DeluserOptions::mayRemoveRoot>(0, "no-preserve-root", "allow root to be removed"),
    flag<&DeluserOptions::onlyIfEmpty>(0, "only-if-empty", "keep a group that has members"),
    flag<&DeluserOptions::isQuiet>('q', "quiet", "show only warnings and errors"),
    flag<&DeluserOptions::removesHome>(0, "remove-home", "remove the home and the mail too"),
    flag<&DeluserOptions::onlySystem>(0, "system", "remove only a system user or group"),
    flag<&DeluserOptions::isQuiet, false>(0, "verbose", "show each step, as by default"),
};

class Deleter : FrontEnd {
public:
  Deleter(Process &proc, const DeluserOptions &options)
      : FrontEnd(proc, options.isQuiet), options_(options), accounts_(proc) {}

  int removeMember(std::string_view userName, std::string_view groupName) {
    AccountEdit edit(proc_, AccountEdit::Subject::Groups);
    const std::optional<UserEntry> user = edit.before().findUser(userName);
    const std::optional<GroupEntry> group = edit.before().findGroup(groupName);
    if (!user)
      proc_.die(kNoUser, "The user `", userName, "' does not exist.");
    if (!group)
      proc_.die(kNoGroup, "The group `", groupName, "' does not exist.");
    if (user->group == group->id)
      proc_.die(kOwnGroup, "You may not remove the user from their primary group.");
    if (!edit.removeMember(groupName, userName))
      proc_.die(kNotMember, "The user `", userName, "' is not a member of group `", groupName, "'.");
    edit.commit();
    say("Removing user `", userName, "' from group `", groupName, "' ...\nDone.");
    return 0;
  }

  int removeGroup(std::string_view name) {
    const std::optional<GroupEntry> group = accounts_.findGroup(name);
    if (!group) {
      note("The group `", name, "' does not exist.");
      return options_.onlySystem ? 0 : kNoGroup;
    }
    if (options_.onlySystem && !isSystem("GID", group->id))
      proc_.die(kNoGroup, "The group `", name, "' is not a system group. Exiting.");
    if (options_.onlyIfEmpty && !group->members.empty())
      proc_.die(kNotEmpty, "The group `", name, "' is not empty!");
    say("Removing group `", name, "' ...");
    return finishWith(groupdelCommand, name);
  }

  int removeUser(std::string_view name) {
    const std::optional<UserEntry> user = accounts_.findUser(name);
    if (!user && options_.onlySystem) {
      note("The user `", name, "' does not exist, but --system was given. Exiting.");
      return 0;
    }
    if (!user)
      proc_.die(kNoUser, "The user `", name, "' does not exist.");
    if (options_.onlySystem && !isSystem("UID", user->id))
      return proc_.warn("The user `", name, "' is not a system user. Exiting.");
    if (user->id == kRootId && !options_.mayRemoveRoot) {
      proc_.out().write("WARNING: You are just about to delete the root account (uid 0)\n"
                        "Usually this is never required as it may render the whole system unusable\n"
                        "If you really want this, call deluser with parameter --no-preserve-root\n"
                        "Stopping now without having performed any action\n");
      return kIsRoot;
    }
    if (options_.removesHome)
      removeFiles(*user);
    say("Removing crontab ...");
    proc_.files().unlink(concat(kCrontabDirectory, '/', name));
    say("Removing user `", name, "' ...");
    return finishWith(userdelCommand, name);
  }

private:
  bool isSystem(std::string_view kind, AccountId id) {
    return adduserRange(Settings(proc_, kAdduserSettings), kind, true).has(id);
  }

  void removeFiles(const UserEntry &user) {
    say("Looking for files to backup/remove ...");
    proc_.files().unlink(concat("/var/mail/", user.name));
    // The homes of system accounts, such as /usr/sbin, are not theirs.
    const Result<Stat> home = proc_.files().stat(user.home);
    if (!home || home->owner.user != user.id)
      return;
    say("Removing files ...");
    if (const Error error = removeHome(proc_, user.home))
      proc_.warn("Cannot remove `", user.home, "': ", error.message());
  }

  int finishWith(const Command &command, std::string_view name) {
    if (const int status = run(command, {name}))
      return proc_.warn("`/sbin/", command.name, ' ', name, "' returned error code ", status, ". Exiting.");
    say("Done.");
    return 0;
  }

  const DeluserOptions &options_;
  Accounts accounts_;
};

template <bool kIsDelgroup> int runDeluser(Process &proc, DeluserOptions &options, Args names) {
  shortenName(proc);
  if (!proc.credentials.isRoot())
    return proc.warn("Only root may remove a user or group from the system.");
  if (names.empty() || names.size() > 2)
    return proc.warn("Only one or two names allowed.");
  Deleter deleter(proc, options);
  if (names.size() == 2)
    return deleter.removeMember(names[0], names[1]);
  return kIsDelgroup || options.removesGroup ? deleter.removeGroup(names[0]) : deleter.removeUser(names[0]);
}

} // namespace

extern constexpr Command deluserCommand =
    makeCommand<runDeluser<false>>({.name = "deluser",
                                    .usage = "[OPTION]... USER [GROUP]",
                                    .summary = "Remove a user, or take a user out of a group.",
                                    .options = kOptions,
                                    .version = kAdduserVersion});
extern constexpr Command delgroupCommand = makeCommand<runDeluser<true>>({.name = "delgroup",
                                                                          .usage = "[OPTION]... GROUP",
                                                                          .summary = "Remove a group.",
                                                                          .options = kOptions,
                                                                          .version = kAdduserVersion});

} // namespace vshvm
