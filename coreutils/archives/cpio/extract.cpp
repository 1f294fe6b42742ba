// cpio -i, -t and -p.
#include "coreutils/archives/cpio/job.h"
#include "coreutils/common/arguments.h"
#include "coreutils/common/devices.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/local_clock.h"
#include "coreutils/common/paths.h"
#include "coreutils/common/pattern_index.h"
#include "coreutils/files/copy_contents.h"
#include "text/format/format.h"
#include "text/pattern/pattern.h"
#include "text/time/time.h"
#include "vm/fs/sorted_map.h"
#include "vm/kernel/accounts.h"

namespace vshvm::cpio {
namespace {

// Makes the files that members describe.
class Maker {
public:
  explicit Maker(Job &job) : job_(job), proc_(job.proc), files_(proc_.files()), options_(job.options) {}

  // Takes away what has the name, unless that is to stay. False if the member is to be skipped.
  bool makeRoom(const Member &member) {
    const Result<Stat> old = files_.stat(member.name, Follow::No);
    if (!old) {
      if (options_.makesDirectories && old.error().is(ENOENT))
        files_.makeDirectories(directoryName(member.name));
      return true;
    }
    if (old->isDirectory() && member.type() == FileType::Directory)
      return true;
    if (!options_.replacesNewer && static_cast<int64_t>(member.modified) <= old->modified / kSecond) {
      proc_.warn(member.name, " not created: newer or same age version exists");
      return false;
    }
    const Error error = old->isDirectory() ? files_.removeDirectory(member.name) : files_.unlink(member.name);
    if (error) {
      proc_.warn("cannot remove current ", member.name, ": ", error.message());
      job_.status = kTrouble;
    }
    return !error;
  }

  // To an earlier name of the same file, if there was one.
  bool linkToEarlier(const Member &member) {
    const auto *earlier = member.links > 1 ? firstNames_.find(member.identity()) : nullptr;
    return earlier && link(earlier->value, member.name);
  }

  bool link(std::string_view existing, std::string_view name) {
    if (files_.link(existing, name))
      return false;
    if (options_.verbose)
      proc_.warn(existing, " linked to ", name);
    return true;
  }

  std::optional<Writer> createFile(const Member &member) {
    Result<Writer> file = proc_.openWriter(member.name, kOpenReplace | kOpenExclusive, 0600);
    if (file)
      return std::move(*file);
    job_.fail(member.name, "open", file.error());
    return std::nullopt;
  }

  void finishFile(const Member &member) {
    setAttributes(member);
    if (member.links > 1 && !firstNames_.find(member.identity()))
      firstNames_.insert(member.identity(), member.name);
  }

  // Anything but a regular file. `target` is for a symbolic link.
  bool makeOther(const Member &member, std::string_view target) {
    const FileType type = member.type().value_or(FileType::Device);
    Error error(EPERM);
    if (type == FileType::Directory)
      return makeDirectory(member);
    if (type != FileType::Symlink && linkToEarlier(member))
      return true;
    if (type == FileType::Symlink) {
      error = files_.symlink(target, member.name);
    } else if (type != FileType::Device) {
      error = type == FileType::Fifo ? files_.makeFifo(member.name) : files_.makeSocket(member.name);
    } else {
      const std::optional<Device> device = findDevice(member.deviceMajor, member.deviceMinor);
      if (device && member.type())
        error = files_.makeDevice(member.name, *device);
    }
    if (!error)
      finishFile(member);
    else if (type == FileType::Symlink)
      job_.fail(target, concat(options_.mode == 'p' ? "create " : "", "symlink to ", quoted(proc_, member.name)),
                error);
    else
      job_.fail(member.name, "mknod", error);
    return !error;
  }

  void finish() {
    for (auto member = directories_.rbegin(); member != directories_.rend(); ++member) {
      proc_.work(100);
      if (files_.stat(member->name, Follow::No)->isDirectory())
        setAttributes(*member);
    }
  }

private:
  // One that could not be filled with its own mode gets that last.
  bool makeDirectory(const Member &member) {
    if (member.name == ".")
      return true;
    const Error error = files_.makeDirectory(member.name, member.permissions() | 0700);
    if (error && !error.is(EEXIST))
      job_.fail(member.name, "mkdir", error);
    else if ((member.mode & 0700) == 0700)
      setAttributes(member);
    else
      directories_.push_back(member);
    return true;
  }

