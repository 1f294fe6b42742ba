// chown and chgrp. The one account cannot give files away, so only changes that change nothing succeed.
#include "coreutils/common/modes.h"
#include "coreutils/files/attribute_change.h"

namespace vshvm {
namespace {

struct ChownOptions : ChangeOptions {
  FollowLinks follow = FollowLinks::Never;
  bool dereferences = true;
  std::optional<std::string_view> from;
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
  std::optional<uint32_t> user, group;

  static Ownership parse(Process &proc, std::string_view text, bool isGroup) {
    const size_t colon = isGroup ? kNotFound : text.find(contains(text, ':') ? ':' : '.');
    const auto find = [&](std::string_view name, std::string_view kind) {
      const std::optional<uint32_t> id = findOwner(name);
      if (!id && !name.empty())
        proc.die(1, "invalid ", kind, ": ", quoted(proc, text));
      return id;
    };
    if (isGroup)
      return {{}, find(text, "group")};
    const std::optional<uint32_t> user = find(text.substr(0, colon), "user");
    return {user, colon == kNotFound         ? std::nullopt
                  : colon + 1 == text.size() ? user
                                             : find(text.substr(colon + 1), "group")};
  }

  bool matches(const Stat &file) const {
    return user.value_or(file.owner.user) == file.owner.user && group.value_or(file.owner.user) == file.owner.user;
  }
};

template <bool kIsGroup> int runChown(Process &proc, ChownOptions &options, Args operands) {
  requireOperands(proc, operands, options.reference ? 1 : 2);
  const String text = options.reference ? concat(ownerName(statReferenceOrDie(proc, *options.reference).owner.user),
                                                 kIsGroup ? "" : ":")
                                        : String(operands[0]);
  const Ownership wanted = Ownership::parse(proc, text, kIsGroup),
                  required = Ownership::parse(proc, options.from.value_or(""), false);
  const FollowLinks follow = options.isRecursive    ? options.follow
                             : options.dereferences ? FollowLinks::Operands
                                                    : FollowLinks::Never;
  const std::string_view what = kIsGroup ? "group" : "ownership";
  return changeEach(proc, options, operands.subspan(options.reference ? 0 : 1), follow, [&](Walk &walk) {
    const Stat file = *walk.stat();
    const String current =
        concat(ownerName(file.owner.user), wanted.user && wanted.group ? concat(':', ownerName(file.owner.user)) : "");
    const bool fails = required.matches(file) && (!wanted.matches(file) || file.owner.user != kUserId);
    if (fails && !options.isSilent)
      warnOfFailure(proc, concat("changing ", what, " of"), walk.path(), Error(EPERM));
    if (options.reports(false) && fails)
      proc.out().print("failed to change ", what, " of ", quoteName(walk.path()), " from ", current, " to ", text,
                       '\n');
    else if (options.reports(false))
      proc.out().print(what, " of ", quoteName(walk.path()), " retained as ", current, '\n');
    return static_cast<int>(fails);
  });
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
