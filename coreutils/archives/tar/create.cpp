// Puts files into an archive.
#include "base/string_map.h"
#include "coreutils/archives/tar/increment.h"
#include "coreutils/common/paths.h"
#include "coreutils/common/walk.h"
#include "text/prefix.h"
#include "text/quote.h"

namespace vshvm::tar {
namespace {

class Archiver {
public:
  Archiver(Job &job, ArchiveWriter &archive, const Vector<Member> &present, InodeId archiveFile, Increment *increment)
      : job_(job), options_(job.options), archive_(archive), archiveFile_(archiveFile), increment_(increment) {
    for (const Member &member : present)
      archivedAt_[member.name] = member.modified.seconds;
  }

  void add(const Item &item) {
    job_.enterDirectoriesBefore(&item);
    for (Walk walk = walkFrom(withoutTrailingSlashes(item.text)); walk.next();) {
      const Walk::Event event = walk.event();
      if (event == Walk::Event::Leave) {
        remove(walk);
      } else if (event == Walk::Event::Unreadable) {
        cannotRead(walk.path(), "open", walk.error());
        if (increment_)
          increment_->noteUnread(walk.depth());
      } else if (job_.isExcluded(walk.path(), &item) || isIgnored(walk)) {
        leaveOut(walk);
        walk.skip();
      } else if (const ExclusionTag *tag = event == Walk::Event::Enter ? findTag(walk) : nullptr) {
        addTagged(walk, *tag);
        walk.skip();
      } else {
        take(walk, walk.depth());
        if (!item.recurses) {
          leaveOutEntries(walk);
          if (event == Walk::Event::Enter)
            remove(walk);
          walk.skip();
        } else if (event == Walk::Event::Enter && options_.staysOnMount && walk.isOnAnotherMount()) {
          if (options_.verbosity)
            job_.warnOf("xdev", job_.shown(walk.path()), "/: file is on a different filesystem; not dumped");
          leaveOutEntries(walk);
          walk.skip();
        } else if (event == Walk::Event::Enter) {
          readIgnoreFiles(walk);
        }
      }
    }
  }

  void finish() {
    for (const Increment::Choice &choice : increment_ ? increment_->choices() : Vector<Increment::Choice>()) {
      job_.proc.directory = choice.start;
      if (Walk walk = walkFrom(choice.path); walk.next())
        addEntry(walk, choice.listing);
    }
    for (const String &identity : linked_)
      if (const Links *links = links_.find(identity); links->missing > 0)
        job_.warn("Missing links to ", quoteValue(links->firstName, job_.proc.usesUtf8()), '.');
  }

private:
  struct Links {
    String firstName;
    int64_t missing;
  };
  struct IgnoreRule {
    String pattern;
    size_t depth; // Of its directory.
    bool recurses;
  };

  Walk walkFrom(std::string_view path) {
    return {job_.proc, path, options_.dereference ? FollowLinks::Always : FollowLinks::Never};
  }

  void take(Walk &walk, size_t depth) {
    const bool exists = walk.event() != Walk::Event::Missing && walk.stat();
    if (increment_)
      increment_->note(walk.path(), depth, exists ? &*walk.stat() : nullptr);
    if (increment_ && walk.event() == Walk::Event::Loop)
      increment_->noteUnread(depth);
    if (!increment_ || !exists)
      addEntry(walk);
  }

  void leaveOut(Walk &walk) {
    if (increment_)
      increment_->note(walk.path(), walk.depth(), nullptr);
  }

  // Of a directory that the walk will not enter. Gives an increment all their names, and takes the one that is `kept`.
  void leaveOutEntries(Walk &walk, std::string_view kept = {}) {
    if (!increment_ || walk.event() != Walk::Event::Enter)
      return;
    for (Walk inner = walkFrom(walk.path()); inner.next();) {
      if (inner.event() == Walk::Event::Unreadable)
        increment_->noteUnread(walk.depth());
      if (inner.depth() == 0)
        continue;
      if (inner.name() == kept && inner.event() == Walk::Event::File)
        take(inner, walk.depth() + 1);
      else
        increment_->note(inner.path(), walk.depth() + 1, nullptr);
      inner.skip();
    }
  }

