#include "coreutils/files/rsync/receiver.h"

#include "base/override.h"
#include "coreutils/common/in_place.h"
#include "coreutils/common/paths.h"
#include "coreutils/files/copy_contents.h"
#include "coreutils/files/rsync/remover.h"
#include "text/time/time.h"
#include "vm/fs/sorted_map.h"

namespace vshvm::rsync {
namespace {

struct Destination {
  String root;          // Ends in a slash.
  String onlyName = {}; // What a single file is to be called, if the operand is no directory.
  bool isNew = false;
};

// For --mkpath. Whether any were missing.
bool makePath(Process &proc, const Options &options, Report &report, std::string_view path) {
  size_t missing = 0;
  for (std::string_view rest = path; proc.files().stat(rest).error().is(ENOENT) && rest != directoryName(rest);
       rest = directoryName(rest)) {
    proc.work(50);
    ++missing;
  }
  if (const Error error = options.isDryRun || !missing ? Error() : proc.files().makeDirectories(path))
    report.fail(Failure::FileIo, describeFailure(proc, "Receiver", "mkdir", path, error));
  if (missing && report.namesFiles())
    report.note("created ", missing, missing == 1 ? " directory" : " directories", " for ", path);
  return missing > 0;
}

Destination prepareDestination(Process &proc, const Options &options, const FileList &list, Report &report,
                               std::string_view operand) {
  Files files = proc.files();
  const Result<Stat> existing = files.stat(operand);
  const auto enter = [&](std::string_view action, std::string_view directory) {
    if (const Error error = files.access(joinPath(directory, ""), kMayExecute))
      report.fail(Failure::Selection, describeFailure(proc, "Receiver", action, directory, error));
  };
  if (existing->isDirectory()) {
    enter("change_dir#1", operand);
    return {joinPath(operand, "")};
  }
  if (existing && list.size() > 1)
    report.fail(Failure::Selection, "ERROR: destination must be a directory when copying more than 1 file");
  if (existing && list.first().stat.isDirectory())
    report.fail(Failure::Selection, "ERROR: cannot overwrite non-directory with a directory");
  if (!existing && !existing.error().is(ENOENT))
    report.fail(Failure::Selection, concat("rsync: [Receiver] ERROR: cannot stat destination \"", operand,
                                           "\": ", describe(existing.error())));
  // Even a directory that comes alone takes the operand for its name.
  if (list.size() == 1 && !operand.ends_with('/')) {
    const std::string_view directory = directoryName(operand);
    const bool isNew = options.makesPath && makePath(proc, options, report, directory);
    if (!isNew)
      enter("change_dir#3", directory);
    return {joinPath(directory, ""), String(baseName(operand)), isNew};
  }
  const std::string_view directory = withoutTrailingSlashes(operand);
  if (options.makesPath && makePath(proc, options, report, directory))
    return {joinPath(directory, ""), "", options.isDryRun};
  if (const Error error = options.isDryRun ? Error() : files.makeDirectory(directory))
    report.fail(Failure::FileIo, describeFailure(proc, "Receiver", "mkdir", directory, error));
  if (report.namesFiles())
    report.note("created directory ", directory);
  return {joinPath(directory, ""), "", true};
}

class Receiver {
public:
  Receiver(Process &proc, const Options &options, const FileList &list, Filters &filters, Report &report,
           Destination destination)
      : proc_(proc), files_(proc.files()), options_(options), list_(list), filters_(filters), report_(report),
        destination_(std::move(destination)), remover_(proc, options, list, filters, report, destination_.root) {
    for (const std::string_view directory : options.linkDirectories) {
      const String path = directory.starts_with('/') ? String(directory) : concat(destination_.root, directory);
      // In a dry run, a new destination is not there to go by way of.
      const Result<String> direct = canonicalPath(proc, path, MustExist::Nothing);
      if (direct && files_.stat(*direct))
        linkDirectories_.push_back(joinPath(*direct, ""));
      else
        proc.printError("--link-dest arg does not exist: ", absolutePath(proc, path), '\n');
    }
  }

