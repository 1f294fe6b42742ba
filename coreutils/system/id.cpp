// id, whoami and groups.
#include "coreutils/common/arguments.h"
#include "coreutils/common/owners.h"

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

struct Identity {
  Owner real, effective;
  Vector<AccountId> groups; // The effective one first.

  explicit Identity(const Credentials &credentials)
      : real(credentials.real), effective(credentials.effective), groups{effective.group} {
    for (const AccountId group : credentials.otherGroups())
      if (group != effective.group)
        groups.push_back(group);
  }
  Identity(Accounts &accounts, const UserEntry &user)
      : real{user.id, user.group}, effective(real), groups(accounts.groupsOf(user)) {}
};

class IdWriter {
public:
  IdWriter(Process &proc, const IdOptions &options) : proc_(proc), options_(options), accounts_(proc) {}

  int status() const { return status_; }

  // Empty after a message.
  std::optional<Identity> find(std::string_view text, bool mayBeNumber) {
    std::optional<UserEntry> user = accounts_.findUser(text);
    const std::optional<AccountId> id = parseIdOperand(text);
    if (!user && id && mayBeNumber)
      user = accounts_.findUser(*id);
    if (user)
      return Identity(accounts_, *user);
    status_ = proc_.warn(quoted(proc_, text), ": no such user");
    return std::nullopt;
  }

  void write(const Identity &identity) {
    const Owner chosen = options_.showsReal ? identity.real : identity.effective;
    if (options_.showsUser)
      writeOne("user", chosen.user);
    else if (options_.showsGroup)
      writeOne("group", chosen.group);
    else if (options_.showsGroups)
      writeGroups(identity);
    else
      writeAll(identity);
    proc_.out().put(options_.terminator);
  }

private:
  std::string_view nameOf(std::string_view kind, AccountId id) {
    return kind == "user" ? accounts_.userName(id) : accounts_.groupName(id);
  }

  void writeOne(std::string_view kind, AccountId id) {
    const std::string_view name = options_.showsNames ? nameOf(kind, id) : "";
    if (options_.showsNames && name.empty())
      status_ = proc_.warn("cannot find name for ", kind, " ID ", id);
    if (name.empty())
      proc_.out().print(id);
    else
      proc_.out().write(name);
  }

  void writeGroups(const Identity &identity) {
    writeOne("group", identity.real.group);
    for (const AccountId group : identity.groups) {
      if (group != identity.real.group) {
        proc_.out().put(options_.terminator == '\0' ? '\0' : ' ');
        writeOne("group", group);
      }
    }
  }

  void writeBoth(std::string_view label, std::string_view kind, AccountId id) {
    const std::string_view name = nameOf(kind, id);
    proc_.out().print(label, id);
    if (!name.empty())
      proc_.out().print('(', name, ')');
  }

  void writeAll(const Identity &identity) {
    writeBoth("uid=", "user", identity.real.user);
    writeBoth(" gid=", "group", identity.real.group);
    if (identity.effective.user != identity.real.user)
      writeBoth(" euid=", "user", identity.effective.user);
    if (identity.effective.group != identity.real.group)
      writeBoth(" egid=", "group", identity.effective.group);
    for (size_t i = 0; i < identity.groups.size(); ++i)
      writeBoth(i == 0 ? " groups=" : ",", "group", identity.groups[i]);
  }

  Process &proc_;
  const IdOptions &options_;
  Accounts accounts_;
  int status_ = 0;
};

int runId(Process &proc, IdOptions &options, Args users) {
  const int choices = options.showsUser + options.showsGroup + options.showsGroups;
  if (choices > 1)
    return proc.warn("cannot print \"only\" of more than one choice");
  if (choices == 0 && (options.showsNames || options.showsReal))
    return proc.warn("cannot print only names or real IDs in default format");
  if (choices == 0 && options.terminator == '\0')
    return proc.warn("option --zero not permitted in default format");
  IdWriter writer(proc, options);
  if (users.empty())
    writer.write(Identity(proc.credentials));
  for (const std::string_view user : users) {
    const std::optional<Identity> identity = writer.find(user, true);
    if (identity)
      writer.write(*identity);
    if (identity && options.showsGroups && options.terminator == '\0' && users.size() > 1)
      proc.out().put('\0');
  }
  return writer.status();
}

int runWhoami(Process &proc, NoOptions &, Args operands) {
  requireOperands(proc, operands, 0, 0);
  Accounts accounts(proc);
  const std::optional<UserEntry> user = accounts.findUser(proc.credentials.effective.user);
  if (!user)
    return proc.warn("cannot find name for user ID ", proc.credentials.effective.user);
  proc.out().writeLine(user->name);
  return 0;
}

int runGroups(Process &proc, NoOptions &, Args users) {
  const IdOptions options{.showsGroups = true, .showsNames = true};
  IdWriter writer(proc, options);
  if (users.empty())
    writer.write(Identity(proc.credentials));
  for (const std::string_view user : users) {
    if (const std::optional<Identity> identity = writer.find(user, false)) {
      proc.out().print(user, " : ");
      writer.write(*identity);
    }
  }
  return writer.status();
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
