#include "guests/runtime/guests.h"

#include "guests/runtime/guest.h"
#include "guests/runtime/package.h"
#include "vm/kernel/computed/files.h"
#include "vm/kernel/kernel.h"

namespace vshvm {
namespace {

using namespace guests;
using Kind = ComputedId::Kind;

// A file's key has this bit, which no inode's number has, then the place of its package, then that of its entry.
constexpr uint64_t kArchivedBit = uint64_t{1} << 50;
constexpr unsigned kEntryBits = 32;

class GuestSet final : public Guests {
public:
  int run(Process &proc, std::string_view folder, std::string_view command) const override {
    const auto isWanted = [&](const Package *each) { return each->folder() == folder; };
    const Package &package = **std::find_if(packages.rbegin(), packages.rend(), isWanted);
    const Program *program = package.loadedProgram(command);
    std::string problem;
    if (!program) {
      proc.kernel().callHostUnlocked([&] {
        try {
          program = &package.loadProgram(command);
        } catch (const GuestError &error) {
          problem = error.what();
        }
      });
    }
    if (program)
      return runProgram(proc, *program);
    proc.warn(problem);
    return Kernel::kRefusedStatus;
  }

  std::vector<std::string_view> directories() const override {
    std::vector<std::string_view> paths;
    for (const Package *package : packages)
      paths.insert(paths.end(), package->folderPaths().begin(), package->folderPaths().end());
    return paths;
  }

  Result<InodeId> lookUp(Caller &caller, ComputedId directory, std::string_view name) const override {
    const std::optional<File> parent = findDirectory(caller, directory);
    const Archive::Entry *entry = parent ? parent->archive().find(*parent->entry, name) : nullptr;
    if (!entry)
      return InodeId{0};
    const uint64_t key = kArchivedBit | parent->packageIndex << kEntryBits | parent->archive().indexOf(*entry);
    return ComputedId(Device::GuestFiles, kindOf(*entry), key).id();
  }

  Result<Vector<DirectoryEntry>> list(Caller &caller, ComputedId directory) const override {
    Vector<DirectoryEntry> entries;
    if (const std::optional<File> parent = findDirectory(caller, directory)) {
      for (const Archive::Entry &entry : parent->archive().childrenOf(*parent->entry))
        entries.push_back({String(parent->archive().nameOf(entry)), ComputedId({}, kindOf(entry), 0).type()});
    }
    return entries;
  }

  Result<Stat> stat(Caller &, ComputedId id, Follow) const override {
    constexpr uint64_t kSectorsInPage = 8;
    const std::optional<File> file = findArchived(id);
    if (!file)
      return Error(ENOENT);
    Stat stat = computedStat(id, file->entry->mode & 0777, SandboxClock::kBirth);
    stat.size = file->entry->isDirectory() ? kPageSize : file->entry->size;
    stat.blocks = roundUp(stat.size, kPageSize) / kPageSize * kSectorsInPage;
    return stat;
  }

  Result<Chunk> read(Caller &, ComputedId id) const override {
    const std::optional<File> file = findArchived(id);
    return file ? Result<Chunk>(Chunk::copyOf(file->archive().bytesOf(*file->entry))) : Error(ENOENT);
  }

  String pathOf(ComputedId id) const override {
    const std::optional<File> file = findArchived(id);
    return String(file ? file->archive().pathOf(*file->entry) : "/");
  }

  std::vector<const Package *> packages; // A later one covers an earlier.

private:
  struct File {
    const Archive &archive() const { return package->files(); }

    const Package *package;
    uint64_t packageIndex;
    const Archive::Entry *entry;
  };

  static Kind kindOf(const Archive::Entry &entry) {
    if (entry.isDirectory())
      return Kind::Directory;
    return entry.isSymlink() ? Kind::Symlink : Kind::Regular;
  }

  // A number from a snapshot may mean nothing here.
  std::optional<File> findArchived(ComputedId id) const {
    const uint64_t index = (id.key() & ~kArchivedBit) >> kEntryBits;
    if (!(id.key() & kArchivedBit) || index >= packages.size())
      return std::nullopt;
    const Archive::Entry *entry = packages[index]->files().at(static_cast<uint32_t>(id.key()));
    return entry ? std::optional(File{packages[index], index, entry}) : std::nullopt;
  }

  std::optional<File> findDirectory(Caller &caller, ComputedId id) const {
    if (id.key() & kArchivedBit)
      return findArchived(id);
    // Only processes see computed files.
    Files files(static_cast<Process &>(caller).kernel().fileSystem, caller);
    const Result<String> path = files.at(id.key()).realPath(".");
    for (size_t index = packages.size(); path && index-- > 0;) {
      if (std::ranges::count(packages[index]->folderPaths(), std::string_view(*path)) == 0)
        continue;
      const Archive &archive = packages[index]->files();
      for (const Archive::Entry &entry : archive.folders())
        if (archive.pathOf(entry) == *path)
          return File{packages[index], index, &entry};
    }
    return std::nullopt;
  }
};

} // namespace

std::shared_ptr<const Guests> withGuestPlugin(const Guests *earlier, const std::string &folder) {
  auto set =
      earlier ? std::make_shared<GuestSet>(static_cast<const GuestSet &>(*earlier)) : std::make_shared<GuestSet>();
  const Package *package = &Package::openAgain(folder);
  if (std::ranges::count(set->packages, package) == 0)
    set->packages.push_back(package);
  return set;
}

std::vector<GuestCommand> guestCommandsIn(const std::string &folder) { return Package::open(folder).commands(); }

} // namespace vshvm
