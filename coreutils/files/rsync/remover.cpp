#include "coreutils/files/rsync/remover.h"

#include "coreutils/common/paths.h"
#include "coreutils/files/copy_contents.h"

namespace vshvm::rsync {

Vector<Remover::Found> Remover::listRemovable(std::string_view name, bool isDoomed, bool &isAll) {
  const String path = pathOf(name);
  const Result<Vector<DirectoryEntry>> entries = proc_.files().list(path);
  if (!entries) {
    report_.error("generator", "opendir", path, entries.error());
    return {};
  }
  filters_.enter(name, path);
  Vector<Found> found;
  for (const DirectoryEntry &entry : *entries) {
    proc_.work(20);
    String inner = nameInside(name, entry.name);
    const bool isDirectory = entry.type == FileType::Directory;
    const bool isMount = options_.staysOnMount && isDirectory &&
                         proc_.files().stat(pathOf(inner))->mount != proc_.files().stat(path)->mount;
    if (isMount || filters_.excludes(Filters::Side::Receiver, inner, isDirectory, isDoomed))
      isAll = false;
    else
      found.push_back({std::move(inner), entry.type});
  }
  std::sort(found.begin(), found.end(), [](const Found &left, const Found &right) {
    return FileList::precedes(right.name, right.type == FileType::Directory, left.name,
                              left.type == FileType::Directory);
  });
  return found;
}

void Remover::removeExtraneous(const Entry &directory) {
  if (!directory.isComplete)
    return;
  if (list_.hasGaps() && !options_.ignoresErrors) {
    if (!hasExplainedGaps_)
      report_.note("IO error encountered -- skipping file deletion");
    hasExplainedGaps_ = true;
    return;
  }
  Vector<std::string_view> wanted;
  for (const size_t child : directory.children)
    wanted.push_back(list_[child].name);
  proc_.work(20 * wanted.size());
  std::sort(wanted.begin(), wanted.end());
  bool isAll = true;
  for (Found &file : listRemovable(directory.name, false, isAll)) {
    if (std::binary_search(wanted.begin(), wanted.end(), std::string_view(file.name)))
      continue;
    if (options_.deletion == Deletion::Delayed)
      delayed_.push_back(std::move(file));
    else
      removeTree(file);
  }
}

void Remover::finish() {
  for (const Found &file : delayed_)
    removeTree(file);
}

bool Remover::removeTree(const Found &file) {
  return (file.type != FileType::Directory || empty(file.name, true)) && removeOne(file.name, file.type, true);
}

bool Remover::empty(std::string_view name, bool recurses) {
  checkStack();
  const String path = pathOf(name);
  const unsigned mode = proc_.files().stat(path)->mode;
  if (!(mode & 0200) && !options_.isDryRun)
    proc_.files().changeMode(path, mode | 0200);
  bool isEmpty = true;
  for (const Found &file : listRemovable(name, true, isEmpty)) {
    if (!recurses) {
      isEmpty = false;
      break;
    }
    if (file.type == FileType::Directory && !empty(file.name, true))
      isEmpty = false;
    if (!removeOne(file.name, file.type, true))
      isEmpty = false;
  }
  if (!isEmpty)
    report_.note("cannot delete non-empty directory: ", name);
  return isEmpty;
}

bool Remover::removeOne(std::string_view name, FileType type, bool isCounted) {
  proc_.work(100);
  if (isCounted && !report_.allowsDeletion())
    return false;
  const bool isDirectory = type == FileType::Directory;
  const bool isBackup = !options_.backupDirectory && name.ends_with(options_.suffix());
  if (!isDirectory && !isBackup && !backUp(name))
    return false;
  Error error;
  if (!options_.isDryRun)
    error = isDirectory ? proc_.files().removeDirectory(pathOf(name)) : proc_.files().unlink(pathOf(name));
  if (error.is(ENOTEMPTY))
    report_.note("cannot delete non-empty directory: ", name);
  else if (error && !error.is(ENOENT))
    report_.error(concat("rsync: [generator] delete_file: ", isDirectory ? "rmdir(" : "unlink(", name,
                         ") failed: ", describe(error)));
  else if (!error && isCounted)
    report_.deleted(name, type);
  return !error || error.is(ENOENT);
}

bool Remover::makeWay(std::string_view name, FileType type, std::string_view kind) {
  const bool recurses = options_.forces || options_.deletion != Deletion::None;
  if ((type != FileType::Directory || empty(name, recurses)) && removeOne(name, type, false))
    return true;
  report_.error(concat("could not make way for new ", kind, ": ", name));
  return false;
}

// Each is made like the one whose files it will keep.
Error Remover::makeBackupDirectories(std::string_view directory, std::string_view name) {
  Files files = proc_.files();
  Error error = files.makeDirectories(directory);
  for (size_t end = name.find('/'); end != kNotFound && !error; end = name.find('/', end + 1)) {
    proc_.work(50);
    const String path = joinPath(directory, name.substr(0, end));
    const Result<Stat> existing = files.stat(path, Follow::No), model = files.stat(pathOf(name.substr(0, end)));
    if (existing->isDirectory())
      continue;
    if (existing)
      files.unlink(path);
    error = files.makeDirectory(path);
    if (!error && model)
      files.changeMode(path, model->mode | 0700);
    if (!error && model && options_.keepsUser && proc_.credentials.isRoot())
      files.changeOwner(path, model->owner.user, model->owner.group);
  }
  return error;
}

bool Remover::backUp(std::string_view name, bool copies) {
  if (!options_.backsUp || options_.isDryRun)
    return true;
  Files files = proc_.files();
  const String path = pathOf(name);
  String backup = concat(path, options_.suffix());
  Error error;
  if (options_.backupDirectory) {
    const String directory = options_.backupDirectory->starts_with('/') ? String(*options_.backupDirectory)
                                                                        : pathOf(*options_.backupDirectory);
    error = makeBackupDirectories(directory, name);
    backup = concat(joinPath(directory, name), options_.suffix());
  }
  const Result<Stat> old = files.stat(path, Follow::No), earlier = files.stat(backup, Follow::No);
  if (!error && earlier && *files.realPath(directoryName(path)) == *files.realPath(directoryName(backup)) &&
      baseName(path) == baseName(backup))
    error = Error(EINVAL);
  if (!error && earlier)
    error = earlier->isDirectory() ? files.removeDirectory(backup) : files.unlink(backup);
  if (error) {
    report_.error("receiver", "keep_backup", backup, error);
    return false;
  }
  if (!copies && !files.link(path, backup))
    return true;
  if (old->isRegular() ? copyContents(proc_, path, backup, {.mode = 0600, .mustBeNew = true})
                       : copySpecial(proc_, path, *old, backup)) {
    report_.error(concat("rsync: [receiver] keep_backup failed: \"", absolutePath(proc_, path), '"'));
    return false;
  }
  files.changeOwner(backup, old->owner.user, old->owner.group, Follow::No);
  if (!old->isSymlink())
    files.changeMode(backup, old->mode);
  files.setTimes(backup, old->accessed, old->modified, Follow::No);
  return true;
}

} // namespace vshvm::rsync
