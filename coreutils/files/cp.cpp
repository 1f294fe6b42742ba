#include "coreutils/common/paths.h"
#include "coreutils/common/walk.h"
#include "coreutils/files/copy_contents.h"
#include "coreutils/files/destinations.h"
#include "vm/fs/sorted_map.h"

namespace vshvm {
namespace {

constexpr unsigned kMode = 1, kTimes = 2, kLinks = 4, kOwnership = 8, kContext = 16, kExtended = 32, kAll = 63;

struct CpOptions : DestinationOptions {
  std::optional<FollowLinks> follow;
  unsigned preserved = 0;
  bool isRecursive = false, forces = false, removesDestination = false, copiesBytes = true, dropsMode = false;
  bool makesHardLinks = false, makesSymlinks = false, readsSpecialFiles = false, staysOnMount = false;
};

template <bool kIsOn> void preserve(Process &proc, CpOptions &options, std::string_view list) {
  for (const std::string_view word : split(list.data() ? list : "mode,timestamps", ',')) {
    const auto bits = choose<unsigned>(proc, kIsOn ? "--preserve" : "--no-preserve", word,
                                       {{"mode", kMode},
                                        {"timestamps", kTimes},
                                        {"ownership", kOwnership},
                                        {"links", kLinks},
                                        {"context", kContext},
                                        {"xattr", kExtended},
                                        {"all", kAll}});
    options.preserved = kIsOn ? options.preserved | bits : options.preserved & ~bits;
    options.dropsMode = bits & kMode ? !kIsOn : options.dropsMode;
  }
}

template <unsigned kPreserved> void keepLinksAnd(Process &, CpOptions &options, std::string_view) {
  options.follow = FollowLinks::Never;
  options.preserved |= kPreserved;
  options.isRecursive |= kPreserved == kAll;
}

constexpr Option kOwnOptions[] = {
    handler<keepLinksAnd<kAll>>('a', "archive", "", "the same as -dR --preserve=all"),
    flag<&CpOptions::copiesBytes, false>(0, "attributes-only", "leave the contents out"),
    flag<&CpOptions::readsSpecialFiles>(0, "copy-contents", "with -R, read from pipes and devices"),
    handler<keepLinksAnd<kLinks>>('d', "", "", "the same as -P --preserve=links"),
    flag<&CpOptions::forces>('f', "force", "remove a destination that cannot be opened"),
    flag<&CpOptions::follow, FollowLinks::Operands>('H', "", "follow links that are operands"),
    flag<&CpOptions::makesHardLinks>('l', "link", "make hard links instead of copies"),
    flag<&CpOptions::follow, FollowLinks::Always>('L', "dereference", "follow every link"),
    flag<&CpOptions::follow, FollowLinks::Never>('P', "no-dereference", "copy links as links"),
    handler<preserve<true>>('p', "", "", "keep the mode and times"),
    handler<preserve<true>>(0, "preserve", "[LIST]", "keep these: mode, timestamps, ownership, links or all"),
    handler<preserve<false>>(0, "no-preserve", "LIST", "do not keep these"),
    flag<&CpOptions::keepsParents>(0, "parents", "repeat each source's whole path under the directory"),
    flag<&CpOptions::isRecursive>('R', "recursive", "copy directories with all that is in them"),
    flag<&CpOptions::isRecursive>('r', "", ""),
    noEffect(0, "reflink", "[WHEN]", "share the contents, as copies always do"),
    flag<&CpOptions::removesDestination>(0, "remove-destination", "remove a file before replacing it"),
    noEffect(0, "sparse", "WHEN", "keep holes, as copies always do"),
    flag<&CpOptions::makesSymlinks>('s', "symbolic-link", "make symbolic links instead of copies"),
    flag<&CpOptions::staysOnMount>('x', "one-file-system", "stay on one file system"),
    noEffect('Z', "", "", "set the security context"),
    noEffect(0, "context", "[CONTEXT]", ""),
};
constexpr auto kOptions = joinOptions(kDestinationOptions, kOverwriteOptions, kOwnOptions);

class Copier {
public:
  Copier(Process &proc, const CpOptions &options) : proc_(proc), options_(options) {}

