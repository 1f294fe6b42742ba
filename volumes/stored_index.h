// What `sgrep` has worked out about a container's files, by their paths. It can all be worked out again, so it is
// written in transactions of its own, and what does not get written is passed over.
#pragma once

#include "volumes/journal.h"
#include "volumes/volume_file.h"

namespace vshvm {

class StoredIndex {
public:
  struct Row {
    std::string path, entry;
  };

  StoredIndex(std::shared_ptr<VolumeFile> file, std::string container)
      : file_(std::move(file)), container_(std::move(container)) {}

  // Empty for a path that has none.
  std::vector<std::string> load(const std::vector<std::string> &paths) const;
  // False if another writer was in the way, or the disk is full.
  bool store(const std::vector<Row> &rows) const;
  // In a call's commit: moves and removes rows as that has files.
  static void follow(Database &database, int64_t container, const Journal &journal);

private:
  std::shared_ptr<VolumeFile> file_;
  std::string container_;
};

} // namespace vshvm