  const ExclusionTag *findTag(Walk &walk) {
    for (const ExclusionTag &tag : options_.tags) {
      const String path = joinPath(walk.path(), tag.name);
      if (tag.name == "CACHEDIR.TAG"
              ? job_.proc.readFile(path)->view().starts_with("Signature: 8a477f597d28d172789f06886806bc55")
              : static_cast<bool>(job_.proc.files().stat(path)))
        return &tag;
    }
    return nullptr;
  }

  void addTagged(Walk &walk, const ExclusionTag &tag) {
    using Keeps = ExclusionTag::Keeps;
    if (tag.keeps == Keeps::Nothing)
      leaveOut(walk);
    else
      take(walk, walk.depth());
    if (options_.verbosity)
      job_.warnOf("cachedir", job_.shown(walk.path()), increment_ ? "" : "/", ": contains a cache directory tag ",
                  tag.name, tag.keeps == Keeps::Nothing ? "; directory not dumped" : "; contents not dumped");
    if (tag.keeps == Keeps::Nothing)
      return;
    const std::string_view kept = tag.keeps == Keeps::Tag ? tag.name : "";
    if (increment_) {
      increment_->noteTagged(walk.depth());
      leaveOutEntries(walk, kept);
    } else if (Walk file(job_.proc, joinPath(walk.path(), kept)); !kept.empty() && file.next()) {
      addEntry(file);
    }
  }

  void readIgnoreFiles(Walk &walk) {
    for (const IgnoreFile &file : options_.ignoreFiles) {
      Result<Reader> patterns = job_.proc.openReader(joinPath(walk.path(), file.name));
      for (std::string_view line; patterns && patterns->readLine(line);)
        if (line = trim(line); !line.empty() && line[0] != '#')
          ignoreRules_.push_back({String(line), walk.depth(), file.recurses});
    }
  }

  // As in GNU tar, these are plain patterns: git's `/name`, `name/` and `!name` match nothing.
  bool isIgnored(Walk &walk) {
    while (!ignoreRules_.empty() && ignoreRules_.back().depth >= walk.depth())
      ignoreRules_.pop_back();
    for (const IgnoreRule &rule : ignoreRules_) {
      job_.proc.work(8);
      const Ref<Pattern> pattern = Pattern::cached(job_.proc.cache(), rule.pattern, 0);
      std::string_view path = walk.path();
      takePrefix(path, "./");
      if ((rule.recurses || rule.depth + 1 == walk.depth()) &&
          (pattern->matches(walk.name()) || pattern->matches(path)))
        return true;
    }
    return false;
  }

  void cannotRead(std::string_view path, std::string_view action, Error error) {
    if (options_.ignoreFailedRead)
      job_.warnOf("failed-read", job_.shown(path), ": Warning: Cannot ", action, ": ", error.message());
    else
      job_.fail(job_.cannot(path, action, error));
  }

  void remove(Walk &walk) {
    if (!options_.removeFiles)
      return;
    // After -C, a dot stands for the directory that it named.
    const Result<String> path =
        walk.path() == "." && job_.hasLeftStart ? job_.proc.files().realPath(".") : String(walk.path());
    job_.archived.push_back({job_.proc.directory, path ? *path : ".", walk.event() != Walk::Event::File});
  }

  void lookUpNames(Owner owner) {
    namedOwner_ = owner;
    userName_ = options_.user ? options_.user->name : job_.accounts.userName(owner.user);
    groupName_ = options_.group ? options_.group->name : job_.accounts.groupName(owner.group);
  }

  Member describe(const Stat &file, String name) {
    const std::optional<NamedOwner> &user = options_.user, &group = options_.group;
    if (!options_.numericOwner && namedOwner_ != file.owner)
      lookUpNames(file.owner);
    const DeviceNumber device = deviceNumberOf(file);
    Instant modified = Instant::fromNanoseconds(file.modified);
    if (options_.modified && (!options_.clampTime || *options_.modified < modified))
      modified = *options_.modified;
    constexpr Type kTypes[] = {Type::Regular, Type::Directory, Type::Symlink, Type::Fifo, Type::Character};
    return {.name = std::move(name),
            .user = String(userName_),
            .group = String(groupName_),
            .type = kTypes[static_cast<int>(file.type)],
            .mode = options_.mode ? options_.mode->apply(file.mode, file.isDirectory(), job_.proc.umask) : file.mode,
            .userId = user && user->id ? *user->id : file.owner.user,
            .groupId = group && group->id ? *group->id : file.owner.group,
            .size = file.isRegular() ? file.size : 0,
            .modified = modified,
            .deviceMajor = device.major,
            .deviceMinor = device.minor};
  }

