// Debian's adduser and addgroup.
#include "coreutils/accounts/account_edit.h"
#include "coreutils/accounts/free_ids.h"
#include "coreutils/accounts/front_end.h"
#include "coreutils/accounts/homes.h"
#include "coreutils/accounts/passwords.h"
#include "coreutils/accounts/tool.h"

#include <algorithm>

namespace vshvm {

extern const Command adduserCommand, passwdCommand;

namespace {

constexpr std::string_view kNoHome = "/nonexistent", kNoShell = "/usr/sbin/nologin";
constexpr AccountId kNoGroup = 65534;

enum class Names : uint8_t { Usual, Bad, All };

struct AdduserOptions {
  std::optional<std::string_view> id, groupId, firstId, lastId, firstGroupId, lastGroupId, group, comment, home, shell;
  std::string_view configuration = kAdduserSettings;
  Names names = Names::Usual;
  bool isSystem = false, makesGroup = false, makesNoHome = false, disablesPassword = false, disablesLogin = false,
       addsExtraGroups = false, isQuiet = false;
};

constexpr Option kOptions[] = {
    flag<&AdduserOptions::addsExtraGroups>(0, "add-extra-groups", "also join the EXTRA_GROUPS"),
    flag<&AdduserOptions::addsExtraGroups>(0, "add_extra_groups", ""),
    flag<&AdduserOptions::names, Names::All>(0, "allow-all-names", "take any name that useradd takes"),
    flag<&AdduserOptions::names, Names::Bad>(0, "allow-bad-names", "take capitals, dots and @ in the name"),
    flag<&AdduserOptions::names, Names::Bad>(0, "allow-badname", ""),
    flag<&AdduserOptions::names, Names::Bad>(0, "force-badname", ""),
    value<&AdduserOptions::comment>(0, "comment", "TEXT", "the full name, so as not to be asked"),
    value<&AdduserOptions::comment>(0, "gecos", "TEXT", ""),
    value<&AdduserOptions::configuration>('c', "conf", "FILE", "in place of /etc/adduser.conf"),
    flag<&AdduserOptions::disablesLogin>(0, "disabled-login", "set no password, and no usable shell"),
    flag<&AdduserOptions::disablesPassword>(0, "disabled-password", "set no password"),
    value<&AdduserOptions::firstId>(0, "firstuid", "NUMBER", "the lowest number to give a user"),
    value<&AdduserOptions::lastId>(0, "lastuid", "NUMBER", "the highest"),
    value<&AdduserOptions::firstGroupId>(0, "firstgid", "NUMBER", "the lowest number to give a group"),
    value<&AdduserOptions::lastGroupId>(0, "lastgid", "NUMBER", "the highest"),
    value<&AdduserOptions::groupId>(0, "gid", "NUMBER", "the user's group, or the number of a new group"),
    flag<&AdduserOptions::makesGroup>(0, "group", "add a group; with --system, a user and its group"),
    helpLetter<adduserCommand>(),
    value<&AdduserOptions::home>(0, "home", "DIR", "the home"),
    value<&AdduserOptions::group>(0, "ingroup", "GROUP", "the user's group"),
    flag<&AdduserOptions::makesNoHome>(0, "no-create-home", "do not make the home"),
    flag<&AdduserOptions::isQuiet>('q', "quiet", "show only warnings and errors"),
    value<&AdduserOptions::shell>(0, "shell", "PROGRAM", "the shell"),
    flag<&AdduserOptions::isSystem>(0, "system", "add a system user or group"),
    value<&AdduserOptions::id>('u', "uid", "NUMBER", "the user's number"),
    flag<&AdduserOptions::isQuiet, false>(0, "verbose", "show each step, as by default"),
};

// Whether it is as `^[FIRST][REST]*\$?$`, where both also have the small letters and REST the digits, - and _.
bool hasForm(std::string_view name, bool allowsCapitals, std::string_view first, std::string_view rest) {
  const auto isLetter = [&](char c) { return isLower(c) || (allowsCapitals && isUpper(c)); };
  if (!isLetter(name[0]) && !contains(first, name[0]))
    return false;
  name.remove_suffix(name.ends_with('$'));
  return std::all_of(name.begin(), name.end(),
                     [&](char c) { return isLetter(c) || isDigit(c) || c == '-' || c == '_' || contains(rest, c); });
}

class Adder : FrontEnd {
public:
  Adder(Process &proc, const AdduserOptions &options)
      : FrontEnd(proc, options.isQuiet), options_(options), settings_(proc, options.configuration) {}

