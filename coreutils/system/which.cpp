#include "vm/kernel/command.h"

namespace vshvm {
namespace {

struct WhichOptions {
  bool showsAll = false;
};

constexpr Option kOptions[] = {flag<&WhichOptions::showsAll>('a', "", "show every match, not just the first")};

int runWhich(Process &proc, WhichOptions &options, Args names) {
  const Vector<std::string_view> directories = split(proc.getenv("PATH").value_or("/usr/bin:/bin"), ':');
  int status = names.empty();
  for (const std::string_view name : names) {
    bool isFound = false;
    for (const std::string_view directory : directories) {
      const String path = contains(name, '/') ? String(name) : concat(directory.empty() ? "." : directory, '/', name);
      const Result<Stat> file = proc.files().stat(path);
      if (file && file->isRegular() && proc.permits(*file, kMayExecute)) {
        proc.out().writeLine(path);
        isFound = true;
      }
      if ((isFound && !options.showsAll) || contains(name, '/'))
        break;
    }
    status |= !isFound;
  }
  return status;
}

} // namespace

extern constexpr Command whichCommand = makeCommand<runWhich>({.name = "which",
                                                               .usage = "[-a] COMMAND...",
                                                               .summary = "Write where PATH finds each command.",
                                                               .options = kOptions,
                                                               .usageStatus = 2,
                                                               .syntax = Syntax::OptionsFirst,
                                                               .version = "(debianutils) 5.7"});

} // namespace vshvm
