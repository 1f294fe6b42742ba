// chown and chgrp.
#include "coreutils/common/owners.h"
#include "coreutils/files/attribute_change.h"

namespace vshvm {
namespace {

struct ChownOptions : ChangeOptions {
  FollowLinks follow = FollowLinks::Never;
  std::optional<bool> dereferences;
  std::string_view from;
};

constexpr Option kOwnOptions[] = {
    flag<&ChownOptions::dereferences>(0, "dereference", "change what links point to, as by default"),
    flag<&ChownOptions::dereferences, false>('h', "no-dereference", "change links themselves"),
    value<&ChownOptions::from>(0, "from", "OWNER:GROUP", "change only files that have these now"),
    flag<&ChownOptions::follow, FollowLinks::Operands>('H', "", "with -R, follow links that are operands"),
    flag<&ChownOptions::follow, FollowLinks::Always>('L', "", "with -R, follow every link"),
    flag<&ChownOptions::follow, FollowLinks::Never>('P', "", "with -R, follow no link, as by default"),
};
constexpr auto kOptions = joinOptions(kChangeOptions, kOwnOptions);

struct Ownership {
  std::optional<AccountId> user, group;
  std::optional<String> userText, groupText; // As reports show them.

  bool matches(Owner owner) const { return appliedTo(owner) == owner; }
  Owner appliedTo(Owner owner) const { return {user.value_or(owner.user), group.value_or(owner.group)}; }
};

// Each of these three returns the problem, if there is one.
std::string_view readGroup(Accounts &accounts, std::string_view text, Ownership &ownership) {
  if (text.empty())
    return {};
  const std::optional<GroupEntry> named = accounts.findGroup(text);
  ownership.group = named ? named->id : parseIdOperand(text);
  if (!ownership.group)
    return "invalid group";
  ownership.groupText = named ? String(text) : concat(*ownership.group);
  return {};
}

std::string_view readUser(Accounts &accounts, std::string_view text, bool takesItsGroup, Ownership &ownership) {
  if (text.empty())
    return {};
  const std::optional<UserEntry> named = accounts.findUser(text);
  if (!named && takesItsGroup)
    return "invalid spec";
  ownership.user = named ? named->id : parseIdOperand(text);
  if (!ownership.user)
    return "invalid user";
  ownership.userText = named ? String(text) : concat(*ownership.user);
  if (takesItsGroup) {
    ownership.group = named->group;
    ownership.groupText = accounts.groupNameOrId(named->group);
  }
  return {};
}

std::string_view readBoth(Accounts &accounts, std::string_view text, size_t separator, Ownership &ownership) {
  const std::string_view group = separator == kNotFound ? "" : text.substr(separator + 1);
  const std::string_view problem =
      readUser(accounts, text.substr(0, separator), separator != kNotFound && group.empty(), ownership);
  return problem.empty() ? readGroup(accounts, group, ownership) : problem;
}

// USER, USER:GROUP, :GROUP, or USER: for the user's own group.
Ownership parseOwnership(Process &proc, Accounts &accounts, std::string_view text) {
  Ownership ownership;
  const std::string_view problem = readBoth(accounts, text, text.find(':'), ownership);
  if (!problem.empty()) {
    if (contains(text, ':') || !contains(text, '.') || !readBoth(accounts, text, text.find('.'), ownership).empty())
      proc.die(1, problem, ": ", quoted(proc, text));
    proc.warn("warning: '.' should be ':': ", quoted(proc, text));
  }
  if (!ownership.user && ownership.group && ownership.groupText != concat(*ownership.group))
    ownership.userText = "";
  return ownership;
}

class OwnerChanger {
public:
  OwnerChanger(Process &proc, const ChownOptions &options, bool isChgrp, std::string_view text)
      : proc_(proc), options_(options), accounts_(proc), required_(parseOwnership(proc, accounts_, options.from)) {
    if (options.reference) {
      const Owner model = statReferenceOrDie(proc, *options.reference).owner;
      wanted_ = {model.user, model.group, accounts_.userNameOrId(model.user), accounts_.groupNameOrId(model.group)};
      if (isChgrp)
        wanted_ = {{}, wanted_.group, {}, wanted_.groupText};
    } else if (!isChgrp) {
      wanted_ = parseOwnership(proc, accounts_, text);
    } else if (!readGroup(accounts_, text, wanted_).empty()) {
      proc.die(1, "invalid group: ", quoted(proc, text));
    }
  }