  int addMember(std::string_view user, std::string_view group) {
    AccountEdit edit(proc_, AccountEdit::Subject::Groups);
    if (!edit.before().findUser(user))
      return proc_.warn("The user `", user, "' does not exist.");
    if (!edit.before().findGroup(group))
      return proc_.warn("The group `", group, "' does not exist.");
    if (!edit.addMember(group, user)) {
      note("The user `", user, "' is already a member of `", group, "'.");
      return 0;
    }
    edit.commit();
    say("Adding user `", user, "' to group `", group, "' ...\nDone.");
    return 0;
  }

  int addGroup(std::string_view name) {
    checkName(name);
    AccountEdit edit(proc_, AccountEdit::Subject::Groups);
    std::optional<AccountId> id = numberOf(options_.groupId, "gid");
    if (const std::optional<GroupEntry> old = edit.before().findGroup(name))
      return meetExistingGroup(*old, id);
    if (id && edit.before().findGroup(*id))
      return proc_.warn("The GID `", *id, "' is already in use.");
    if (!id)
      id = chooseGroupId(edit.before());
    edit.addGroup(name, *id);
    edit.commit();
    say("Adding group `", name, "' (GID ", *id, ") ...\nDone.");
    return 0;
  }

  int addUser(std::string_view name) {
    checkName(name);
    const String home = homeOf(name);
    const String comment = options_.comment ? commentOf(*options_.comment) : String();
    NewUser user{.name = name, .comment = comment, .home = home, .shell = shell(), .isSystem = options_.isSystem};
    if (!home.starts_with('/'))
      return proc_.warn("The home dir must be an absolute path.");
    for (const std::string_view field : {user.comment, user.home, user.shell})
      if (!isValidField(field))
        return proc_.warn("invalid field '", field, '\'');
    AccountEdit edit(proc_, AccountEdit::Subject::Users);
    if (const std::optional<UserEntry> old = edit.before().findUser(name))
      return meetExistingUser(*old);
    const String steps = enter(edit, user);
    const Vector<std::string_view> extraGroups = joinExtraGroups(edit, user);
    edit.commit();
    say(steps);
    if (options_.isSystem && user.id > rangeOf("UID", {}, {}).last)
      proc_.printError("useradd warning: ", name, "'s uid ", user.id, " is greater than SYS_UID_MAX 999\n");
    setUpHome(user);
    if (options_.isSystem)
      return 0;
    if (!options_.disablesPassword && !options_.disablesLogin)
      askForPassword(name);
    if (!options_.comment)
      askForComment(name);
    reportExtraGroups(name, extraGroups);
    return 0;
  }

private:
  void checkName(std::string_view name) {
    if (isAllDigits(name))
      proc_.die(1, "To avoid ambiguity with numerical UIDs, usernames which\n"
                   "            consist of only digits are not allowed.");
    if (!isValidAccountName(name))
      proc_.die(1, name.size() > 32 ? "Usernames must be no more than 32 bytes in length."
                                    : "To avoid problems, the username must not start with a\n"
                                      "            dash, plus sign, or tilde, and it must not contain any of the\n"
                                      "            following: colon, comma, slash, or any whitespace characters\n"
                                      "            including spaces, tabs, and newlines.");
    if (hasForm(name, options_.isSystem, options_.isSystem ? "_" : "", ""))
      return;
    if (options_.names == Names::All || (options_.names == Names::Bad && hasForm(name, true, "_.0123456789", ".@")))
      return say("Allowing use of questionable username.");
    const std::string_view variable = options_.isSystem ? "SYS_NAME_REGEX" : "NAME_REGEX";
    proc_.die(1, "Please enter a username matching the regular expression\n            configured via the ", variable,
              " configuration variable.  Use the\n            `--allow-bad-names' option to relax this check or "
              "reconfigure\n            ",
              variable, " in configuration.");
  }

