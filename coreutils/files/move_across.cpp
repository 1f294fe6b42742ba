#include "coreutils/files/move_across.h"

#include "coreutils/common/arguments.h"
#include "coreutils/common/owners.h"
#include "coreutils/common/paths.h"
#include "coreutils/common/walk.h"
#include "coreutils/files/copy_contents.h"
#include "vm/fs/sorted_map.h"

namespace vshvm {
namespace {

class Mover {
public:
  Mover(Process &proc, bool isVerbose) : proc_(proc), isVerbose_(isVerbose) {}

  int copy(std::string_view source, std::string_view destination) {
    int status = 0;
    for (Walk walk(proc_, source); walk.next();) {
      const std::string_view from = walk.path(), inner = from.substr(source.size());
      const String to = inner.empty() ? String(destination) : joinPath(destination, inner.substr(inner[0] == '/'));
      const Result<Stat> &file = walk.stat();
      if (!file) {
        status = warnOfFailure(proc_, "cannot stat", from, file.error());
      } else if (walk.event() == Walk::Event::File) {
        status |= copyFile(from, *file, to);
      } else if (walk.event() != Walk::Event::Enter) {
        status |= walk.error() && warnOfFailure(proc_, "cannot access", from, walk.error());
        keepAttributes(*file, to);
      } else if (walk.depth() > 0 && file->id == copyOfTop_) {
        return proc_.warn("cannot move ", quoteName(source), " to a subdirectory of itself, ", quoteName(destination));
      } else if (const Error error = proc_.files().makeDirectory(to, 0700)) {
        status = warnOfFailure(proc_, "cannot create directory", to, error);
        walk.skip();
      } else {
        copyOfTop_ = copyOfTop_ ? copyOfTop_ : proc_.files().stat(to)->id;
        if (isVerbose_)
          proc_.out().print("created directory ", quoteName(to), '\n');
      }
    }
    return status;
  }

  int remove(std::string_view source) {
    int status = 0;
    size_t keptDepth = 0; // The directories above this depth still hold something.
    for (Walk walk(proc_, source); walk.next();) {
      const bool isDirectory = walk.type() == FileType::Directory;
      if (walk.event() == Walk::Event::Enter)
        continue;
      if (walk.event() == Walk::Event::Leave && keptDepth > walk.depth()) {
        keptDepth = walk.depth();
      } else if (const Error error =
                     isDirectory ? walk.files().removeDirectory(walk.name()) : walk.files().unlink(walk.name())) {
        status = warnOfFailure(proc_, "cannot remove", walk.path(), error);
        keptDepth = walk.depth();
      } else if (isVerbose_) {
        proc_.out().print("removed ", isDirectory ? "directory " : "", quoteName(walk.path()), '\n');
      }
    }
    return status;
  }

private:
  void keepAttributes(const Stat &source, std::string_view to) {
    proc_.files().setTimes(to, source.accessed, source.modified, Follow::No);
    const unsigned mode = keepOwner(proc_.files(), to, source.owner, source.mode, Follow::No);
    if (!source.isSymlink())
      proc_.files().changeMode(to, mode);
  }

  int copyFile(std::string_view from, const Stat &source, std::string_view to) {
    if (isVerbose_)
      proc_.out().print("copied ", quoteName(from), " -> ", quoteName(to), '\n');
    if (const auto *earlier = copies_.find(source.id); earlier && !proc_.files().link(earlier->value, to))
      return 0;
    if (source.isRegular() ? copyContents(proc_, from, to, {.mode = 0600, .mustBeNew = true})
                           : copySpecial(proc_, from, source, to))
      return 1;
    if (source.links > 1 && !copies_.find(source.id))
      copies_.insert(source.id, String(to));
    keepAttributes(source, to);
    return 0;
  }

  Process &proc_;
  const bool isVerbose_;
  InodeId copyOfTop_ = 0;
  SortedMap<InodeId, String> copies_; // Of files with several names.
};

} // namespace

int moveAcross(Process &proc, std::string_view from, std::string_view to, Replace replace, bool isVerbose) {
  if (const Result<Stat> existing = proc.files().statWithoutSize(to, Follow::No); existing && replace == Replace::Yes)
    if (const Error error = existing->isDirectory() ? proc.files().removeDirectory(to) : proc.files().unlink(to))
      return proc.warn("inter-device move failed: ", quoteName(from), " to ", quoteName(to),
                       "; unable to remove target: ", error.message());
  Mover mover(proc, isVerbose);
  return mover.copy(from, to) || mover.remove(from);
}

} // namespace vshvm
