// Makes files of an archive's members, or compares the two.
#include "coreutils/archives/tar/increment.h"
#include "coreutils/common/arguments.h"
#include "coreutils/common/devices.h"
#include "coreutils/common/paths.h"
#include "text/quote.h"
#include "vm/fs/looks.h"
#include "vm/kernel/kernel.h"

namespace vshvm::tar {
namespace {

bool climbsOut(std::string_view path) {
  return path == ".." || path.starts_with("../") || path.ends_with("/..") || contains(path, "/../");
}

// A member's names count before its numbers, where this system knows them.
class MemberOwners {
public:
  explicit MemberOwners(Job &job) : job_(job) {}

  Owner of(const Member &member) {
    if (!job_.options.numericOwner && member.user != userName_) {
      userName_ = member.user;
      user_ = job_.accounts.findUser(userName_);
    }
    if (!job_.options.numericOwner && member.group != groupName_) {
      groupName_ = member.group;
      group_ = job_.accounts.findGroup(groupName_);
    }
    return {user_ ? user_->id : narrowed(member.userId), group_ ? group_->id : narrowed(member.groupId)};
  }

private:
  static AccountId narrowed(uint64_t id) { return static_cast<AccountId>(std::min<uint64_t>(id, kNoAccount)); }

  Job &job_;
  String userName_, groupName_; // The last that were looked up.
  std::optional<UserEntry> user_;
  std::optional<GroupEntry> group_;
};

class Extractor {
public:
  Extractor(Job &job, ArchiveReader &archive)
      : job_(job), options_(job.options), archive_(archive), files_(job.proc.files()) {}

  void extract(const Member &member) {
    const String path = pathFor(member.name, false);
    if (path.empty())
      return;
    job_.list(member, shownName(member, path));
    if (!options_.absoluteNames && climbsOut(member.name))
      return job_.fail(job_.shown(member.name), ": Member name contains '..'");
    if (member.flag == kVolumeLabel)
      return;
    if (!member.obstacle.empty()) {
      job_.proc.kernel().noteUnsupported("tar", "sparse or split members");
      return job_.fail(job_.shown(member.name), ": ", member.obstacle);
    }
    if (!member.hasKnownType())
      job_.warnOf("unknown-cast", job_.shown(member.name), ": Unknown file type '", member.flag,
                  "', extracted as normal file");
    if (member.flag == kContiguous && !hasMetContiguous_)
      job_.warnOf("contiguous-cast", "Extracting contiguous files as regular files");
    hasMetContiguous_ |= member.flag == kContiguous;
    if (options_.toStdout)
      return member.type == Type::Regular ? copyContents(job_.proc.out()) : void();
    if (options_.command)
      return member.type == Type::Regular ? sendToCommand(path, member) : void();
    if (member.type == Type::Directory && !prepareDirectory(path, member))
      return;
    // A link that leads out waits until the end, so that no later member is written through it.
    if (member.type == Type::Symlink && !options_.absoluteNames &&
        (member.linkTarget.starts_with('/') || climbsOut(member.linkTarget)))
      delayed_.push_back({job_.proc.directory, path, member});
    else
      create(path, member);
  }

  // Directories get their modes and times last, since filling them needs the one and changes the other.
  void finish() {
    const InodeId start = job_.proc.directory;
    for (const Type type : {Type::Symlink, Type::Directory}) {
      for (size_t index = delayed_.size(); index--;) {
        if (const Delayed &each = delayed_[index]; each.member.type == type) {
          job_.proc.directory = each.directory;
          if (each.oldMode)
            files_.changeMode(each.path, *each.oldMode);
          else
            type == Type::Symlink ? create(each.path, each.member) : setAttributes(each.path, each.member);
        }
      }
    }
    job_.proc.directory = start;
  }

  String shownName(const Member &member, std::string_view path) const {
    return options_.showTransformed ? concat(path, member.type == Type::Directory && !path.empty() ? "/" : "")
                                    : member.name;
  }

  // Empty if --strip-components leaves nothing.
  String pathFor(std::string_view name, bool isLinkTarget) {
    name = withoutTrailingSlashes(job_.safeName(name, isLinkTarget));
    for (size_t count = 0; count < options_.stripComponents && !name.empty(); ++count)
      name.remove_prefix(std::min(name.find_first_not_of('/', name.find('/', 1)), name.size()));
    String path = name.empty()
                      ? String()
                      : options_.transforms.apply(name, isLinkTarget ? NameKind::HardLinkTarget : NameKind::Member);
    if (options_.topLevel && !path.empty() && !isWithin(*options_.topLevel, path))
      return joinPath(*options_.topLevel, path);
    return path;
  }

private:
  struct Delayed {
    InodeId directory;
    String path;
    Member member;
    std::optional<unsigned> oldMode = {}; // All that is to be set, for --no-overwrite-dir.
  };