  void setAttributes(const Member &member) {
    if (options_.keepsOwners && (proc_.credentials.isRoot() || options_.user || options_.group)) {
      const AccountId user = options_.user.value_or(member.user), group = options_.group.value_or(member.group);
      const Error error = files_.changeOwner(member.name, user, group, Follow::No);
      if (error && !error.is(EPERM))
        job_.fail(member.name, concat("change ownership to uid ", user, ", gid ", group), error);
    }
    if (member.type() == FileType::Symlink)
      return;
    if (const Error error = files_.changeMode(member.name, member.permissions()))
      job_.fail(member.name, concat("change mode to ", modeString(FileType::Regular, member.permissions()).substr(1)),
                error);
    const Nanoseconds time = Instant{static_cast<int64_t>(member.modified)}.toNanoseconds();
    if (const Error error = options_.keepsTimes ? files_.setTimes(member.name, time, time) : Error())
      job_.fail(member.name, "utime", error);
  }

  Job &job_;
  Process &proc_;
  Files files_;
  const Options &options_;
  SortedMap<Member::Identity, String> firstNames_;
  Vector<Member> directories_;
};

class Extractor {
public:
  Extractor(Job &job, Reader &input)
      : job_(job), proc_(job.proc), options_(job.options), archive_(proc_, input), maker_(job), accounts_(proc_) {}

  int run(Args patterns) {
    Vector<Ref<Pattern>> compiled;
    Vector<PatternIndex::Entry> entries;
    for (const std::string_view pattern : patterns) {
      proc_.work(50);
      entries.push_back({pattern, true, compiled.size()});
      compiled.push_back(Pattern::compile(pattern, proc_.usesUtf8() ? kPatternUtf8 : 0));
    }
    const PatternIndex index({entries.data(), entries.size()});
    for (Member member; archive_.next(member);) {
      member.name = String(job_.safeName(member.name));
      const Vector<size_t> candidates = index.candidatesFor(member.name);
      proc_.work(200 + 2 * candidates.size());
      const auto matches = [&](size_t number) { return compiled[number]->matches(member.name); };
      if (!compiled.empty() && std::any_of(candidates.begin(), candidates.end(), matches) == options_.invertsPatterns)
        passOver(member);
      else if (options_.lists)
        list(member);
      else
        extract(member);
    }
    // No contents came for these, so they are empty.
    waiting_.visitAll([&](const auto &entry) {
      Vector<Member> names = entry.value;
      if (!names.empty())
        createWithNames(names);
      return true;
    });
    maker_.finish();
    return job_.finish(archive_.offset());
  }

private:
  String takeTarget(const Member &member) {
    String target;
    while (const Chunk bytes = member.type() == FileType::Symlink ? archive_.nextContents() : Chunk())
      target += bytes.view();
    return target;
  }

  void list(const Member &member) {
    Writer &out = proc_.out();
    if (!options_.verbose) {
      out.writeLine(member.name, options_.terminator);
      return;
    }
    String mode = modeString(member.type().value_or(FileType::Regular), member.permissions());
    if (!member.type())
      mode[0] = 'b';
    out.print(mode, ' ');
    writeRightAligned(out, member.links, 3);
    out.put(' ');
    const auto user = static_cast<AccountId>(member.user), group = static_cast<AccountId>(member.group);
    writeLeftAligned(out, (options_.showsNumbers ? concat(user) : accounts_.userNameOrId(user)).substr(0, 8), 9);
    writeLeftAligned(out, (options_.showsNumbers ? concat(group) : accounts_.groupNameOrId(group)).substr(0, 8), 9);
    if (member.type().value_or(FileType::Device) == FileType::Device) {
      writeRightAligned(out, member.deviceMajor, 3);
      out.put(',');
      writeRightAligned(out, member.deviceMinor, 4);
    } else {
      writeRightAligned(out, member.size, 8);
    }
    const Instant time{static_cast<int64_t>(member.modified)};
    const int64_t age = proc_.now() / kSecond - time.seconds;
    const std::string_view format = age < 0 || age > int64_t{180} * kSecondsPerDay ? " %b %e  %Y " : " %b %e %H:%M ";
    const String target = takeTarget(member);
    out.print(formatTime(format, clock_.toCivil(time)), member.name, target.empty() ? "" : " -> ", target, '\n');
  }

  void copyContentsTo(Writer *out, const Member &member) {
    uint32_t sum = 0;
    while (const Chunk bytes = archive_.nextContents()) {
      if (archive_.format() == Format::Crc)
        sum = addToChecksum(sum, bytes.view());
      if (out)
        out->write(bytes);
    }
    if (archive_.format() != Format::Crc || sum == member.checksum)
      return;
    String found, expected;
    appendInteger(found, {.letter = 'x'}, sum);
    appendInteger(expected, {.letter = 'x'}, static_cast<int64_t>(member.checksum));
    proc_.warn(member.name, ": checksum error (0x", found, ", should be 0x", expected, ')');
  }

