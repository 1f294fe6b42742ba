#include "embed/files/system_files.h"

#include "embed/files/conversions.h"
#include "embed/files/tree_comparison.h"
#include "embed/host_caller.h"
#include "text/strings.h"

namespace vshvm {
namespace {

constexpr std::string_view kAction = "put back";

// Whatever is there may hold the real thing, so it is not removed.
void moveAside(Files &files, std::string_view path) {
  if (!files.statWithoutSize(path, Follow::No))
    return;
  String aside;
  for (size_t number = 1; files.statWithoutSize(aside = concat(path, ".replaced", number), Follow::No);)
    ++number;
  throwOnError(files.rename(path, aside), kAction, path);
}

void restorePlace(Files &files, Files &original, std::string_view path) {
  const Result<Stat> wanted = original.statWithoutSize(path, Follow::No);
  if (!wanted)
    return;
  const Result<Stat> found = files.statWithoutSize(path, Follow::No);
  if (!found || found->id != wanted->id) {
    moveAside(files, path);
    if (!wanted->isDirectory())
      return throwOnError(files.symlink(*original.readLink(path), path), kAction, path);
    const Result<String> place = files.at(wanted->id).realPath(".");
    throwOnError(place ? files.rename(*place, path) : place.error(), kAction, path);
  } else if (found->mode == wanted->mode) {
    return;
  }
  throwOnError(files.changeMode(path, wanted->mode), kAction, path);
}

// Those that the host wrote there belong to the user.
void restorePrograms(Files &files, FileSystem &changed, const FileSystem &original) {
  TreeComparison comparison(original, changed);
  comparison.run("/usr/bin", [&](std::string_view path, InodeId before, InodeId) {
    const Inode *inode = comparison.before.files.find(before);
    if (!inode || inode->type != FileType::Regular)
      return;
    const unsigned mode = inode->mode;
    files.unlink(path);
    const Result<Opened> file = files.open(path, kOpenReplace | kOpenExclusive, mode);
    throwOnError(file ? changed.write(file->id, 0, comparison.before.read(before, path), 0) : file.error(), kAction,
                 path);
  });
}

} // namespace

void restoreSystemFiles(Files &files, FileSystem &changed, FileSystem &original) {
  HostCaller host(0, kRootInode);
  Files originalFiles(original, host);
  for (const std::string_view path : {"/", "/usr", "/usr/bin", "/bin", "/dev"})
    restorePlace(files, originalFiles, path);
  restorePrograms(files, changed, original);
}

} // namespace vshvm