  void run() {
    filters_.leaveAll();
    const bool sweeps = !destination_.isNew && destination_.onlyName.empty();
    if (sweeps && options_.deletion == Deletion::Before)
      sweep(list_.top());
    if (list_.sendsTop())
      receiveEntry(list_.top(), destination_.isNew);
    else
      receiveChildren(list_.top(), destination_.isNew);
    if (sweeps && options_.deletion == Deletion::After)
      sweep(list_.top());
    remover_.finish();
    // The innermost come first, since a mode may close the way to them.
    std::reverse(visitedDirectories_.begin(), visitedDirectories_.end());
    for (const auto &[entry, mode] : visitedDirectories_) {
      proc_.work(100);
      const String path = pathOf(*entry);
      const Result<Stat> now = files_.stat(path);
      if (now->isDirectory())
        setAttributes(*entry, path, *now, mode);
    }
  }

private:
  // An entry, and what has its name in the destination.
  struct Pair {
    const Entry &entry;
    const String path;
    std::optional<Stat> old;
  };

  std::string_view nameOf(const Entry &entry) const {
    return destination_.onlyName.empty() ? entry.name : destination_.onlyName;
  }
  String pathOf(const Entry &entry) const { return concat(destination_.root, nameOf(entry)); }

  Result<Stat> examine(const Entry &entry, std::string_view path) {
    const Result<Stat> own = files_.stat(path, Follow::No);
    if (!own->isSymlink() || !options_.keepsDirectoryLinks || !entry.stat.isDirectory())
      return own;
    const Result<Stat> target = files_.stat(path);
    return target->isDirectory() ? target : own;
  }

  void sweep(const Entry &directory) {
    checkStack();
    proc_.work(20 + directory.children.size());
    if (!examine(directory, pathOf(directory))->isDirectory())
      return;
    remover_.removeExtraneous(directory);
    for (const size_t child : directory.children)
      if (list_[child].stat.isDirectory())
        sweep(list_[child]);
  }

  void receiveChildren(const Entry &directory, bool isInNewDirectory) {
    checkStack();
    for (const size_t child : directory.children)
      receiveEntry(list_[child], isInNewDirectory);
  }

  void receiveEntry(const Entry &entry, bool isInNewDirectory) {
    proc_.work(200);
    report_.visited();
    // The real one lists a directory only when it comes to it, and so never sees what it has itself deleted there.
    if (readsDestination_ && report_.listsIncrementally() && files_.stat(entry.source, Follow::No).error().is(ENOENT))
      return;
    Pair pair{entry, pathOf(entry)};
    const Result<Stat> found = isInNewDirectory && options_.isDryRun ? Error(ENOENT) : examine(entry, pair.path);
    if (found)
      pair.old = *found;
    if (!found && !found.error().is(ENOENT)) {
      report_.error("generator", "recv_generator: failed to stat", pair.path, found.error());
      return;
    }
    const bool isMerged = entry.stat.isDirectory() && found->isDirectory();
    if (!found && options_.skipsMissing && entry.name != ".")
      return;
    if (found && options_.skipsExisting && !isMerged) {
      receiveChildren(entry, false); // They fail, unless what is in the way leads to a directory.
      return;
    }
    if (entry.stat.isDirectory())
      receiveDirectory(pair);
    else if (receiveFile(pair))
      removeSource(pair);
  }

  bool hasSameTime(const Stat &left, const Stat &right) const {
    if (options_.timeWindow < 0)
      return left.modified == right.modified;
    return std::abs(floorDivide(left.modified, kSecond) - floorDivide(right.modified, kSecond)) <= options_.timeWindow;
  }

  bool setsUser() const { return options_.keepsUser && proc_.credentials.isRoot(); }
  bool setsGroup(const Entry &entry) const {
    return options_.keepsGroup && (proc_.credentials.isRoot() || proc_.credentials.isInGroup(entry.stat.owner.group));
  }

  unsigned modeFor(const Entry &entry, const std::optional<Stat> &old) const {
    const unsigned mode = entry.stat.mode;
    if (options_.keepsModes)
      return mode;
    if (!old)
      return mode & 0777 & ~proc_.umask;
    if (!options_.keepsExecutability || !entry.stat.isRegular() || !(mode & 0111) == !(old->mode & 0111))
      return old->mode;
    return mode & 0111 ? old->mode | (old->mode & 0444) >> 2 : old->mode & ~0111;
  }

  Change compare(char kind, const Entry &entry, const std::optional<Stat> &old) const {
    if (!old)
      return {.kind = kind, .isNew = true};
    return {.kind = kind,
            .size = entry.stat.isRegular() && entry.stat.size != old->size,
            .time = options_.keepsTimeOf(entry.stat) ? !hasSameTime(entry.stat, *old) : kind == '>',
            .mode = !entry.stat.isSymlink() && modeFor(entry, old) != old->mode,
            .user = setsUser() && entry.stat.owner.user != old->owner.user,
            .group = setsGroup(entry) && entry.stat.owner.group != old->owner.group};
  }

