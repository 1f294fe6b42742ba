#include "coreutils/common/arguments.h"
#include "text/utf8.h"

#include <algorithm>

namespace vshvm {
namespace {

struct PathchkOptions {
  bool forMostSystems = false, forCommandLines = false;
};

void checkBoth(Process & /*proc*/, PathchkOptions &options, std::string_view /*none*/) { options = {true, true}; }

constexpr Option kOptions[] = {
    flag<&PathchkOptions::forMostSystems>('p', "", "check against the least that POSIX promises"),
    flag<&PathchkOptions::forCommandLines>('P', "", "refuse empty names, and parts that start with -"),
    handler<checkBoth>(0, "portability", "", "the same as -p -P"),
};

int checkPortable(Process &proc, std::string_view path) {
  constexpr size_t kLongestPath = 255, kLongestName = 14;
  const char *odd =
      std::find_if(path.begin(), path.end(), [](char c) { return !isNameChar(c) && !contains("/.-", c); });
  if (odd != path.end())
    return proc.warn("nonportable character ", quoted(proc, {odd, decodeUtf8(path, odd - path.begin()).length}),
                     " in file name ", quoteName(path));
  if (path.size() > kLongestPath)
    return proc.warn("limit ", kLongestPath, " exceeded by length ", path.size(), " of file name ", quoteName(path));
  for (const std::string_view name : split(path, '/'))
    if (name.size() > kLongestName)
      return proc.warn("limit ", kLongestName, " exceeded by length ", name.size(), " of file name component ",
                       quoted(proc, name));
  return 0;
}

int check(Process &proc, const PathchkOptions &options, std::string_view path) {
  proc.work(8 + path.size());
  if (options.forCommandLines && (path.starts_with('-') || contains(path, "/-")))
    return proc.warn("leading '-' in a component of file name ", quoteName(path));
  if (path.empty() && (options.forMostSystems || options.forCommandLines))
    return proc.warn("empty file name");
  if (options.forMostSystems)
    return checkPortable(proc, path);
  const Error error = proc.files().stat(path, Follow::No).error();
  return error && (!error.is(ENOENT) || path.empty()) ? warnOfFile(proc, path, error) : 0;
}

int runPathchk(Process &proc, PathchkOptions &options, Args paths) {
  requireOperands(proc, paths, 1);
  int status = 0;
  for (const std::string_view path : paths)
    status |= check(proc, options, path);
  return status;
}

} // namespace

extern constexpr Command pathchkCommand = makeCommand<runPathchk>({.name = "pathchk",
                                                                   .usage = "[OPTION]... NAME...",
                                                                   .summary = "Check that names are valid or portable.",
                                                                   .options = kOptions,
                                                                   .syntax = Syntax::OptionsFirst});

} // namespace vshvm
