// Writing a draft to the database.
#include "volumes/draft.h"

namespace vshvm {

void Draft::storeContents(Node &file) {
  const int64_t id = file.stamp.id;
  const uint64_t keptBlocks = blocksIn(file.storedSize);
  std::string block(file.pieces.empty() && !file.isCut ? 0 : std::min(kVolumeBlockSize, file.info.size), '\0');
  const auto storeBlock = [&](uint64_t number) {
    std::string_view bytes(block.data(), read(file, number * kVolumeBlockSize, block));
    bytes = bytes.substr(0, bytes.find_last_not_of('\0') + 1);
    const int64_t key = blockKey(id, number);
    if (number >= keptBlocks || !database_.number("SELECT 1 FROM blocks WHERE key = ?", key))
      ++file.parts;
    database_.run("INSERT OR REPLACE INTO blocks VALUES(?, ?, ?)", key, blockChecksum(key, bytes), bytes);
  };
  if (file.isCut) {
    database_.run("DELETE FROM blocks WHERE key >= ? AND key < ?", blockKey(id, keptBlocks), blockKey(id + 1, 0));
    file.parts -= database_.number("SELECT changes()");
  }
  if (file.isCut && file.storedSize % kVolumeBlockSize)
    storeBlock(keptBlocks - 1);
  uint64_t next = 0;
  for (const auto &[offset, piece] : file.pieces)
    for (next = std::max(next, offset / kVolumeBlockSize); next * kVolumeBlockSize < offset + piece.size; ++next)
      storeBlock(next);
}

void Draft::store(std::string_view containerName) {
  for (auto &[id, node] : nodes_) {
    const FileInfo &info = node.info;
    derives_ = derives_ || (node.isReliedOn && !node.isNew && !node.isAltered && info.links > 0);
    if (!node.isChanged || (node.isNew && info.links == 0))
      continue;
    for (const auto &[name, entry] : node.children) {
      if (entry.isChanged && entry.node)
        database_.run("INSERT OR REPLACE INTO names VALUES(?1, ?2, ?3, checksum(?1, ?2, ?3))", id, name,
                      entry.node->info.id);
      else if (entry.isChanged && !node.isNew)
        database_.run("DELETE FROM names WHERE directory = ? AND name = ?", id, name);
    }
    if (info.links == 0) {
      database_.run("DELETE FROM files WHERE id = ?", id);
      database_.run("DELETE FROM blocks WHERE key >= ? AND key < ?", blockKey(id, 0), blockKey(id + 1, 0));
      continue;
    }
    storeContents(node);
    const auto count = [](FileTime time) { return time.time_since_epoch().count(); };
    const FileRow row = {.id = id,
                         .container = container_.directory,
                         .kind = static_cast<int64_t>(info.kind),
                         .mode = info.mode,
                         .links = info.links,
                         .size = static_cast<int64_t>(info.size),
                         .accessed = count(info.accessed),
                         .modified = count(info.modified),
                         .changed = count(info.changed),
                         .owner = info.owner.user,
                         .group = info.owner.group,
                         .serial = node.stamp.serial,
                         .version = node.stampOnceStored().version,
                         .parts = static_cast<int64_t>(node.parts)};
    row.store(database_);
  }
  ++container_.commits;
  container_.derivations += derives_;
  container_.store(database_, containerName);
}

} // namespace vshvm