  void setAttributes(const Entry &entry, std::string_view path, const Stat &now, unsigned mode, bool isExact = false) {
    if (options_.isDryRun)
      return;
    const Follow follow = entry.stat.isDirectory() ? Follow::Yes : Follow::No;
    const auto check = [&](std::string_view action, Error error) {
      if (error)
        report_.error("generator", action, pathOf(entry), error);
    };
    const Change change = compare('.', entry, now);
    if (change.user || change.group) {
      const Owner owner = entry.stat.owner;
      check(change.user ? "chown" : "chgrp",
            files_.changeOwner(path, change.user ? std::optional(owner.user) : std::nullopt,
                               change.group ? std::optional(owner.group) : std::nullopt, follow));
    }
    if (change.time || (isExact && options_.keepsTimeOf(entry.stat)))
      check("failed to set times on", files_.setTimes(path, proc_.now(), entry.stat.modified, follow));
    // A change of owner takes away the set-id bits.
    if (!entry.stat.isSymlink() && (mode != now.mode || change.user || change.group))
      check("failed to set permissions on", files_.changeMode(path, mode));
  }

  void receiveDirectory(Pair &pair) {
    const Entry &entry = pair.entry;
    if (pair.old && !pair.old->isDirectory()) {
      if (!remover_.makeWay(nameOf(entry), pair.old->type, "directory"))
        return;
      pair.old.reset();
    }
    const bool isNew = !pair.old || (entry.name == "." && destination_.isNew);
    if (const Error error =
            pair.old || options_.isDryRun ? Error() : files_.makeDirectory(pair.path, entry.stat.mode | 0700)) {
      report_.changed(entry, compare('c', entry, std::nullopt));
      report_.error("generator", "recv_generator: mkdir", pair.path, error);
      proc_.printError("*** Skipping any contents from this failed directory ***\n");
      return;
    }
    if (!options_.isDryRun) {
      const Result<Stat> now = files_.stat(pair.path);
      const unsigned inherited = isNew && !options_.keepsModes ? now->mode & kSetGroupId : 0;
      const unsigned mode = modeFor(entry, isNew ? std::nullopt : pair.old) | inherited;
      visitedDirectories_.emplace_back(&entry, mode);
      // It must be possible to fill it, and what is made inside may take its group.
      if (proc_.credentials.controls(now->owner))
        setAttributes(entry, pair.path, *now, mode | 0700);
    }
    if (!isNew && (options_.deletion == Deletion::During || options_.deletion == Deletion::Delayed))
      remover_.removeExtraneous(entry);
    report_.changed(entry, isNew ? compare('c', entry, findBasis(entry).stat) : compare('.', entry, pair.old));
    const Override reading(readsDestination_, readsDestination_ || isSameFile(entry.stat, root_));
    receiveChildren(entry, isNew);
  }

  bool hasSameBytes(std::string_view leftPath, std::string_view rightPath) {
    Result<Reader> left = proc_.openReader(leftPath), right = proc_.openReader(rightPath);
    if (!left || !right)
      return false;
    while (!left->atEnd() && !right->atEnd()) {
      const size_t size = std::min(left->peek().size(), right->peek().size());
      if (left->peek().substr(0, size) != right->peek().substr(0, size))
        return false;
      left->consume(size);
      right->consume(size);
    }
    return left->atEnd() && right->atEnd() && !left->error() && !right->error();
  }

  // Whether the file at `path` may be taken to hold what the entry does.
  bool isCurrent(const Entry &entry, std::string_view path, const Stat &file) {
    if (file.type != entry.stat.type)
      return false;
    if (file.isSymlink())
      return *files_.readLink(path) == entry.target;
    if (!file.isRegular())
      return file.type != FileType::Device || file.device == entry.stat.device;
    if (file.size != entry.stat.size)
      return false;
    if (options_.comparesContents)
      return hasSameBytes(entry.source, path);
    return options_.comparesOnlySize || (!options_.ignoresTimes && hasSameTime(entry.stat, file));
  }

  // The best match in the directories of --link-dest.
  struct Basis {
    enum class Match : uint8_t { None, Type, Contents, Everything } match = Match::None;
    String path;
    std::optional<Stat> stat;
  };

  Basis findBasis(const Entry &entry) {
    Basis best;
    for (const String &directory : linkDirectories_) {
      proc_.work(100);
      const String path = concat(directory, nameOf(entry));
      const Result<Stat> file = files_.stat(path, Follow::No);
      if (!file || file->type != entry.stat.type)
        continue;
      Basis::Match match = Basis::Match::Type;
      if (isCurrent(entry, path, *file))
        match = compare('.', entry, *file).isSignificant() ? Basis::Match::Contents : Basis::Match::Everything;
      if (match > best.match)
        best = {match, path, *file};
    }
    return best;
  }

