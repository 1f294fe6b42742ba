// The folders of a plugin, in one file that all sandboxes share and none is charged for.
//
// The file starts with its entries. The first is a directory that lists the folders. A directory's children are next to
// each other, in byte order.
#pragma once

#include "guests/runtime/host_file.h"

#include <mutex>

namespace vshvm::guests {

class Archive {
public:
  struct Entry {
    bool isDirectory() const { return S_ISDIR(mode); }
    bool isSymlink() const { return S_ISLNK(mode); }

    uint32_t mode;
    uint32_t pathStart, pathSize;
    uint32_t start, size; // Among the file's bytes, or for a directory among its entries.
  };

  Archive() = default;
  // It stays mapped for as long as the host runs. It is empty if the file is damaged.
  explicit Archive(const HostFile &file);

  bool empty() const { return entries_.empty(); }
  std::span<const Entry> folders() const { return entries_.empty() ? entries_ : childrenOf(entries_[0]); }
  std::span<const Entry> childrenOf(const Entry &entry) const {
    return entry.isDirectory() ? entries_.subspan(entry.start, entry.size) : std::span<const Entry>();
  }
  const Entry *find(const Entry &directory, std::string_view name) const;
  const Entry *at(size_t index) const { return index < entries_.size() ? &entries_[index] : nullptr; }
  size_t indexOf(const Entry &entry) const { return &entry - entries_.data(); }

  std::string_view pathOf(const Entry &entry) const { return bytes_.substr(entry.pathStart, entry.pathSize); }
  std::string_view nameOf(const Entry &entry) const { return pathOf(entry).substr(pathOf(entry).rfind('/') + 1); }
  std::string_view bytesOf(const Entry &entry) const { return bytes_.substr(entry.start, entry.size); }

private:
  std::string_view bytes_;
  std::span<const Entry> entries_;
};

// Most sandboxes never look inside, so only the names of the folders are read at first. Any thread may use it.
class ArchiveFile {
public:
  explicit ArchiveFile(const std::string &path);

  const std::vector<std::string> &folderPaths() const { return folderPaths_; }
  const Archive &contents() const;

private:
  const HostFile file_;
  std::vector<std::string> folderPaths_;
  mutable std::once_flag mapping_;
  mutable Archive contents_;
};

} // namespace vshvm::guests