  std::optional<AccountId> numberOf(std::optional<std::string_view> text, std::string_view option) {
    const std::optional<AccountId> id = parseAccountId(text.value_or(""));
    if (text && !id)
      proc_.die(1, "Value \"", *text, "\" invalid for option ", option, " (number expected)");
    return id;
  }

  // `kind` is UID or GID.
  IdRange rangeOf(std::string_view kind, std::optional<std::string_view> first, std::optional<std::string_view> last) {
    IdRange range = adduserRange(settings_, kind, options_.isSystem);
    if (first)
      range.first = *numberOf(first, kind == "UID" ? "firstuid" : "firstgid");
    if (last)
      range.last = *numberOf(last, kind == "UID" ? "lastuid" : "lastgid");
    return range;
  }

  int meetExistingGroup(const GroupEntry &old, std::optional<AccountId> id) {
    if (!options_.isSystem)
      return proc_.warn("The group `", old.name, "' already exists.");
    if (id && *id != old.id)
      return proc_.warn("The group `", old.name, "' already exists, but has a different GID. Exiting.");
    if (old.id > rangeOf("GID", {}, {}).last)
      return proc_.warn("The group `", old.name, "' already exists and is not a system group. Exiting.");
    note("The group `", old.name, "' already exists as a system group. Exiting.");
    return 0;
  }

  int meetExistingUser(const UserEntry &old) {
    if (!options_.isSystem)
      return proc_.warn("The user `", old.name, "' already exists.");
    if (numberOf(options_.id, "uid").value_or(old.id) != old.id)
      return proc_.warn("The user `", old.name, "' already exists with a different UID. Exiting.");
    if (old.id > rangeOf("UID", {}, {}).last)
      return proc_.warn("The user `", old.name, "' already exists, but is not a system user. Exiting.");
    say("The system user `", old.name, "' already exists. Exiting.");
    return 0;
  }

  String homeOf(std::string_view name) const {
    if (options_.home || options_.isSystem)
      return String(options_.home.value_or(kNoHome));
    return concat(settings_.text("DHOME", "/home"), '/', name);
  }

  std::string_view shell() const {
    const bool hasNone = options_.isSystem || options_.disablesLogin;
    return options_.shell.value_or(hasNone ? kNoShell : settings_.text("DSHELL", "/bin/bash"));
  }

  // As chfn leaves it: the name, the room and two telephone numbers, and perhaps more.
  static String commentOf(std::string_view text) {
    String comment(text);
    for (auto commas = std::count(text.begin(), text.end(), ','); commas < 3; ++commas)
      comment += ',';
    return comment;
  }

  // Empty if the user gets a new group.
  std::optional<GroupEntry> existingGroup(Accounts &accounts, std::string_view user) {
    if (options_.groupId) {
      const std::optional<GroupEntry> group = accounts.findGroup(*numberOf(options_.groupId, "gid"));
      if (!group)
        proc_.die(1, "The GID ", *options_.groupId, " does not exist.");
      return group;
    }
    if (options_.group) {
      const std::optional<GroupEntry> group = accounts.findGroup(*options_.group);
      if (!group)
        proc_.die(1, "The group `", *options_.group, "' does not exist.");
      return group;
    }
    if (options_.isSystem && !options_.makesGroup)
      return accounts.findGroup("nogroup").value_or(GroupEntry{"nogroup", "x", kNoGroup, {}});
    const std::optional<GroupEntry> namesake = accounts.findGroup(user);
    if (namesake && !options_.isSystem)
      proc_.die(1, "The group `", user, "' already exists.");
    return namesake;
  }

