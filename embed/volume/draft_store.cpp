// Writing a draft to the database.
#include "embed/volume/draft.h"
#include "embed/volume/volume_file.h"

namespace vshvm {

void Draft::storeContents(const Node &file) {
  const int64_t id = file.info.id;
  const uint64_t keptBlocks = (file.storedSize + kVolumeBlockSize - 1) / kVolumeBlockSize;
  std::string block(file.pieces.empty() && !file.isCut ? 0 : std::min(kVolumeBlockSize, file.info.size), '\0');
  const auto storeBlock = [&](uint64_t number) {
    const std::string_view bytes(block.data(), read(file, number * kVolumeBlockSize, block));
    const int64_t key = blockKey(id, number);
    database_.run("INSERT OR REPLACE INTO blocks VALUES(?, ?, ?)", key, blockChecksum(key, bytes), bytes);
  };
  if (file.isCut)
    database_.run("DELETE FROM blocks WHERE key >= ? AND key < ?", blockKey(id, keptBlocks), blockKey(id + 1, 0));
  if (file.isCut && file.storedSize % kVolumeBlockSize)
    storeBlock(keptBlocks - 1);
  uint64_t next = 0;
  for (const auto &[offset, piece] : file.pieces)
    for (next = std::max(next, offset / kVolumeBlockSize); next * kVolumeBlockSize < offset + piece.size; ++next)
      storeBlock(next);
}

void Draft::store() {
  for (const auto &[id, node] : nodes_) {
    const FileInfo &info = node.info;
    if (!node.isChanged || (node.isNew && info.links == 0))
      continue;
    for (const auto &[name, entry] : node.children) {
      if (entry.isChanged && entry.node)
        database_.run("INSERT OR REPLACE INTO names VALUES(?, ?, ?)", id, name, entry.node->info.id);
      else if (entry.isChanged && !node.isNew)
        database_.run("DELETE FROM names WHERE directory = ? AND name = ?", id, name);
    }
    if (info.links == 0) {
      database_.run("DELETE FROM files WHERE id = ?", id);
      database_.run("DELETE FROM blocks WHERE key >= ? AND key < ?", blockKey(id, 0), blockKey(id + 1, 0));
      continue;
    }
    const auto count = [](FileTime time) { return time.time_since_epoch().count(); };
    database_.run("INSERT OR REPLACE INTO files VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?)", id, container_,
                  static_cast<int64_t>(info.kind), info.mode, info.links, info.size, count(info.accessed),
                  count(info.modified), count(info.changed));
    storeContents(node);
  }
}

} // namespace vshvm