  bool isWanted(const Entry &entry) {
    bool isKept = options_.keepsSpecials;
    if (entry.stat.isRegular())
      return entry.stat.size >= options_.smallest && entry.stat.size <= options_.largest;
    if (entry.stat.isSymlink())
      isKept = options_.keepsLinks;
    else if (entry.stat.type == FileType::Device)
      isKept = options_.keepsDevices && proc_.credentials.isRoot();
    if (!isKept)
      report_.note("skipping non-regular file \"", entry.name, '"');
    return isKept;
  }

  // Anything but a directory. True if the destination now has it.
  bool receiveFile(Pair &pair) {
    const Entry &entry = pair.entry;
    if (!isWanted(entry))
      return false;
    const bool isLinked = options_.keepsHardLinks && entry.stat.links > 1;
    const std::pair identity(entry.stat.mount, entry.stat.id);
    if (const auto *leader = isLinked ? leaders_.find(identity) : nullptr)
      return receiveHardLink(pair, *leader->value);
    if (options_.skipsNewer && entry.stat.isRegular() && pair.old && pair.old->isRegular() &&
        pair.old->modified > entry.stat.modified && !hasSameTime(entry.stat, *pair.old))
      return false;
    if (!receiveContents(pair))
      return false;
    if (isLinked)
      leaders_.insert(identity, &entry);
    return true;
  }

  // Afterwards, any old file is of the entry's type.
  bool clearOtherType(Pair &pair) {
    if (!pair.old || pair.old->type == pair.entry.stat.type)
      return true;
    std::string_view kind = pair.entry.stat.type == FileType::Device ? "device file" : "special file";
    if (pair.entry.stat.isRegular() || pair.entry.stat.isSymlink())
      kind = pair.entry.stat.isRegular() ? "regular file" : "symlink";
    const FileType type = pair.old->type;
    pair.old.reset();
    return remover_.makeWay(nameOf(pair.entry), type, kind);
  }

  bool receiveHardLink(Pair &pair, const Entry &leader) {
    const String leaderPath = pathOf(leader);
    if (pair.old && isSameFile(*pair.old, *files_.stat(leaderPath, Follow::No))) {
      report_.changed(pair.entry, {.kind = 'h'});
      return true;
    }
    if (!clearOtherType(pair))
      return false;
    Change change = compare('h', pair.entry, pair.old);
    change.sameAs = leader.name;
    if (!replace(pair, "link", [&](std::string_view path) { return files_.link(leaderPath, path); }))
      return false;
    report_.changed(pair.entry, change);
    return true;
  }

  static bool isSameFile(const Stat &left, const Stat &right) {
    return left.id == right.id && left.mount == right.mount;
  }

  bool receiveContents(Pair &pair) {
    const Entry &entry = pair.entry;
    if (!clearOtherType(pair))
      return false;
    const Basis basis = pair.old && !entry.stat.isRegular() ? Basis() : findBasis(entry);
    if (basis.stat && basis.match == Basis::Match::Everything && !(pair.old && isSameFile(*pair.old, *basis.stat))) {
      const auto link = [&](std::string_view path) { return files_.link(basis.path, path); };
      if (replace(pair, "", link)) {
        report_.changed(entry, {.kind = 'h'});
        return true;
      }
    }
    if (pair.old && isCurrent(entry, pair.path, *pair.old)) {
      report_.changed(entry, compare('.', entry, pair.old));
      setAttributes(entry, pair.path, *pair.old, modeFor(entry, pair.old));
      return true;
    }
    const bool isAtHand = !pair.old && basis.match >= Basis::Match::Contents;
    const std::optional<Stat> &model = pair.old ? pair.old : basis.stat;
    Change change = compare(entry.stat.isRegular() && !isAtHand ? '>' : 'c', entry, model);
    change.value = !isAtHand && (!entry.stat.isRegular() || options_.comparesContents);
    change.time |= !isAtHand && !options_.keepsTimeOf(entry.stat);
    if (!entry.stat.isRegular())
      return makeSpecial(pair, change);
    return copyFile(pair, isAtHand ? basis.path : entry.source, modeFor(entry, model), change);
  }

