// Debian's lsb_release, which takes everything from /etc/os-release.
#include "coreutils/accounts/settings.h"
#include "coreutils/common/short_help.h"
#include "text/scan.h"

namespace vshvm {

extern const Command lsbReleaseCommand;

namespace {

struct LsbOptions {
  bool showsAll = false, showsId = false, showsDescription = false, showsRelease = false, showsCodename = false,
       isShort = false;
};

constexpr Option kOptions[] = {
    flag<&LsbOptions::showsAll>('a', "all", "show all four"),
    flag<&LsbOptions::showsId>('i', "id", "show the distributor"),
    flag<&LsbOptions::showsDescription>('d', "description", "show the description"),
    flag<&LsbOptions::showsRelease>('r', "release", "show the number of the release"),
    flag<&LsbOptions::showsCodename>('c', "codename", "show its name"),
    flag<&LsbOptions::isShort>('s', "short", "leave out the labels"),
    noEffect('v', "version", "", "list the LSB modules, of which there are none"),
    helpLetter<lsbReleaseCommand>(),
};

String distributorOf(const Settings &release) {
  String id(release.text("ID", ""));
  const std::string_view name = release.text("NAME", "");
  if (equalsIgnoringAsciiCase(id, name))
    return String(name);
  if (!id.empty())
    id[0] = toUpper(id[0]);
  return id;
}

int runLsbRelease(Process &proc, LsbOptions &options, Args) {
  const Settings release(proc, "/etc/os-release");
  const auto show = [&](bool isWanted, std::string_view label, std::string_view text) {
    if (isWanted || options.showsAll)
      proc.out().print(options.isShort ? "" : label, text.empty() ? "n/a" : text, '\n');
  };
  show(options.showsId, "Distributor ID:\t", distributorOf(release));
  show(options.showsDescription, "Description:\t", release.text("PRETTY_NAME", ""));
  show(options.showsRelease, "Release:\t", release.text("VERSION_ID", ""));
  show(options.showsCodename, "Codename:\t", release.text("VERSION_CODENAME", ""));
  return 0;
}

} // namespace

extern constexpr Command lsbReleaseCommand =
    makeCommand<runLsbRelease>({.name = "lsb_release",
                                .usage = "[OPTION]...",
                                .summary = "Show which distribution this stands for.",
                                .options = kOptions,
                                .usageStatus = 2});

} // namespace vshvm