  int copyOperand(std::string_view source, std::string_view destination) {
    const bool copiesLinks = options_.isRecursive && !options_.makesHardLinks;
    const FollowLinks follow = options_.follow.value_or(copiesLinks ? FollowLinks::Never : FollowLinks::Always);
    const Result<Stat> top = proc_.files().stat(source, follow == FollowLinks::Never ? Follow::No : Follow::Yes);
    if (!top)
      return warnOfFailure(proc_, "cannot stat", source, top.error());
    if (top->isDirectory() && !options_.isRecursive)
      return proc_.warn("-r not specified; omitting directory ", quoteName(source));
    if (options_.keepsParents)
      makeParents(source, destination);
    if (!top->isDirectory())
      return copyOperandFile(source, *top, destination);
    int status = 0;
    InodeId copyOfTop = 0;
    Vector<bool> isNew;
    for (Walk walk(proc_, source, follow); walk.next();) {
      const std::string_view from = walk.path(), inner = from.substr(source.size());
      const String to = inner.empty() ? String(destination) : joinPath(destination, inner.substr(inner[0] == '/'));
      const Result<Stat> &file = walk.stat();
      if (walk.event() == Walk::Event::Leave || walk.event() == Walk::Event::Unreadable) {
        status |= walk.error() && warnOfFailure(proc_, "cannot access", from, walk.error());
        if (isNew.back() && !(options_.preserved & kMode))
          proc_.files().changeMode(to, (options_.dropsMode ? 0777 : file->mode & 01777) & ~proc_.umask);
        keepAttributes(*file, to);
        isNew.pop_back();
      } else if (!file || (file->isSymlink() && follow == FollowLinks::Always)) {
        status = warnOfFailure(proc_, "cannot stat", from, file ? Error(ENOENT) : file.error());
      } else if (walk.event() == Walk::Event::Loop) {
        status = proc_.warn("cannot copy cyclic symbolic link ", quoteName(from));
      } else if (walk.event() == Walk::Event::File) {
        status |= copyFile(from, *file, to);
      } else if (file->id == copyOfTop) {
        status = proc_.warn("cannot copy a directory, ", quoteName(source), ", into itself, ", quoteName(destination));
        walk.skip();
      } else if (const std::optional<bool> wasMade = enterDirectory(from, *file, to)) {
        isNew.push_back(*wasMade);
        copyOfTop = copyOfTop ? copyOfTop : proc_.files().stat(to)->id;
        if (options_.staysOnMount && walk.isOnAnotherMount())
          walk.treatAsEmpty();
      } else {
        status = 1;
        walk.skip();
      }
    }
    return status;
  }

private:
  void announce(std::string_view from, std::string_view to, std::string_view backup = {}) {
    if (options_.isVerbose)
      proc_.out().print(quoteName(from), " -> ", quoteName(to), backupNote(backup), '\n');
  }

  void makeParents(std::string_view source, std::string_view destination) {
    source = withoutTrailingSlashes(source);
    for (size_t end = 0; (end = source.find('/', source.find_first_not_of('/', end))) != kNotFound;) {
      const std::string_view from = source.substr(0, end),
                             to = destination.substr(0, destination.size() - (source.size() - end));
      if (!proc_.files().makeDirectory(to, proc_.files().stat(from)->mode | 0700) && options_.isVerbose)
        proc_.out().print(from, " -> ", to, '\n');
    }
  }

  // Whether it had to be made. Empty after a failure.
  std::optional<bool> enterDirectory(std::string_view from, const Stat &source, std::string_view to) {
    if (const Result<Stat> existing = proc_.files().stat(to, Follow::No))
      return reportClash(proc_, from, source, to, *existing) ? std::nullopt : std::optional(false);
    if (const Error error = proc_.files().makeDirectory(to)) {
      warnOfFailure(proc_, error.is(ENOTDIR) ? "cannot stat" : "cannot create directory", to, error);
      return std::nullopt;
    }
    proc_.files().changeMode(to, 0700);
    announce(from, to);
    return true;
  }

  void keepAttributes(const Stat &source, std::string_view to) {
    if (options_.preserved & kTimes)
      proc_.files().setTimes(to, source.accessed, source.modified, source.isSymlink() ? Follow::No : Follow::Yes);
    if (options_.preserved & kMode && !source.isSymlink())
      proc_.files().changeMode(to, source.mode);
  }

