// Reading a draft.
#include "volumes/draft.h"

#include <algorithm>

namespace vshvm {
namespace {

// A damaged page can hide names. Up to this many are counted before one is believed to be missing, in some 50 µs.
constexpr int64_t kLargestCounted = 1000;

} // namespace

Draft::Draft(Database &database, std::string_view container, const Scratch &written)
    : database_(database), written_(written) {
  const std::optional<ContainerRow> found = ContainerRow::find(database, container);
  if (!found)
    database_.fail("it no longer has the container '" + std::string(container) + "'");
  container_ = *found;
  root_ = &adopt(FileRow::find(database, container_.directory).value_or(FileRow()));
}

Draft::Node &Draft::adopt(const FileRow &row) {
  if (row.container != container_.directory || row.serial == 0 ||
      static_cast<uint64_t>(row.kind) > static_cast<uint64_t>(FileKind::Symlink))
    database_.failAsDamaged("a name leads to no file of its container");
  if (static_cast<uint64_t>(row.owner) >= UINT32_MAX || static_cast<uint64_t>(row.group) >= UINT32_MAX)
    database_.failAsDamaged("a file has an impossible owner");
  const auto [place, isNew] = nodes_.try_emplace(row.id);
  const auto time = [](int64_t count) { return FileTime(std::chrono::nanoseconds(count)); };
  Node &node = place->second;
  if (isNew) {
    node.storedSize = row.size;
    node.info = {static_cast<FileKind>(row.kind),
                 node.storedSize,
                 static_cast<unsigned>(row.mode),
                 static_cast<uint64_t>(row.id),
                 static_cast<uint32_t>(row.links),
                 time(row.accessed),
                 time(row.modified),
                 time(row.changed),
                 {static_cast<uint32_t>(row.owner), static_cast<uint32_t>(row.group)}};
    node.stamp = {row.id, row.serial, row.version, node.info.mode, node.info.owner, node.info.kind, node.info.changed};
    node.parts = row.parts;
    node.storedParts = row.parts;
    node.isDense = node.parts == blocksIn(node.storedSize);
    node.isListed = node.parts == 0;
  }
  return node;
}

Draft::Node *Draft::child(Node &directory, std::string_view name) {
  if (const auto known = directory.children.find(name); known != directory.children.end())
    return known->second.node;
  if (directory.isListed || directory.info.kind != FileKind::Directory)
    return nullptr;
  if (missedDirectory_ == &directory && missedName_ == name)
    return nullptr;
  Database::Rows row = database_.query(
      "SELECT files.*, names.* FROM names LEFT JOIN files ON id = file WHERE directory = ? AND name = ?",
      directory.info.id, name);
  if (!row.next()) {
    checkMissingName(database_, directory.stamp.id, name);
    if (!directory.isCounted && directory.storedParts <= kLargestCounted &&
        database_.number("SELECT count(*) FROM names WHERE directory = ?", directory.stamp.id) != directory.storedParts)
      database_.failAsDamaged("a directory has lost or gained a name");
    directory.isCounted = true;
    missedDirectory_ = &directory;
    missedName_ = name;
    return nullptr;
  }
  checkName(database_, row, FileRow::kColumns);
  Node &node = adopt(FileRow::read(database_, row));
  directory.children.emplace(name, Node::Child{&node});
  return &node;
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
        "SELECT files.*, names.* FROM names LEFT JOIN files ON id = file WHERE directory = ?", directory.info.id);
    while (rows.next()) {
      checkName(database_, rows, FileRow::kColumns);
      if (const std::string_view name = rows.bytes(FileRow::kColumns + 1); !directory.children.contains(name))
        directory.children.emplace_hint(directory.children.end(), name,
                                        Node::Child{&adopt(FileRow::read(database_, rows))});
    }
    directory.isListed = true;
  }
  std::vector<FileEntry> entries;
  entries.reserve(directory.children.size());
  for (const auto &[name, entry] : directory.children)
    if (entry.node)
      entries.push_back({name, entry.node->info.kind});
  if (entries.size() != directory.parts)
    database_.failAsDamaged("a directory has lost or gained a name");
  return entries;
}

bool Draft::isEmpty(const Node &directory) const {
  return directory.info.kind != FileKind::Directory || directory.parts == 0;
}

bool Draft::agreesWith(const Edit &look) {
  const Stamp &seen = look.stamps.file;
  if (look.kind == Edit::Kind::Survey)
    return seen.version == container_.commits;
  const Node *node = find(look.path);
  if (!node || !seen.exists())
    return !node && !seen.exists();
  if (look.kind == Edit::Kind::Probe)
    return node->stamp.kind == seen.kind && node->stamp.hasSamePermissions(seen);
  return node->stamp == seen && (look.kind != Edit::Kind::Inspect || node->stamp.changed == seen.changed);
}

// The first from that one on that the database has. It may be past the file's end.
uint64_t Draft::nextStoredBlock(const Node &file, uint64_t number) {
  if (file.isDense)
    return number;
  const int64_t key = blockKey(file.stamp.id, number);
  if (key < gapStart_ || key >= gapEnd_) {
    gapEnd_ = checkMissingBlock(database_, key);
    gapStart_ = key;
  }
  return number + static_cast<uint64_t>(std::min(gapEnd_, blockKey(file.stamp.id + 1, 0)) - key);
}

uint64_t Draft::holeAt(const Node &file, uint64_t offset) {
  uint64_t end = file.info.size;
  if (offset < file.storedSize)
    if (const uint64_t stored = nextStoredBlock(file, offset / kVolumeBlockSize) * kVolumeBlockSize;
        stored < file.storedSize)
      end = stored;
  const auto next = file.pieces.upper_bound(offset);
  if (next != file.pieces.end())
    end = std::min(end, next->first);
  if (next != file.pieces.begin() && offset - std::prev(next)->first < std::prev(next)->second.size)
    return 0;
  return end - std::min(end, offset);
}

void Draft::readStored(const Node &file, uint64_t offset, std::span<char> buffer) {
  const uint64_t end = std::min(offset + buffer.size(), file.storedSize);
  if (offset >= end)
    return;
  for (uint64_t number = offset / kVolumeBlockSize; number < blocksIn(end); ++number) {
    Database::Rows row = database_.query("SELECT * FROM blocks WHERE key = ?", blockKey(file.stamp.id, number));
    if (!row.next()) {
      if (nextStoredBlock(file, number) == number)
        database_.failAsDamaged("a file has lost some of its bytes");
      continue;
    }
    const std::string_view bytes = bytesOfBlock(database_, row);
    const uint64_t start = number * kVolumeBlockSize, from = std::max(start, offset);
    if (from - start < bytes.size())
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