  int change(Walk &walk, Follow follow) {
    const Result<Stat> file = walk.files().statWithoutSize(walk.name(), follow);
    if (!file) {
      if (!options_.isSilent)
        warnOfFailure(proc_, "cannot dereference", walk.path(), file.error());
      reportFailure(walk.path(), std::nullopt);
      return 1;
    }
    const bool isChosen = required_.matches(file->owner);
    if (const Error error =
            isChosen ? walk.files().changeOwner(walk.name(), wanted_.user, wanted_.group, follow) : Error()) {
      if (!options_.isSilent)
        warnOfFailure(proc_, wanted_.user ? "changing ownership of" : "changing group of", walk.path(), error);
      reportFailure(walk.path(), file->owner);
      return 1;
    }
    const bool isChanged = isChosen && !wanted_.matches(file->owner);
    if (options_.reports(isChanged))
      reportSuccess(walk.path(), file->owner, isChanged);
    return 0;
  }

  void reportFailure(std::string_view path, std::optional<Owner> old) {
    if (!options_.reports(false))
      return;
    proc_.out().print("failed to change ", subject(), " of ", quoteName(path));
    if (wanted_.user || wanted_.group)
      proc_.out().print(old ? concat(" from ", describe(*old)) : "", " to ", describeWanted());
    proc_.out().put('\n');
  }

private:
  std::string_view subject() const { return wanted_.groupText && !wanted_.userText ? "group" : "ownership"; }

  String join(std::string_view user, std::string_view group) const {
    return concat(wanted_.userText ? user : "", wanted_.userText && wanted_.groupText ? ":" : "",
                  wanted_.groupText ? group : "");
  }
  String describe(Owner owner) {
    return join(accounts_.userNameOrId(owner.user), accounts_.groupNameOrId(owner.group));
  }
  String describeWanted() const { return join(wanted_.userText.value_or(""), wanted_.groupText.value_or("")); }

  void reportSuccess(std::string_view path, Owner old, bool isChanged) {
    if (isChanged)
      proc_.out().print("changed ", subject(), " of ", quoteName(path), " from ", describe(old), " to ",
                        describeWanted(), '\n');
    else
      proc_.out().print(subject(), " of ", quoteName(path), " retained", wanted_.user || wanted_.group ? " as " : "",
                        describe(old), '\n');
  }

  Process &proc_;
  const ChownOptions &options_;
  Accounts accounts_;
  Ownership required_, wanted_;
};

template <bool kIsChgrp> int runChown(Process &proc, ChownOptions &options, Args operands) {
  const bool staysOffLinks = options.isRecursive && options.follow == FollowLinks::Never;
  if (staysOffLinks && options.dereferences.value_or(false))
    return proc.warn("-R --dereference requires either -H or -L");
  requireOperands(proc, operands, options.reference ? 1 : 2);
  OwnerChanger changer(proc, options, kIsChgrp, operands[0]);
  const Follow follow = options.dereferences.value_or(!staysOffLinks) ? Follow::Yes : Follow::No;
  return changeEach(
      proc, options, operands.subspan(options.reference ? 0 : 1),
      options.isRecursive ? options.follow : FollowLinks::Never, DirectoryOrder::AfterEntries,
      [&](Walk &walk) { return changer.change(walk, follow); },
      [&](std::string_view path) { changer.reportFailure(path, std::nullopt); });
}

} // namespace

extern constexpr Command chownCommand = makeCommand<runChown<false>>({.name = "chown",
                                                                      .usage = "[OPTION]... [OWNER][:[GROUP]] FILE...",
                                                                      .summary = "Change who owns files.",
                                                                      .options = kOptions});
extern constexpr Command chgrpCommand = makeCommand<runChown<true>>({.name = "chgrp",
                                                                     .usage = "[OPTION]... GROUP FILE...",
                                                                     .summary = "Change the group of files.",
                                                                     .options = kOptions});

} // namespace vshvm