  int copyOperandFile(std::string_view from, const Stat &source, std::string_view to) {
    if (made_.has(proc_.files().stat(to, Follow::No)->id) && !options_.makesBackups &&
        options_.overwrite != CpOptions::Overwrite::No) {
      if (sources_.has(source.id))
        return !proc_.warn("warning: source file ", quoteName(from), " specified more than once");
      return proc_.warn("will not overwrite just-created ", quoteName(to), " with ", quoteName(from));
    }
    const int status = copyFile(from, source, to);
    if (const Result<Stat> copy = proc_.files().stat(to, Follow::No); copy && status == 0) {
      made_.add(copy->id);
      sources_.add(source.id);
    }
    return status;
  }

  int copyFile(std::string_view from, const Stat &source, std::string_view to) {
    const bool makesLink = options_.makesHardLinks || options_.makesSymlinks;
    const bool isRead = !makesLink && !source.isSymlink() &&
                        (source.isRegular() || !options_.isRecursive || options_.readsSpecialFiles);
    const bool writesThrough = isRead && !options_.removesDestination && !options_.makesBackups;
    const Result<Stat> name = proc_.files().stat(to, Follow::No),
                       existing = name && writesThrough ? proc_.files().stat(to) : name;
    if (!existing && !existing.error().is(ENOENT))
      return warnOfFailure(proc_, "cannot stat", to, existing.error());
    if (name && !existing)
      return proc_.warn("not writing through dangling symlink ", quoteName(to));
    std::optional<String> backup = String();
    if (existing) {
      const Stat original = source.isSymlink() && proc_.files().stat(from)->id == existing->id ? *existing : source;
      if (original.id == existing->id && options_.makesHardLinks)
        return 0;
      if ((original.id != existing->id || options_.overwrite == CpOptions::Overwrite::No) &&
          !wantsToReplace(proc_, options_, source, to, *existing))
        return 0;
      if (reportClash(proc_, from, original, to, *existing) ||
          (options_.makesBackups && !(backup = backUp(proc_, options_, to))))
        return 1;
      if (!writesThrough && !options_.makesBackups && (!makesLink || options_.forces || options_.removesDestination))
        if (const Error error = proc_.files().unlink(to))
          return warnOfFailure(proc_, "cannot remove", to, error);
    }
    announce(from, to, *backup);
    if (makesLink)
      return link(from, source, to);
    if (options_.preserved & kLinks && source.links > 1) {
      if (const auto *earlier = copies_.find(source.id)) {
        proc_.files().unlink(to);
        return hardLink(earlier->value, earlier->value, to);
      }
      copies_.insert(source.id, String(to));
    }
    const int status =
        isRead ? copyContents(proc_, from, to,
                              {options_.dropsMode ? 0666 : source.mode & 0777U, options_.forces, options_.copiesBytes})
               : copySpecial(proc_, from, source, to);
    if (status == 0)
      keepAttributes(source, to);
    return status;
  }

  int hardLink(std::string_view existing, std::string_view shown, std::string_view to) {
    const Error error = proc_.files().link(existing, to);
    return error ? warnOfFailure(proc_, concat("cannot create hard link ", quoteName(to), " to"), shown, error) : 0;
  }

  int link(std::string_view from, const Stat &source, std::string_view to) {
    if (options_.makesHardLinks)
      return hardLink(source.isSymlink() ? String(from) : *proc_.files().realPath(from), from, to);
    if (!from.starts_with('/') && proc_.files().stat(directoryName(to))->id != proc_.directory)
      return proc_.warn(quoteIfNeeded(to), ": can make relative symbolic links only in current directory");
    const Error error = proc_.files().symlink(from, to);
    return error ? warnOfFailure(proc_, concat("cannot create symbolic link ", quoteName(to), " to"), from, error) : 0;
  }

  Process &proc_;
  const CpOptions &options_;
  MadeFiles made_, sources_;
  SortedMap<InodeId, String> copies_; // Of files with several names.
};

int runCp(Process &proc, CpOptions &options, Args operands) {
  if (options.makesHardLinks && options.makesSymlinks)
    return usageError(proc, "cannot make both hard and symbolic links");
  Copier copier(proc, options);
  return forEachDestination(proc, options, operands,
                            [&](std::string_view from, std::string_view to) { return copier.copyOperand(from, to); });
}

} // namespace

extern constexpr Command cpCommand = makeCommand<runCp>({.name = "cp",
                                                         .usage = "[OPTION]... SOURCE... DESTINATION",
                                                         .summary = "Copy a file, or copy files into a directory.",
                                                         .options = kOptions});

} // namespace vshvm