  AccountId chooseGroupId(Accounts &accounts) {
    UsedIds used;
    used.addGroups(accounts);
    IdRange range = rangeOf("GID", options_.firstGroupId, options_.lastGroupId);
    if (options_.isSystem && !options_.firstGroupId)
      range.first = std::max<int64_t>(range.first, 101); // 100 is for `users`.
    const std::optional<AccountId> id = used.lowestFree(range);
    if (!id)
      proc_.die(1, "No GID is available in the range ", range.first, '-', range.last, '.');
    return *id;
  }

  AccountId chooseId(Accounts &accounts, bool isAlsoForGroup) {
    if (const std::optional<AccountId> id = numberOf(options_.id, "uid")) {
      if (accounts.findUser(*id))
        proc_.die(1, "The UID ", *id, " is already in use.");
      if (isAlsoForGroup && accounts.findGroup(*id))
        proc_.die(1, "The GID ", *id, " is already in use.");
      return *id;
    }
    UsedIds used;
    used.addUsers(accounts);
    if (isAlsoForGroup)
      used.addGroups(accounts);
    const IdRange range = rangeOf("UID", options_.firstId, options_.lastId);
    const std::optional<AccountId> id = used.lowestFree(range);
    if (!id)
      proc_.die(1, "No UID/GID pair is available in the range ", range.first, '-', range.last, '.');
    return *id;
  }

  // Gives the user its numbers and adds it. Returns what to say of that, once it is written.
  String enter(AccountEdit &edit, NewUser &user) {
    const std::optional<GroupEntry> group = existingGroup(edit.before(), user.name);
    const std::string_view name = user.name, groupName = group ? group->name : name;
    const bool sharesNumber = !group && (!options_.isSystem || options_.id);
    user.id = chooseId(edit.before(), sharesNumber);
    if (group)
      user.group = group->id;
    else
      user.group = sharesNumber ? user.id : chooseGroupId(edit.before());
    if (!group)
      edit.addGroup(name, user.group);
    edit.addUser(user, Settings(proc_, kLoginDefinitions));
    const String newGroup =
        group ? String()
              : concat("Adding new group `", name, "' (", options_.isSystem ? "GID " : "", user.group, ") ...\n");
    if (options_.isSystem)
      return concat("Adding system user `", name, "' (UID ", user.id, ") ...\n", newGroup, "Adding new user `", name,
                    "' (UID ", user.id, ") with group `", groupName, "' ...");
    return concat("Adding user `", name, "' ...\n", newGroup, "Adding new user `", name, "' (", user.id,
                  ") with group `", groupName, " (", user.group, ")' ...");
  }

  Vector<std::string_view> joinExtraGroups(AccountEdit &edit, const NewUser &user) {
    Vector<std::string_view> names, joined;
    if (options_.isSystem)
      return joined;
    if (options_.addsExtraGroups || settings_.isOn("ADD_EXTRA_GROUPS", false))
      names = split(settings_.text("EXTRA_GROUPS", "users"), ' ');
    names.push_back(settings_.text("USERS_GROUP", "users"));
    for (const std::string_view name : names) {
      const std::optional<GroupEntry> group = edit.before().findGroup(name);
      if (group && group->id != user.group && edit.addMember(name, user.name))
        joined.push_back(name);
    }
    return joined;
  }

  void reportExtraGroups(std::string_view user, Args groups) {
    String list;
    for (const std::string_view group : groups)
      append(list, list.empty() ? "" : ", ", group);
    if (!groups.empty())
      say("Adding new user `", user, "' to supplemental / extra groups `", list, "' ...");
    for (const std::string_view group : groups)
      say("Adding user `", user, "' to group `", group, "' ...");
  }

