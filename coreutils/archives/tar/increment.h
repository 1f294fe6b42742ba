// Incremental archives. The GNU tar manual has the formats, under "Snapshot Files" and "Dumpdir".
#pragma once

#include "base/string_map.h"
#include "coreutils/archives/tar/job.h"

namespace vshvm::tar {

// Chooses the files that have changed since the last snapshot. A directory that was renamed counts as new.
class Increment {
public:
  struct Choice {
    InodeId start; // That the path starts from.
    String path;
    String listing; // Of a directory.
  };

  explicit Increment(Job &job);

  // For each file in the order of a walk. One that is left out is still listed, so that restoring does not delete it.
  void note(std::string_view path, size_t depth, const Stat *file);
  // The directory just noted is not read. It gets no listing, since an empty one would have its files deleted.
  void noteUnread(size_t depth);
  // The directory just noted has a tag. The snapshot forgets its files, so that they are new once the tag is gone.
  void noteTagged(size_t depth);
  // Operands and directories, and then the files in those.
  Vector<Choice> choices();
  // Once the archive is whole.
  void saveSnapshot();

private:
  struct Found {
    Choice choice;
    Stat file;
    const String *oldListing = nullptr; // Null if it is new.
    bool hasListing = false;
    size_t oldOffset = 0;
    Vector<String> changedNames = {};
    bool hasTag = false;
  };
  struct Known {
    uint64_t inode;
    String listing;
  };

  void readSnapshot(std::string_view text);
  bool wasListed(Found &directory, std::string_view name);
  bool hasChanged(const Stat &file) const;
  void mergeRepeats();

  Job &job_;
  const InodeId start_;
  const Instant now_;
  std::optional<Instant> since_;
  StringMap<Known> known_;
  Vector<Found> found_;
  Vector<size_t> parents_; // In found_, by depth.
};

// Whether the directory holds just what the listing has.
bool matchesListing(Job &job, std::string_view path, std::string_view listing);
// Carries out the renames in a directory's listing, and deletes what the listing does not have.
void purgeDirectory(Job &job, std::string_view path, std::string_view listing,
                    llvm::function_ref<String(std::string_view)> pathFor);

} // namespace vshvm::tar
