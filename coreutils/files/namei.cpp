#include "coreutils/common/arguments.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/modes.h"
#include "coreutils/common/short_help.h"
#include "vm/kernel/accounts.h"

namespace vshvm {

extern const Command nameiCommand;

namespace {

constexpr size_t kMostLinks = 20;

struct NameiOptions {
  bool showsModes = false, showsOwners = false, isVertical = false, followsLinks = true;
};

void setLong(Process &, NameiOptions &options, std::string_view) {
  options.showsModes = true;
  options.showsOwners = true;
  options.isVertical = true;
}

constexpr Option kOptions[] = {
    handler<setLong>('l', "long", "", "the same as -mov"),
    flag<&NameiOptions::showsModes>('m', "modes", "show modes"),
    flag<&NameiOptions::followsLinks, false>('n', "nosymlinks", "do not show where symbolic links lead"),
    flag<&NameiOptions::showsOwners>('o', "owners", "show owners"),
    flag<&NameiOptions::isVertical>('v', "vertical", "indent only the names"),
    helpLetter<nameiCommand>(),
    versionLetter<nameiCommand>(),
};

class PathTracer {
public:
  PathTracer(Process &proc, const NameiOptions &options) : proc_(proc), options_(options), accounts_(proc) {}

  bool trace(std::string_view path) {
    steps_.clear();
    links_ = 0;
    addSteps("", path, 0);
    proc_.out().print("f: ", path, '\n');
    for (const Step &step : steps_) {
      write(step);
      if (!step.file)
        return false;
    }
    if (links_ > kMostLinks)
      proc_.warn(path, ": exceeded limit of symlinks");
    return links_ <= kMostLinks;
  }

private:
  struct Step {
    String name, target;
    Result<Stat> file;
    size_t depth;
  };

  void addSteps(String directory, std::string_view path, size_t depth) {
    if (path.starts_with('/')) {
      directory.assign(1, '/');
      addStep("", "/", depth);
    }
    for (const std::string_view name : split(path, '/')) {
      if (name.empty())
        continue;
      if (!addStep(directory, name, depth))
        return;
      append(directory, name, '/');
    }
  }

  bool addStep(const String &directory, std::string_view name, size_t depth) {
    proc_.work(100 + directory.size());
    const String path = concat(directory, name);
    const Result<Stat> file = proc_.files().stat(path, Follow::No);
    const String target = file->isSymlink() ? *proc_.files().readLink(path) : String();
    steps_.push_back({String(name), target, file, depth});
    if (!file)
      return false;
    if (options_.showsOwners) {
      userWidth_ = std::max(userWidth_, accounts_.userNameOrId(file->owner.user).size());
      groupWidth_ = std::max(groupWidth_, accounts_.groupNameOrId(file->owner.group).size());
    }
    if (file->isSymlink() && options_.followsLinks && ++links_ <= kMostLinks)
      addSteps(directory, target, depth + 1);
    return true;
  }

  void write(const Step &step) {
    Writer &out = proc_.out();
    const String indent(2 * step.depth, ' ');
    const Stat &file = *step.file;
    if (!options_.isVertical)
      out.print(' ', indent);
    const size_t modeWidth = options_.showsModes ? 10 : 1;
    writeLeftAligned(out, step.file ? modeString(file.type, file.mode).substr(0, modeWidth) : "", modeWidth + 1);
    if (options_.showsOwners) {
      writeLeftAligned(out, step.file ? accounts_.userNameOrId(file.owner.user) : "", userWidth_ + 1);
      writeLeftAligned(out, step.file ? accounts_.groupNameOrId(file.owner.group) : "", groupWidth_ + 1);
    }
    out.print(options_.isVertical ? indent : "", step.name);
    if (!step.file)
      out.print(" - ", step.file.error().message());
    out.print(step.target.empty() ? "" : " -> ", step.target, '\n');
  }

  Process &proc_;
  const NameiOptions &options_;
  Accounts accounts_;
  Vector<Step> steps_;
  size_t links_ = 0, userWidth_ = 0, groupWidth_ = 0;
};

int runNamei(Process &proc, NameiOptions &options, Args paths) {
  if (paths.empty())
    return usageError(proc, "pathname argument is missing");
  PathTracer tracer(proc, options);
  int status = 0;
  for (const std::string_view path : paths) {
    const bool isTraced = !path.empty() && tracer.trace(path);
    if (!isTraced || !proc.files().stat(path))
      status = 1;
  }
  return status;
}

} // namespace

extern constexpr Command nameiCommand =
    makeCommand<runNamei>({.name = "namei",
                           .usage = "[OPTION]... PATH...",
                           .summary = "Show each step of a path, through its symbolic links.",
                           .options = kOptions,
                           .version = "from util-linux 2.38.1"});

} // namespace vshvm
