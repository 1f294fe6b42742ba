// basename and dirname.
#include "coreutils/common/arguments.h"
#include "coreutils/common/paths.h"

namespace vshvm {
namespace {

struct NameOptions {
  bool takesSeveral = false;
  std::optional<std::string_view> suffix;
  char terminator = '\n';
};

constexpr Option kOptions[] = {
    flag<&NameOptions::takesSeveral>('a', "multiple", "take every operand as a PATH"),
    value<&NameOptions::suffix>('s', "suffix", "SUFFIX", "the same, and remove SUFFIX from each"),
    flag<&NameOptions::terminator, '\0'>('z', "zero", "end each name with NUL"),
};

int runBasename(Process &proc, NameOptions &options, Args paths) {
  const bool takesSeveral = options.takesSeveral || options.suffix;
  requireOperands(proc, paths, 1, takesSeveral ? SIZE_MAX : 2);
  const std::string_view suffix = options.suffix.value_or(!takesSeveral && paths.size() == 2 ? paths[1] : "");
  for (const std::string_view path : takesSeveral ? paths : paths.first(1)) {
    std::string_view name = baseName(path);
    name.remove_suffix(name != suffix && name.ends_with(suffix) ? suffix.size() : 0);
    proc.out().writeLine(name, options.terminator);
  }
  return 0;
}

int runDirname(Process &proc, NameOptions &options, Args paths) {
  requireOperands(proc, paths, 1);
  for (const std::string_view path : paths)
    proc.out().writeLine(directoryName(path), options.terminator);
  return 0;
}

} // namespace

extern constexpr Command basenameCommand = makeCommand<runBasename>({.name = "basename",
                                                                     .usage = "[OPTION]... PATH [SUFFIX]",
                                                                     .summary = "Write the last part of a path.",
                                                                     .options = kOptions,
                                                                     .syntax = Syntax::OptionsFirst});
extern constexpr Command dirnameCommand = makeCommand<runDirname>({.name = "dirname",
                                                                   .usage = "[OPTION]... PATH...",
                                                                   .summary = "Write each path without its last part.",
                                                                   .options = std::span(kOptions).last(1)});

} // namespace vshvm