  void setUpHome(const NewUser &user) {
    if (user.home == kNoHome)
      return say("Not creating `", user.home, "'.");
    if (options_.makesNoHome)
      return say("Not creating home directory `", user.home, "'.");
    const Owner owner{user.id, user.group};
    if (const Result<Stat> old = proc_.files().stat(user.home)) {
      note("The home directory `", user.home, "' already exists.  Not touching this directory.");
      if (old->owner != owner)
        proc_.warn("Warning: The home directory `", user.home,
                   "' does not belong to the user you are currently creating.");
      return;
    }
    say("Creating home directory `", user.home, "' ...");
    const int64_t mode =
        options_.isSystem ? settings_.number("SYS_DIR_MODE", 0755) : settings_.number("DIR_MODE", 0700);
    if (const Error error = makeHome(proc_, user.home, owner, static_cast<unsigned>(mode)))
      proc_.die(1, "Couldn't create home directory `", user.home, "': ", error.message(), '.');
    if (options_.isSystem)
      return;
    const std::string_view skeleton = settings_.text("SKEL", "/etc/skel");
    say("Copying files from `", skeleton, "' ...");
    if (const Error error = fillHome(proc_, user.home, owner, skeleton))
      proc_.die(1, "Couldn't copy `", skeleton, "': ", error.message(), '.');
  }

  String ask(std::string_view question) {
    proc_.out().write(question);
    return String(trim(readAnswer(proc_).value_or("")));
  }

  void askForPassword(std::string_view name) {
    while (run(passwdCommand, {name}) != 0) {
      const String answer = ask("Try again? [y/N] ");
      if (answer.empty() || toLower(answer[0]) != 'y')
        break;
    }
  }

  void askForComment(std::string_view name) {
    constexpr std::string_view kQuestions[] = {"Full Name", "Room Number", "Work Phone", "Home Phone", "Other"};
    String parts[std::size(kQuestions)];
    for (String answer = "n"; !answer.empty() && toLower(answer[0]) == 'n';) {
      proc_.out().print("Changing the user information for ", name,
                        "\nEnter the new value, or press ENTER for the default\n");
      for (size_t i = 0; i < std::size(parts); ++i) {
        const String part = ask(concat('\t', kQuestions[i], " [", parts[i], "]: "));
        if (!isValidField(part))
          proc_.die(1, "invalid field '", part, '\'');
        if (!part.empty())
          parts[i] = part;
      }
      answer = ask("Is the information correct? [Y/n] ");
    }
    AccountEdit edit(proc_, AccountEdit::Subject::Users);
    if (AccountRow *row = edit.users().find(name))
      row->set(kCommentField,
               concat(parts[0], ',', parts[1], ',', parts[2], ',', parts[3], parts[4].empty() ? "" : ",", parts[4]));
    edit.commit();
  }

  const AdduserOptions &options_;
  const Settings settings_;
};

template <bool kIsAddgroup> int runAdduser(Process &proc, AdduserOptions &options, Args names) {
  shortenName(proc);
  if (!proc.credentials.isRoot())
    return proc.warn("Only root may add a user or group to the system.");
  if (names.empty() || names.size() > 2)
    return proc.warn("Only one or two names allowed.");
  if (names.size() == 2 && kIsAddgroup)
    return proc.warn("addgroup with two arguments is an unspecified operation.");
  Adder adder(proc, options);
  if (names.size() == 2)
    return adder.addMember(names[0], names[1]);
  if (kIsAddgroup || (options.makesGroup && !options.isSystem))
    return adder.addGroup(names[0]);
  if (options.makesGroup + options.group.has_value() + options.groupId.has_value() > 1)
    return proc.warn("The --group, --ingroup, and --gid options are mutually exclusive.");
  return adder.addUser(names[0]);
}

} // namespace

extern constexpr Command adduserCommand =
    makeCommand<runAdduser<false>>({.name = "adduser",
                                    .usage = "[OPTION]... USER [GROUP]",
                                    .summary = "Add a user with a home, or add a user to a group.",
                                    .options = kOptions,
                                    .version = kAdduserVersion});
extern constexpr Command addgroupCommand = makeCommand<runAdduser<true>>({.name = "addgroup",
                                                                          .usage = "[OPTION]... GROUP",
                                                                          .summary = "Add a group.",
                                                                          .options = kOptions,
                                                                          .version = kAdduserVersion});

} // namespace vshvm
