#include "coreutils/files/attribute_change.h"

namespace vshvm {

Stat statReferenceOrDie(Process &proc, std::string_view path) {
  const Result<Stat> file = proc.files().stat(path);
  if (!file)
    proc.exit(warnOfFailure(proc, "failed to get attributes of", path, file.error()));
  return *file;
}

int changeEach(Process &proc, const ChangeOptions &options, Args paths, FollowLinks follow, DirectoryOrder order,
               llvm::function_ref<int(Walk &)> change, llvm::function_ref<void(std::string_view path)> reportFailure) {
  const bool waitsForEntries = options.isRecursive && order == DirectoryOrder::AfterEntries;
  int status = 0;
  for (const std::string_view path : paths) {
    for (Walk walk(proc, path, follow); walk.next();) {
      if ((walk.event() == Walk::Event::Leave && !waitsForEntries) || walk.event() == Walk::Event::Loop)
        continue;
      const bool isUnreadable = walk.event() == Walk::Event::Unreadable;
      if (isUnreadable || !walk.stat()) {
        status = 1;
        if (!options.isSilent)
          warnOfFailure(proc, isUnreadable ? "cannot read directory" : "cannot access", walk.path(),
                        isUnreadable ? walk.error() : walk.stat().error());
        if (options.reports(false))
          reportFailure(walk.path());
        continue;
      }
      const bool isRefused = options.isRecursive && options.preservesRoot && walk.stat()->id == kRootInode;
      if (isRefused)
        status = warnOfRoot(proc, walk.path());
      else if (walk.event() != Walk::Event::Enter || !waitsForEntries)
        status |= change(walk);
      if (isRefused || !options.isRecursive)
        walk.skip();
    }
  }
  return status;
}

} // namespace vshvm
