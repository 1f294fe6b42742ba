#include "guests/runtime/archive.h"

#include <algorithm>
#include <climits>
#include <sys/mman.h>

namespace vshvm::guests {

Archive::Archive(const HostFile &file) {
  const void *start = mmap(nullptr, file.size(), PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
  if (start == MAP_FAILED)
    return;
  bytes_ = {static_cast<const char *>(start), file.size()};
  // The paths follow the entries.
  const auto *first = static_cast<const Entry *>(start);
  entries_ = {first, std::min<size_t>(first->pathStart, file.size()) / sizeof(Entry)};
  const auto isInside = [&](const Entry &entry) {
    return uint64_t{entry.pathStart} + entry.pathSize <= bytes_.size() &&
           uint64_t{entry.start} + entry.size <= (entry.isDirectory() ? entries_.size() : bytes_.size());
  };
  if (!std::ranges::all_of(entries_, isInside))
    entries_ = {};
}

const Archive::Entry *Archive::find(const Entry &directory, std::string_view name) const {
  const std::span<const Entry> children = childrenOf(directory);
  const auto found =
      std::partition_point(children.begin(), children.end(), [&](const Entry &entry) { return nameOf(entry) < name; });
  return found != children.end() && nameOf(*found) == name ? &*found : nullptr;
}

ArchiveFile::ArchiveFile(const std::string &path) : file_(path) {
  const auto entryAt = [&](uint64_t index) {
    Archive::Entry entry{};
    if (!file_.readAt(index * sizeof entry, &entry, sizeof entry) || entry.pathSize > PATH_MAX)
      refuseInstalled(path + " is damaged");
    return entry;
  };
  const Archive::Entry root = entryAt(0);
  for (uint64_t index = 0; index < root.size; ++index) {
    const Archive::Entry entry = entryAt(root.start + index);
    std::string &folder = folderPaths_.emplace_back(entry.pathSize, '\0');
    if (!file_.readAt(entry.pathStart, folder.data(), folder.size()) || !folder.starts_with('/'))
      refuseInstalled(path + " is damaged");
  }
}

const Archive &ArchiveFile::contents() const {
  std::call_once(mapping_, [&] { contents_ = Archive(file_); });
  return contents_;
}

} // namespace vshvm::guests
