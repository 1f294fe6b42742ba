// link and unlink, which make one system call each.
#include "coreutils/common/arguments.h"
#include "vm/fs/looks.h"

namespace vshvm {
namespace {

int runLink(Process &proc, NoOptions &, Args paths) {
  requireOperands(proc, paths, 2, 2);
  const Error error = proc.files().link(paths[0], paths[1]);
  return error ? warnOfFailure(proc, concat("cannot create link ", quoteName(paths[1]), " to"), paths[0], error) : 0;
}

int runUnlink(Process &proc, NoOptions &, Args paths) {
  requireOperands(proc, paths, 1, 1);
  claimName(proc.files(), paths[0]);
  const Error error = proc.files().unlink(paths[0]);
  return error ? warnOfFailure(proc, "cannot unlink", paths[0], error) : 0;
}

} // namespace

extern constexpr Command linkCommand =
    makeCommand<runLink>({.name = "link", .usage = "FILE NAME", .summary = "Give FILE another name."});
extern constexpr Command unlinkCommand =
    makeCommand<runUnlink>({.name = "unlink", .usage = "FILE", .summary = "Remove one name of a file."});

} // namespace vshvm