  // False if one that is there already is to stay as it is.
  bool prepareDirectory(std::string_view path, const Member &member) {
    if (options_.emptiesDirectories && baseName(path) != "." && files_.stat(path, Follow::No))
      job_.removeTree(path);
    if (options_.isIncremental && !member.listing.empty())
      purgeDirectory(job_, path, member.listing, [&](std::string_view name) { return pathFor(name, false); });
    if (!options_.keepsDirectoryLinks && !options_.dereference && !options_.keepsDirectoryModes)
      return true;
    const Result<Stat> target = files_.stat(path);
    if (!target || !target->isDirectory())
      return true;
    if (files_.stat(path, Follow::No)->isSymlink())
      return !options_.keepsDirectoryLinks && !options_.dereference;
    if (!options_.keepsDirectoryModes)
      return true;
    files_.changeMode(path, target->mode | 0700);
    delayed_.push_back({job_.proc.directory, String(path), member, target->mode});
    return false;
  }

  // As another name or a reader would see, --overwrite keeps the file and changes its bytes.
  bool writesInPlace(std::string_view path) {
    const bool overwrites = options_.oldFiles == OldFiles::Overwrite;
    if ((!overwrites && options_.oldFiles != OldFiles::Replace) || options_.backups.makesBackups)
      return false;
    const Result<Stat> existing =
        statUnnoted(files_, path, overwrites && options_.dereference ? Follow::Yes : Follow::No);
    return existing ? overwrites && existing->isRegular() : existing.error().is(ENOENT);
  }

  void copyContents(Writer &out) {
    while (const Chunk bytes = archive_.readContents())
      out.write(bytes);
  }

  // Holes stay holes.
  Error writeFile(Writer &out) {
    for (uint64_t size = 0;;) {
      if (const uint64_t hole = archive_.skipHole()) {
        size += hole;
        if (const Error error = out.flush() ? out.error() : out.file()->truncate(job_.proc, size))
          return error;
        (void)out.file()->seek(static_cast<int64_t>(size), Whence::Start);
      }
      const Chunk bytes = archive_.readContents();
      if (!bytes)
        return out.flush();
      out.write(bytes);
      size += bytes.size();
    }
  }

  void sendToCommand(std::string_view path, const Member &member) {
    Process &proc = job_.proc;
    const Ref<Process> child = proc.fork();
    const auto set = [&](std::string_view name, const Piece &value) {
      child->environment.edit().set(name, value.view());
    };
    set("TAR_VERSION", "1.34");
    set("TAR_ARCHIVE", options_.archive);
    set("TAR_FILETYPE", 'f');
    set("TAR_MODE", concat(member.mode >> 9 & 7, member.mode >> 6 & 7, member.mode >> 3 & 7, member.mode & 7));
    set("TAR_FILENAME", path);
    set("TAR_REALNAME", member.name);
    set("TAR_UNAME", member.user);
    set("TAR_GNAME", member.group);
    set("TAR_UID", member.userId);
    set("TAR_GID", member.groupId);
    set("TAR_MTIME", member.modified.seconds);
    set("TAR_SIZE", member.size);
    PipeEnds ends = proc.makePipe();
    child->setDescriptor(kStdin, std::move(ends.reading));
    if (const Error error = proc.spawn(*child, {{"/bin/sh", "-c", *options_.command}}))
      job_.die(job_.cannot(*options_.command, "exec", error));
    // The command need not read it all.
    const SignalSet ignored = std::exchange(proc.ignoredSignals, proc.ignoredSignals | signalBit(kSigPipe));
    Writer pipe(proc, std::move(ends.writing));
    copyContents(pipe);
    pipe.flush();
    pipe = {};
    proc.ignoredSignals = ignored;
    if (const int status = proc.wait(*child).code; status && !options_.ignoresCommandErrors)
      job_.fail(child->pid(), ": Child returned status ", status);
  }

  // False if it is still in the way.
  bool moveAside(std::string_view path) {
    const Result<Stat> existing = files_.stat(path, Follow::No);
    if (!existing || existing->isDirectory())
      return true;
    const std::optional<String> backup = backUp(job_.proc, options_.backups, path);
    if (!backup)
      job_.status = kFailureStatus;
    else if (options_.verbosity)
      job_.proc.out().print("Renaming ", quoted(job_.proc, path), " to ", quoted(job_.proc, *backup), '\n');
    return backup.has_value();
  }

