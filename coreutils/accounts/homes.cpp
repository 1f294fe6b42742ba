#include "coreutils/accounts/homes.h"

#include "base/override.h"
#include "coreutils/common/paths.h"
#include "coreutils/common/walk.h"
#include "coreutils/files/copy_contents.h"

namespace vshvm {
namespace {

Error copyEntry(Process &proc, std::string_view from, const Stat &source, std::string_view to) {
  if (source.isDirectory())
    return proc.files().makeDirectory(to, 0700);
  const int status = source.isRegular() ? copyContents(proc, from, to, {.mode = 0600, .mustBeNew = true})
                                        : copySpecial(proc, from, source, to);
  return Error(status ? EIO : 0);
}

} // namespace

Error makeHome(Process &proc, std::string_view home, Owner owner, unsigned mode) {
  const Override usualMask(proc.umask, 022);
  Error error = proc.files().makeDirectories(directoryName(home));
  if (!error)
    error = proc.files().makeDirectory(home, 0700);
  if (!error)
    error = proc.files().changeOwner(home, owner.user, owner.group);
  if (!error)
    error = proc.files().changeMode(home, mode);
  return error;
}

Error fillHome(Process &proc, std::string_view home, Owner owner, std::string_view skeleton) {
  if (!proc.files().stat(skeleton)->isDirectory())
    return {};
  const InodeId homeId = proc.files().stat(home)->id;
  for (Walk walk(proc, skeleton, FollowLinks::Operands); walk.next();) {
    if (walk.error())
      return walk.error();
    const Stat source = *walk.stat();
    if (source.id == homeId) // The home may be inside the skeleton.
      walk.skip();
    if (walk.depth() == 0 || walk.event() == Walk::Event::Leave || source.id == homeId)
      continue;
    const String to = concat(home, '/', walk.path().substr(skeleton.size()));
    if (const Error error = copyEntry(proc, walk.path(), source, to))
      return error;
    proc.files().changeOwner(to, owner.user, owner.group, Follow::No);
    if (!source.isSymlink())
      proc.files().changeMode(to, source.mode);
    if (!source.isDirectory())
      proc.files().setTimes(to, source.accessed, source.modified, Follow::No);
  }
  return {};
}

Error changeOwnersInHome(Process &proc, std::string_view home, Owner from, Owner to) {
  for (Walk walk(proc, home, FollowLinks::Operands); walk.next();) {
    if (walk.error())
      return walk.error();
    if (walk.event() == Walk::Event::Enter)
      continue;
    const Owner old = walk.stat()->owner;
    const Owner owner{old.user == from.user ? to.user : old.user, old.group == from.group ? to.group : old.group};
    if (owner == old)
      continue;
    const Follow follow = walk.depth() == 0 ? Follow::Yes : Follow::No;
    if (const Error error = walk.files().changeOwner(walk.name(), owner.user, owner.group, follow))
      return error;
  }
  return {};
}

Error removeHome(Process &proc, std::string_view home) {
  if (proc.files().stat(home)->id == kRootInode)
    return Error(EPERM);
  Error first;
  for (Walk walk(proc, withoutTrailingSlashes(home)); walk.next();) {
    if (walk.event() == Walk::Event::Enter)
      continue;
    const bool isDirectory = walk.type() == FileType::Directory;
    const Error error = isDirectory ? walk.files().removeDirectory(walk.name()) : walk.files().unlink(walk.name());
    if (!first)
      first = error;
  }
  return first;
}

} // namespace vshvm