  // The contents at hand go to the last, and the others become links to it.
  void createWithNames(Vector<Member> &names) {
    const Member &member = names.back();
    std::optional<Writer> file = maker_.createFile(member);
    if (file) {
      copyContentsTo(&*file, member);
      if (const Error error = file->flush())
        proc_.die(kTrouble, "write error: ", error.message());
      maker_.finishFile(member);
    }
    for (size_t index = 0; file && index + 1 < names.size(); ++index) {
      proc_.work(100);
      const Error error = proc_.files().link(member.name, names[index].name);
      if (error && !error.is(EEXIST)) // A name may have been listed twice.
        job_.fail(names[index].name, concat("hard link to ", member.name), error);
    }
    names.clear();
  }

  // A member that is not wanted may hold the contents of one that is.
  void passOver(const Member &member) {
    if (member.type() != FileType::Regular || member.links < 2 || member.size == 0 || !waiting_.find(member.identity()))
      return;
    Vector<Member> &names = waiting_.edit(member.identity());
    if (names.empty())
      return;
    names.back().checksum = member.checksum;
    createWithNames(names);
  }

  void extractFile(const Member &member) {
    const bool mayWait = member.links > 1 && storesLinkedDataOnce(archive_.format());
    Vector<Member> alone;
    if (mayWait && !waiting_.find(member.identity()))
      waiting_.insert(member.identity(), {});
    Vector<Member> &names = mayWait ? waiting_.edit(member.identity()) : alone;
    if (names.empty() && maker_.linkToEarlier(member))
      return;
    names.push_back(member);
    if (!mayWait || member.size > 0)
      createWithNames(names);
  }

  void extract(const Member &member) {
    const bool isRegular = member.type() == FileType::Regular;
    if (options_.writesToOutput || options_.onlyVerifies) {
      if (isRegular)
        copyContentsTo(options_.onlyVerifies ? nullptr : &proc_.out(), member);
    } else if (!maker_.makeRoom(member)) {
      passOver(member);
    } else if (isRegular) {
      extractFile(member);
    } else {
      maker_.makeOther(member, takeTarget(member));
    }
    job_.announce(member.name);
  }

  Job &job_;
  Process &proc_;
  const Options &options_;
  ArchiveReader archive_;
  Maker maker_;
  Accounts accounts_;
  const LocalClock clock_{proc_};
  SortedMap<Member::Identity, Vector<Member>> waiting_; // Names whose contents are still to come.
};

} // namespace

int copyIn(Job &job, Reader &archive, Args patterns) { return Extractor(job, archive).run(patterns); }

int copyPass(Job &job, std::string_view destination) {
  Process &proc = job.proc;
  Maker maker(job);
  uint64_t copied = 0;
  const auto copyFile = [&](std::string_view path, const Member &member) {
    if (maker.linkToEarlier(member))
      return true;
    if (const Error error = proc.files().access(path, kMayRead)) {
      job.fail(path, "open", error);
      return false;
    }
    if (!maker.createFile(member))
      return false;
    if (copyContents(proc, path, member.name, {}))
      job.status = kTrouble;
    maker.finishFile(member);
    copied += member.size;
    return true;
  };
  job.forEachListed([&](std::string_view path, const Stat &file) {
    if (path == "." || path == "./")
      return;
    const Member member = Member::describe(
        concat(destination, '/', path.substr(std::min(path.find_first_not_of('/'), path.size()))), file);
    // Making room would delete the only copy.
    if (!file.isDirectory() && job.options.replacesNewer && baseName(path) == baseName(member.name) &&
        *proc.files().realPath(directoryName(path)) == *proc.files().realPath(directoryName(member.name))) {
      proc.warn(member.name, " not created: it is the file to be copied");
      job.status = kTrouble;
      return;
    }
    if (!maker.makeRoom(member))
      return;
    const bool mayLink = job.options.makesLinks && !file.isDirectory() && !file.isSymlink();
    bool isMade =
        mayLink && maker.link(job.options.followsLinks ? *proc.files().realPath(path) : String(path), member.name);
    if (!isMade && file.isRegular())
      isMade = copyFile(path, member);
    else if (!isMade)
      isMade = maker.makeOther(member, file.isSymlink() ? *proc.files().readLink(path) : String());
    if (isMade)
      job.announce(member.name);
  });
  maker.finish();
  return job.finish(copied);
}

} // namespace vshvm::cpio