  Error makeDevice(std::string_view path, const Member &member) {
    const std::optional<Device> device = findDevice(member.deviceMajor, member.deviceMinor);
    return device ? files_.makeDevice(path, *device) : Error(EPERM);
  }

  Error make(std::string_view path, const Member &member) {
    switch (member.type) {
    case Type::Directory: {
      const Error error = files_.makeDirectory(path);
      const Result<Stat> existing = error ? files_.stat(path, Follow::No) : Result<Stat>(error);
      return error && existing && existing->isDirectory() ? Error() : error;
    }
    case Type::Symlink:
      return files_.symlink(options_.transforms.apply(member.linkTarget, NameKind::SymlinkTarget), path);
    case Type::HardLink: return files_.link(pathFor(member.linkTarget, true), path);
    case Type::Fifo: return files_.makeFifo(path);
    case Type::Character: return makeDevice(path, member);
    case Type::Regular: {
      // An exclusive open would claim the name against other calls on a volume.
      Result<Writer> file = job_.proc.openWriter(path, kOpenReplace | (writesInPlace(path) ? 0 : kOpenExclusive));
      if (!file)
        return file.error();
      return writeFile(*file);
    }
    default: return Error(EPERM);
    }
  }

  // The path may be the target itself, spelt another way, and then making room would delete the file.
  bool isLinkedAlready(std::string_view path, const Member &member) {
    const Result<Stat> existing = statUnnoted(files_, path, Follow::No);
    const Result<Stat> target = statUnnoted(files_, pathFor(member.linkTarget, true), Follow::No);
    return existing && target && existing->id == target->id;
  }

  void create(std::string_view path, const Member &member) {
    if (member.type == Type::HardLink && isLinkedAlready(path, member))
      return;
    if (options_.backups.makesBackups && !moveAside(path))
      return;
    Error error = make(path, member);
    if (error.is(ENOENT)) {
      if (const Error failure = files_.makeDirectories(directoryName(path)); !failure)
        error = make(path, member);
      else if (!failure.is(EEXIST))
        job_.fail(job_.cannot(directoryName(path), "mkdir", failure));
    }
    if (error.is(EEXIST) && options_.oldFiles != OldFiles::Keep) {
      if (options_.oldFiles == OldFiles::Skip)
        return options_.verbosity ? job_.warnOf("existing-file", job_.shown(path), ": skipping existing file") : void();
      if (options_.oldFiles == OldFiles::KeepNewer &&
          files_.stat(path, Follow::No)->modified >= member.modified.toNanoseconds())
        return job_.warnOf("ignore-newer", "Current ", quoteValue(path, job_.proc.usesUtf8()), " is newer or same age");
      if (!files_.unlink(path) || !files_.removeDirectory(path))
        error = make(path, member);
    }
    if (error)
      job_.fail(job_.cannot(path, actionFor(member), error));
    else if (member.type == Type::Directory)
      delayed_.push_back({job_.proc.directory, String(path), member});
    else if (member.type != Type::HardLink)
      setAttributes(path, member);
  }

  String actionFor(const Member &member) const {
    const String target = quoteValue(member.linkTarget, job_.proc.usesUtf8());
    switch (member.type) {
    case Type::Regular: return "open";
    case Type::Directory: return "mkdir";
    case Type::Symlink: return concat("create symlink to ", target);
    case Type::HardLink: return concat("hard link to ", target);
    default: return member.type == Type::Fifo ? "mkfifo" : "mknod";
    }
  }

  void setAttributes(std::string_view path, const Member &member) {
    const bool isRoot = job_.proc.credentials.isRoot();
    if (!options_.touch)
      files_.setTimes(path, {}, member.modified.toNanoseconds(), Follow::No);
    if (options_.sameOwner.value_or(isRoot))
      setOwner(path, member);
    if (member.type == Type::Symlink)
      return;
    unsigned mode = member.mode;
    if (!options_.samePermissions.value_or(isRoot)) {
      mode &= 0777 & ~job_.proc.umask;
      if (member.type == Type::Directory) // It keeps the bit that it got from its parent.
        mode |= statUnnoted(files_, path, Follow::No)->mode & kSetGroupId;
    }
    files_.changeMode(path, mode);
  }

