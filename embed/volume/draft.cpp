// Reading a draft.
#include "embed/volume/draft.h"

#include "embed/volume/volume_file.h"

#include <algorithm>

namespace vshvm {

Draft::Draft(Database &database, std::string_view container, const Scratch &written)
    : database_(database), written_(written), container_(VolumeFile::findContainer(database, container)) {
  Database::Rows row = database_.query("SELECT * FROM files WHERE id = ?", container_);
  if (!row.next())
    database_.fail("it no longer has the container '" + std::string(container) + "'");
  root_ = &adopt(row);
}

// From the columns of `files`.
Draft::Node &Draft::adopt(const Database::Rows &row) {
  if (row.number(1) != container_ || row.number(0) <= 0 ||
      static_cast<uint64_t>(row.number(2)) > static_cast<uint64_t>(FileKind::Symlink))
    database_.failAsDamaged("a name leads to no file of its container");
  const auto [place, isNew] = nodes_.try_emplace(row.number(0));
  const auto time = [&](int column) { return FileTime(std::chrono::nanoseconds(row.number(column))); };
  Node &node = place->second;
  if (isNew) {
    node.storedSize = row.number(5);
    node.info = {static_cast<FileKind>(row.number(2)),
                 node.storedSize,
                 static_cast<unsigned>(row.number(3)),
                 static_cast<uint64_t>(row.number(0)),
                 static_cast<uint32_t>(row.number(4)),
                 time(6),
                 time(7),
                 time(8)};
  }
  return node;
}

Draft::Node *Draft::child(Node &directory, std::string_view name) {
  if (const auto known = directory.children.find(name); known != directory.children.end())
    return known->second.node;
  if (directory.isListed || directory.info.kind != FileKind::Directory)
    return nullptr;
  Database::Rows row =
      database_.query("SELECT files.* FROM names LEFT JOIN files ON id = file WHERE directory = ? AND name = ?",
                      directory.info.id, name);
  return row.next() ? directory.children.emplace(name, Node::Child{&adopt(row)}).first->second.node : nullptr;
}

Draft::Node *Draft::find(std::string_view path) {
  Node *node = root_;
  while (node && !path.empty()) {
    const std::string_view name = path.substr(0, path.find('/'));
    node = child(*node, name);
    path.remove_prefix(std::min(name.size() + 1, path.size()));
  }
  return node;
}

Draft::Node &Draft::get(std::string_view path) {
  Node *node = find(path);
  return node ? *node : throw FileError(ENOENT);
}

std::vector<FileEntry> Draft::list(Node &directory) {
  if (!directory.isListed) {
    Database::Rows rows = database_.query(
        "SELECT files.*, name FROM names LEFT JOIN files ON id = file WHERE directory = ?", directory.info.id);
    while (rows.next())
      if (const std::string_view name = rows.bytes(9); !directory.children.contains(name))
        directory.children.emplace_hint(directory.children.end(), name, Node::Child{&adopt(rows)});
    directory.isListed = true;
  }
  std::vector<FileEntry> entries;
  entries.reserve(directory.children.size());
  for (const auto &[name, entry] : directory.children)
    if (entry.node)
      entries.push_back({name, entry.node->info.kind});
  return entries;
}

bool Draft::isEmpty(Node &directory) { return directory.info.kind != FileKind::Directory || list(directory).empty(); }

void Draft::readStored(const Node &file, uint64_t offset, std::span<char> buffer) {
  const uint64_t end = std::min(offset + buffer.size(), file.storedSize);
  if (offset >= end)
    return;
  const int64_t first = blockKey(file.info.id, 0);
  Database::Rows rows = database_.query("SELECT key, checksum, bytes FROM blocks WHERE key BETWEEN ? AND ?",
                                        blockKey(file.info.id, offset / kVolumeBlockSize),
                                        blockKey(file.info.id, (end - 1) / kVolumeBlockSize));
  while (rows.next()) {
    const std::string_view bytes = rows.bytes(2);
    if (rows.number(1) != blockChecksum(rows.number(0), bytes))
      database_.failAsDamaged("a file's bytes do not match their checksum");
    const uint64_t start = (rows.number(0) - first) * kVolumeBlockSize, from = std::max(start, offset);
    if (from < end && from - start < bytes.size())
      bytes.copy(&buffer[from - offset], end - from, from - start);
  }
}

size_t Draft::read(const Node &file, uint64_t offset, std::span<char> buffer) {
  buffer = buffer.first(std::min<uint64_t>(buffer.size(), file.info.size - std::min(offset, file.info.size)));
  std::fill(buffer.begin(), buffer.end(), '\0');
  readStored(file, offset, buffer);
  const uint64_t end = offset + buffer.size();
  auto piece = file.pieces.upper_bound(offset);
  for (piece = piece == file.pieces.begin() ? piece : std::prev(piece);
       piece != file.pieces.end() && piece->first < end; ++piece)
    if (const uint64_t from = std::max(piece->first, offset), to = std::min(piece->first + piece->second.size, end);
        from < to)
      written_.read(piece->second.start + from - piece->first, buffer.subspan(from - offset, to - from));
  return buffer.size();
}

} // namespace vshvm
