// id, whoami and groups.
#include "coreutils/common/arguments.h"
#include "coreutils/common/modes.h"

namespace vshvm {
namespace {

struct IdOptions {
  bool showsUser = false, showsGroup = false, showsGroups = false, showsNames = false, showsReal = false;
  char terminator = '\n';
};

void rejectContext(Process &proc, IdOptions &, std::string_view) {
  proc.die(1, "--context (-Z) works only on an SELinux-enabled kernel");
}

constexpr Option kOptions[] = {
    noEffect('a', "", "", "show everything"),
    handler<rejectContext>('Z', "context", "", "fail, as there are no security contexts"),
    flag<&IdOptions::showsGroup>('g', "group", "show only the group"),
    flag<&IdOptions::showsGroups>('G', "groups", "show all the groups"),
    flag<&IdOptions::showsNames>('n', "name", "with -u, -g or -G, show names"),
    flag<&IdOptions::showsReal>('r', "real", "with -u, -g or -G, show the real identity"),
    flag<&IdOptions::showsUser>('u', "user", "show only the user"),
    flag<&IdOptions::terminator, '\0'>('z', "zero", "end with NUL"),
};

constexpr std::string_view kSelf[] = {"user"};

int warnOfUser(Process &proc, std::string_view name) { return proc.warn(quoted(proc, name), ": no such user"); }

int runId(Process &proc, IdOptions &options, Args users) {
  const int choices = options.showsUser + options.showsGroup + options.showsGroups;
  if (choices > 1)
    return proc.warn("cannot print \"only\" of more than one choice");
  if (choices == 0 && (options.showsNames || options.showsReal))
    return proc.warn("cannot print only names or real IDs in default format");
  if (choices == 0 && options.terminator == '\0')
    return proc.warn("option --zero not permitted in default format");
  const String both = concat(kUserId, '(', ownerName(kUserId), ')');
  int status = 0;
  for (const std::string_view user : users.empty() ? kSelf : users) {
    if (findOwner(user) != kUserId)
      status = warnOfUser(proc, user);
    else if (choices == 0)
      proc.out().print("uid=", both, " gid=", both, " groups=", both, '\n');
    else
      proc.out().writeLine(options.showsNames ? String(ownerName(kUserId)) : concat(kUserId), options.terminator);
  }
  return status;
}

int runWhoami(Process &proc, NoOptions &, Args operands) {
  requireOperands(proc, operands, 0, 0);
  proc.out().writeLine(ownerName(kUserId));
  return 0;
}

int runGroups(Process &proc, NoOptions &, Args users) {
  int status = 0;
  for (const std::string_view user : users.empty() ? kSelf : users) {
    if (user != ownerName(kUserId))
      status = warnOfUser(proc, user);
    else
      proc.out().print(users.empty() ? "" : concat(user, " : "), user, '\n');
  }
  return status;
}

} // namespace

extern constexpr Command idCommand = makeCommand<runId>({.name = "id",
                                                         .usage = "[OPTION]... [USER]...",
                                                         .summary = "Write a user's number and groups.",
                                                         .options = kOptions});
extern constexpr Command whoamiCommand =
    makeCommand<runWhoami>({.name = "whoami", .usage = "", .summary = "Write the user's name."});
extern constexpr Command groupsCommand =
    makeCommand<runGroups>({.name = "groups", .usage = "[USER]...", .summary = "Write a user's groups."});

} // namespace vshvm