  bool makeSpecial(const Pair &pair, const Change &change) {
    const Entry &entry = pair.entry;
    const auto make = [&](std::string_view path) {
      switch (entry.stat.type) {
      case FileType::Symlink: return files_.symlink(entry.target, path);
      case FileType::Fifo: return files_.makeFifo(path);
      case FileType::Socket: return files_.makeSocket(path);
      default: return files_.makeDevice(path, entry.stat.device);
      }
    };
    if (!replace(pair, entry.stat.isSymlink() ? "symlink" : "mknod", make))
      return false;
    setAttributes(entry, pair.path, *files_.stat(pair.path, Follow::No), modeFor(entry, pair.old), true);
    report_.changed(entry, change);
    return true;
  }

  bool copyFile(const Pair &pair, std::string_view source, unsigned mode, const Change &change) {
    if (const Error error = options_.isDryRun ? Error() : files_.access(source, kMayRead)) {
      if (error.is(ENOENT))
        report_.vanished(source);
      else
        report_.error("sender", "send_files failed to open", source, error);
      return false;
    }
    report_.changed(pair.entry, change);
    const auto fill = [&](std::string_view path) {
      if (copyContents(proc_, source, path, {}))
        return Error(EIO);
      setAttributes(pair.entry, path, *files_.stat(path), mode, true);
      return Error();
    };
    if (options_.writesInPlace && pair.old && !options_.isDryRun && !isSameFile(*pair.old, pair.entry.stat)) {
      if (!remover_.backUp(nameOf(pair.entry), true))
        return false;
      if (!(pair.old->mode & 0200))
        files_.changeMode(pair.path, pair.old->mode | 0200);
      const Error error = fill(pair.path);
      if (error)
        report_.error("receiver", "write", pair.path, error);
      return !error;
    }
    return replace(pair, "mkstemp", [&](std::string_view path) {
      const Error error = files_.open(path, kOpenWrite | kOpenCreate | kOpenExclusive, 0600).error();
      return error ? error : fill(path);
    });
  }

  // Makes the new file under another name, so that the old one goes only when that is whole. Without an `action`, a
  // failure is not reported.
  bool replace(const Pair &pair, std::string_view action, llvm::function_ref<Error(std::string_view path)> make) {
    if (options_.isDryRun)
      return true;
    String draft;
    Error error(EEXIST);
    for (unsigned attempt = 0; error.is(EEXIST); ++attempt) {
      proc_.work(64);
      draft = draftPathFor(proc_, pair.path, attempt);
      if (draft != pair.path)
        error = make(draft);
    }
    if (!error && pair.old && !remover_.backUp(nameOf(pair.entry))) {
      files_.unlink(draft);
      return false;
    }
    if (!error)
      error = files_.rename(draft, pair.path);
    if (!error)
      return true;
    files_.unlink(draft);
    if (!action.empty())
      report_.error("receiver", action, pair.path, error);
    return false;
  }

  void removeSource(const Pair &pair) {
    if (!options_.removesSources || options_.isDryRun)
      return;
    const Entry &entry = pair.entry;
    const Result<Stat> now = files_.stat(entry.source, options_.followsLinks ? Follow::Yes : Follow::No);
    if (now && isSameFile(*now, *files_.stat(pair.path, Follow::No)))
      report_.error(concat("ERROR: Skipping sender remove of destination file: ", entry.name));
    else if (now && (now->size != entry.stat.size || now->modified != entry.stat.modified))
      report_.error(concat("ERROR: Skipping sender remove for changed file: ", entry.name));
    else
      unlinkSource(entry);
  }

  void unlinkSource(const Entry &entry) {
    const Error error = files_.unlink(entry.source);
    if (error && !error.is(ENOENT))
      report_.error(concat("rsync: [sender] sender failed to remove ", entry.name, ": ", describe(error)));
  }

  Process &proc_;
  Files files_;
  const Options &options_;
  const FileList &list_;
  Filters &filters_;
  Report &report_;
  const Destination destination_;
  const Stat root_ = *files_.stat(destination_.root);
  bool readsDestination_ = false; // The destination lies inside a source, and the entry inside that.
  Remover remover_;
  Vector<String> linkDirectories_;
  Vector<std::pair<const Entry *, unsigned>> visitedDirectories_; // Their modes and times are set last.
  SortedMap<std::pair<uint8_t, InodeId>, const Entry *> leaders_; // The first name of each file that has several.
};

} // namespace

void receive(Process &proc, const Options &options, const FileList &list, Filters &filters, Report &report,
             std::string_view destination) {
  if (list.size() > 0 || destination.ends_with('/'))
    Receiver(proc, options, list, filters, report, prepareDestination(proc, options, list, report, destination)).run();
}

} // namespace vshvm::rsync
