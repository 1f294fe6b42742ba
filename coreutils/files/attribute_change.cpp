#include "coreutils/files/attribute_change.h"

#include "coreutils/common/paths.h"

namespace vshvm {

Stat statReferenceOrDie(Process &proc, std::string_view path) {
  const Result<Stat> file = proc.files().stat(path);
  if (!file)
    proc.exit(warnOfFailure(proc, "failed to get attributes of", path, file.error()));
  return *file;
}

int changeEach(Process &proc, const ChangeOptions &options, Args paths, FollowLinks follow,
               llvm::function_ref<int(Walk &)> change) {
  int status = 0;
  for (const std::string_view path : paths) {
    for (Walk walk(proc, path, follow); walk.next();) {
      if (walk.event() == Walk::Event::Leave || walk.event() == Walk::Event::Loop)
        continue;
      const bool isUnreadable = walk.event() == Walk::Event::Unreadable;
      if (isUnreadable || !walk.stat()) {
        status = 1;
        if (!options.isSilent)
          warnOfFailure(proc, isUnreadable ? "cannot read directory" : "cannot access", walk.path(),
                        isUnreadable ? walk.error() : walk.stat().error());
        if (options.reports(false) && baseName(proc.name) == "chmod")
          proc.out().print(quoteName(walk.path()), " could not be accessed\n");
        continue;
      }
      const bool isRefused = options.isRecursive && options.preservesRoot && walk.stat()->id == kRootInode;
      status |= isRefused ? warnOfRoot(proc, walk.path()) : change(walk);
      if (isRefused || !options.isRecursive)
        walk.skip();
    }
  }
  return status;
}

} // namespace vshvm