  void addEntry(Walk &walk, std::string_view listing = {}) {
    const std::string_view path = walk.path();
    String name = options_.transforms.apply(job_.safeName(path, false), NameKind::Member);
    if (walk.event() == Walk::Event::Missing || !walk.stat())
      return cannotRead(path, "stat", walk.event() == Walk::Event::Missing ? walk.error() : walk.stat().error());
    const Stat file = *walk.stat();
    if (file.id == archiveFile_)
      return job_.warnOf("ignore-archive", job_.shown(path), ": file is the archive; not dumped");
    if (file.type == FileType::Socket)
      return job_.warnOf("file-ignored", job_.shown(path), ": socket ignored");
    const std::string_view slash = file.isDirectory() && !name.ends_with('/') ? "/" : "";
    Member member = describe(file, name += slash);
    member.listing = listing;
    if (!file.isDirectory() && !increment_ && options_.newerThan &&
        Instant::fromNanoseconds(file.modified) < *options_.newerThan)
      return;
    if (const int64_t *archived = archivedAt_.find(name);
        archived && (file.isDirectory() || member.modified.seconds <= *archived))
      return;

    const std::string_view identity(reinterpret_cast<const char *>(&file.id), sizeof file.id);
    Result<Reader> contents = Reader();
    if (links_.find(identity)) {
      Links &links = links_[identity];
      --links.missing;
      member.type = Type::HardLink;
      member.linkTarget = links.firstName;
      member.size = 0;
    } else if (file.isSymlink()) {
      member.linkTarget = options_.transforms.apply(*walk.files().readLink(walk.name()), NameKind::SymlinkTarget);
    } else if (file.isRegular() && !(contents = job_.proc.openReader(path))) {
      return cannotRead(path, "open", contents.error());
    }
    if (const auto refusal = archive_.writeHeader(member))
      return job_.fail(job_.shown(refusal->first), ": ", refusal->second);
    job_.list(member,
              options_.showTransformed ? name : concat(path, path.ends_with('/') || !file.isDirectory() ? "" : "/"));
    const uint64_t missing = member.size - archive_.writeContents(*contents, member.size);
    if (contents->error() && file.isRegular())
      return cannotRead(path, "read", contents->error());
    if (missing) {
      job_.status = std::max(job_.status, kDifferStatus);
      return job_.warnOf("file-shrank", job_.shown(path), ": File shrank by ", missing, " bytes; padding with zeros");
    }
    if (file.isDirectory())
      return;
    // With several operands, or by way of a symbolic link, any file may come up again.
    if (!options_.hardDereference && member.type != Type::HardLink &&
        (file.links > 1 || job_.nameCount > 1 || options_.dereference)) {
      links_.insert(identity, {options_.transforms.apply(job_.safeName(path, true), NameKind::HardLinkTarget),
                               int64_t{file.links} - 1});
      if (options_.checksLinks)
        linked_.emplace_back(identity);
    }
    remove(walk);
  }

  Job &job_;
  const Options &options_;
  ArchiveWriter &archive_;
  InodeId archiveFile_;
  Increment *const increment_;
  StringMap<Links> links_; // By inode number.
  Vector<String> linked_;  // Their keys, for --check-links.
  StringMap<int64_t> archivedAt_;
  Vector<IgnoreRule> ignoreRules_;
  std::optional<Owner> namedOwner_; // Neighbours mostly have the same.
  std::string_view userName_, groupName_;
};

} // namespace

void addFiles(Job &job, ArchiveWriter &archive, const Vector<Member> &present, InodeId archiveFile,
              Increment *increment) {
  Archiver archiver(job, archive, present, archiveFile, increment);
  const Item *lastName = nullptr;
  for (const Item &item : job.options.items)
    if (item.kind == Item::Kind::Name)
      archiver.add(*(lastName = &item));
  archiver.finish();
  if (!lastName || lastName == &job.options.items.back())
    return;
  job.fail("The following options were used after any non-optional arguments in archive create or update mode.  These "
           "options are positional and affect only arguments that follow them.  Please, rearrange them properly.");
  for (const Item &item : std::span<const Item>(&*lastName + 1, &job.options.items.back() + 1))
    job.warn(item.kind == Item::Kind::Directory ? "-C " : "--exclude ", quoteValue(item.text, job.proc.usesUtf8()),
             " has no effect");
}

} // namespace vshvm::tar
