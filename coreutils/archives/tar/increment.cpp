#include "coreutils/archives/tar/increment.h"

#include "coreutils/common/arguments.h"
#include "coreutils/common/paths.h"
#include "text/quote.h"

#include <algorithm>
#include <iterator>

namespace vshvm::tar {
namespace {

// The letter before each name of a listing.
constexpr char kSaved = 'Y', kNotSaved = 'N', kSubdirectory = 'D', kRenameFrom = 'R', kRenameTo = 'T', kScratch = 'X';

// Up to the next NUL.
std::string_view takeField(std::string_view &text) {
  chargeWork(4);
  const std::string_view field = text.substr(0, text.find('\0'));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

void appendTimeFields(String &text, Instant time) { append(text, time.seconds, '\0', time.nanoseconds, '\0'); }

class ListedNames {
public:
  explicit ListedNames(std::string_view listing) {
    for (std::string_view entry; !(entry = takeField(listing)).empty();)
      if (entry[0] == kSaved || entry[0] == kNotSaved || entry[0] == kSubdirectory)
        size_ += letters_.insert(entry.substr(1), entry[0]).second;
  }

  size_t size() const { return size_; }
  // By name and kind. One that was not saved may be of either kind.
  bool has(const DirectoryEntry &entry) const {
    const char *letter = letters_.find(entry.name);
    return letter && *letter != (entry.type == FileType::Directory ? kSaved : kSubdirectory);
  }

private:
  StringMap<char> letters_;
  size_t size_ = 0;
};

// An empty name stands for a scratch directory, by way of which a cycle of renames goes.
bool carryOutRenames(Job &job, std::string_view listing, llvm::function_ref<String(std::string_view)> pathFor) {
  String scratch, from;
  for (std::string_view entry; !(entry = takeField(listing)).empty();) {
    if (entry[0] != kScratch && entry[0] != kRenameFrom && entry[0] != kRenameTo)
      continue;
    const String path = entry.size() == 1 ? scratch : pathFor(entry.substr(1));
    if (entry[0] == kScratch) {
      scratch = joinPath(path, concat("tar.", job.proc.pid()));
    } else if (entry[0] == kRenameFrom) {
      from = path;
    } else {
      (void)job.proc.files().makeDirectories(directoryName(path));
      if (const Error error = job.proc.files().rename(from, path)) {
        job.fail("Cannot rename ", quoted(job.proc, from), " to ", quoted(job.proc, path), ": ", error.message());
        return false;
      }
    }
  }
  return true;
}

} // namespace

Increment::Increment(Job &job)
    : job_(job), start_(job.proc.directory), now_(Instant::fromNanoseconds(job.proc.now())),
      since_(job.options.newerThan) {
  if (!job.options.snapshot || job.options.level == 0)
    return;
  const Result<Chunk> text = job.proc.readFile(*job.options.snapshot);
  if (!text && !text.error().is(ENOENT))
    job.die(job.cannot(*job.options.snapshot, "read", text.error()));
  if (text && !text->empty())
    readSnapshot(text->view());
}

void Increment::readSnapshot(std::string_view text) {
  const std::string_view title = text.substr(0, text.find('\n') + 1);
  if (!title.starts_with("GNU tar-") || !title.ends_with("-2\n"))
    job_.die(job_.shown(*job_.options.snapshot), ": Not a snapshot file in format 2");
  text.remove_prefix(title.size());
  const auto takeNumber = [&] {
    const std::optional<int64_t> number = parseInteger(takeField(text));
    if (!number || text.empty())
      job_.die(job_.shown(*job_.options.snapshot), ": Damaged snapshot file");
    return *number;
  };
  const int64_t seconds = takeNumber();
  since_ = Instant{
      seconds, static_cast<int32_t>(std::clamp<int64_t>(parseInteger(takeField(text)).value_or(0), 0, kSecond - 1))};
  while (!text.empty()) {
    for (int unused = 0; unused < 4; ++unused) // Whether it is on NFS, its time and its device.
      takeNumber();
    const auto inode = static_cast<uint64_t>(takeNumber());
    Known &known = known_[takeField(text)] = {inode, {}};
    for (std::string_view entry; !(entry = takeField(text)).empty();)
      append(known.listing, entry, '\0');
    takeField(text);
  }
}

// Both the walk and the listing are sorted.
bool Increment::wasListed(Found &directory, std::string_view name) {
  std::string_view rest = std::string_view(*directory.oldListing).substr(directory.oldOffset);
  for (std::string_view entry; !(entry = takeField(rest)).empty() && entry.substr(1) <= name;) {
    directory.oldOffset += entry.size() + 1;
    if (entry.substr(1) == name)
      return entry[0] != kSubdirectory;
  }
  return false;
}

bool Increment::hasChanged(const Stat &file) const {
  return !since_ || !(Instant::fromNanoseconds(std::max(file.modified, file.changed)) < *since_);
}

void Increment::note(std::string_view path, size_t depth, const Stat *file) {
  if (depth > parents_.size()) // Its directory could not be examined.
    return;
  parents_.resize(depth);
  const bool isDirectory = file && file->isDirectory();
  if (depth > 0) {
    Found &parent = found_[parents_[depth - 1]];
    const std::string_view name = baseName(path);
    const bool isNew = job_.options.snapshot && (!parent.oldListing || !wasListed(parent, name));
    const bool isSaved = file && !isDirectory && (isNew || hasChanged(*file));
    append(parent.choice.listing, isDirectory ? kSubdirectory : isSaved ? kSaved : kNotSaved, name, '\0');
    if (isSaved)
      parent.changedNames.emplace_back(name);
  }
  if (!isDirectory) {
    if (depth == 0 && file && hasChanged(*file))
      found_.push_back({{job_.proc.directory, String(path), {}}, *file});
    return;
  }
  const Known *known = known_.find(path);
  const bool isNew = !known || known->inode != file->id;
  if (isNew && job_.options.verbosity)
    job_.warnOf("new-directory", job_.shown(path), ": Directory is new");
  parents_.push_back(found_.size());
  found_.push_back({{job_.proc.directory, String(path), {}}, *file, isNew ? nullptr : &known->listing, true});
}

void Increment::noteUnread(size_t depth) {
  if (depth < parents_.size())
    found_[parents_[depth]].hasListing = false;
}

void Increment::noteTagged(size_t depth) {
  if (depth < parents_.size())
    found_[parents_[depth]].hasTag = true;
}

// Operands may overlap, each with options of its own. A file is saved if any of them takes it.
void Increment::mergeRepeats() {
  const auto keyOf = [](const Found &each) {
    chargeWork(4);
    return std::pair<std::string_view, InodeId>(each.choice.path, each.choice.start);
  };
  std::sort(found_.begin(), found_.end(),
            [&](const Found &left, const Found &right) { return keyOf(left) < keyOf(right); });
  for (Found &each : std::exchange(found_, {})) {
    if (found_.empty() || keyOf(found_.back()) != keyOf(each)) {
      found_.push_back(std::move(each));
      continue;
    }
    Vector<String> &names = found_.back().changedNames;
    const Vector<String> earlier = std::exchange(names, {});
    job_.proc.work(earlier.size() + each.changedNames.size());
    std::set_union(earlier.begin(), earlier.end(), each.changedNames.begin(), each.changedNames.end(),
                   std::back_inserter(names));
  }
}

Vector<Increment::Choice> Increment::choices() {
  mergeRepeats();
  Vector<Choice> chosen;
  for (Found &each : found_) {
    if (each.hasListing)
      each.choice.listing += '\0';
    chosen.push_back(each.choice);
  }
  for (const Found &each : found_)
    for (const String &name : each.changedNames)
      chosen.push_back({each.choice.start, joinPath(each.choice.path, name), {}});
  return chosen;
}

void Increment::saveSnapshot() {
  if (!job_.options.snapshot)
    return;
  String text = "GNU tar-1.34-2\n";
  appendTimeFields(text, now_);
  for (const Found &each : found_) {
    if (!each.hasListing)
      continue;
    append(text, '0', '\0');
    appendTimeFields(text, Instant::fromNanoseconds(each.file.modified));
    append(text, int{each.file.mount}, '\0', each.file.id, '\0', each.choice.path, '\0');
    append(text, each.hasTag ? concat('\0') : each.choice.listing, '\0');
  }
  job_.proc.directory = start_;
  Result<Writer> file = job_.proc.openWriter(*job_.options.snapshot, kOpenReplace);
  if (!file)
    return job_.fail(job_.cannot(*job_.options.snapshot, "open", file.error()));
  file->write(text);
  if (const Error error = file->flush())
    job_.fail(job_.cannot(*job_.options.snapshot, "write", error));
}

bool matchesListing(Job &job, std::string_view path, std::string_view listing) {
  const ListedNames names(listing);
  const Result<Vector<DirectoryEntry>> entries = job.proc.files().list(path);
  return entries && entries->size() == names.size() &&
         std::all_of(entries->begin(), entries->end(), [&](const DirectoryEntry &entry) { return names.has(entry); });
}

void purgeDirectory(Job &job, std::string_view path, std::string_view listing,
                    llvm::function_ref<String(std::string_view)> pathFor) {
  Files files = job.proc.files();
  const Result<Stat> existing = files.stat(path, Follow::No);
  if (!existing || !existing->isDirectory() || !carryOutRenames(job, listing, pathFor))
    return;
  const ListedNames names(listing);
  const Result<Vector<DirectoryEntry>> entries = files.list(path);
  if (!entries)
    return;
  for (const DirectoryEntry &entry : *entries) {
    if (names.has(entry))
      continue;
    const String doomed = joinPath(path, entry.name);
    if (job.options.verbosity)
      (job.index ? *job.index : job.proc.out()).print("tar: Deleting ", quoted(job.proc, doomed), '\n');
    job.removeTree(doomed);
  }
}

} // namespace vshvm::tar