  void setOwner(std::string_view path, const Member &member) {
    const Owner owner = owners_.of(member);
    if (const Error error = files_.changeOwner(path, owner.user, owner.group, Follow::No))
      job_.fail(job_.cannot(path, concat("change ownership to uid ", owner.user, ", gid ", owner.group), error));
  }

  Job &job_;
  const Options &options_;
  ArchiveReader &archive_;
  Files files_;
  MemberOwners owners_{job_};
  Vector<Delayed> delayed_;
  bool hasMetContiguous_ = false;
};

bool hasSameContents(Process &proc, std::string_view path, ArchiveReader &archive) {
  Result<Reader> file = proc.openReader(path);
  while (const Chunk bytes = file ? archive.readContents() : Chunk())
    if (file->read(bytes.size()).view() != bytes.view())
      return false;
  return static_cast<bool>(file);
}

void compare(Job &job, ArchiveReader &archive, const Member &member, Extractor &names) {
  const String path = names.pathFor(member.name, false);
  const auto report = [&](bool differs, std::string_view what) {
    if (differs) {
      job.proc.out().print(job.shown(path), ": ", what, '\n');
      job.status = std::max(job.status, kDifferStatus);
    }
    return differs;
  };
  if (member.flag == kVolumeLabel)
    return;
  if (!member.obstacle.empty())
    return job.fail(job.shown(member.name), ": ", member.obstacle);
  const Result<Stat> file = job.proc.files().stat(path, job.options.dereference ? Follow::Yes : Follow::No);
  if (!file) {
    job.status = std::max(job.status, kDifferStatus);
    return job.warn(job.shown(path), ": Warning: Cannot stat: ", file.error().message());
  }
  if (member.type == Type::Symlink) {
    report(*job.proc.files().readLink(path) != member.linkTarget, "Symlink differs");
  } else if (member.type == Type::HardLink) {
    const String target = names.pathFor(member.linkTarget, true);
    const Result<Stat> first = job.proc.files().stat(target, job.options.dereference ? Follow::Yes : Follow::No);
    report(!first || first->id != file->id, concat("Not linked to ", job.shown(target)));
  } else if (!member.listing.empty() && file->isDirectory()) {
    report(!matchesListing(job, path, member.listing), "Contents differ");
  } else if (!report(file->isRegular() != (member.type == Type::Regular) ||
                         file->isDirectory() != (member.type == Type::Directory),
                     "File type differs")) {
    report(file->mode != member.mode, "Mode differs");
    if (!file->isRegular())
      return;
    report(file->owner.user != member.userId, "Uid differs");
    report(file->owner.group != member.groupId, "Gid differs");
    report(Instant::fromNanoseconds(file->modified).seconds != member.modified.seconds, "Mod time differs");
    if (!report(file->size != member.size, "Size differs"))
      report(!hasSameContents(job.proc, path, archive), "Contents differ");
  }
}

// One that is cut short counts as none, since a restore would delete what it lacks.
void readListing(ArchiveReader &archive, Member &member) {
  if (member.flag == kDumpedDirectory)
    while (const Chunk bytes = archive.readContents())
      member.listing += bytes.view();
  if (!member.listing.ends_with('\0') || member.listing.size() < member.size)
    member.listing.clear();
}

} // namespace

void readMembers(Job &job, ArchiveReader &archive) {
  Extractor extractor(job, archive);
  for (Member member; archive.next(member);) {
    const std::optional<const Item *> selector = job.select(member.name);
    if (!selector)
      continue;
    if (job.options.isIncremental || job.options.operation == Operation::Compare)
      readListing(archive, member);
    if (job.options.operation == Operation::List) {
      const String path = extractor.pathFor(member.name, false);
      if (member.type == Type::HardLink)
        job.safeName(member.linkTarget, true);
      job.list(member, extractor.shownName(member, path));
      continue;
    }
    job.enterDirectoriesBefore(*selector);
    if (job.options.operation == Operation::Extract) {
      extractor.extract(member);
    } else {
      job.list(member, member.name);
      compare(job, archive, member, extractor);
    }
  }
  extractor.finish();
}

void verifyMembers(Job &job, ArchiveReader &archive) {
  job.options.transforms = {}; // The names have been through them.
  Extractor names(job, archive);
  for (Member member; archive.next(member);) {
    if (job.options.verbosity)
      (job.index ? *job.index : job.proc.out()).write("Verify ");
    job.list(member, member.name);
    member.listing.clear(); // An increment is verified like any other archive.
    compare(job, archive, member, names);
  }
}

} // namespace vshvm::tar
