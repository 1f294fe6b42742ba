// Changing a draft.
#include "volumes/draft.h"

namespace vshvm {
namespace {

using Kind = Edit::Kind;

// Each takes some 64 bytes of memory. Writes that follow one another in one file make one piece.
constexpr size_t kMostPieces = size_t{4} << 20, kMostNodes = size_t{2} << 20;

std::string_view nameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }
bool isDirectory(const Draft::Node *node) { return node && node->info.kind == FileKind::Directory; }

FileInfo &change(Draft::Node &node, FileTime now) {
  node.isChanged = true;
  node.info.changed = now;
  return node.info;
}

Draft::Node &existing(Draft::Node *node) {
  if (!node)
    throw FileError(ENOENT);
  return *node;
}

Draft::Node &regularFile(Draft::Node *node) {
  if (existing(node).info.kind != FileKind::File)
    throw FileError(isDirectory(node) ? EISDIR : ELOOP);
  return *node;
}

} // namespace

Draft::Node &Draft::parentOf(std::string_view path) {
  Node &parent = get(directoryOf(path));
  return isDirectory(&parent) && !path.empty() ? parent : throw FileError(path.empty() ? EBUSY : ENOTDIR);
}

// It keeps the counts of links. A directory's own `.` goes with its name.
void Draft::setChild(std::string_view path, Node *node, FileTime now) {
  Node &parent = parentOf(path);
  if (Node *old = child(parent, nameOf(path))) {
    change(*old, now).links -= 1 + isDirectory(old);
    parent.info.links -= isDirectory(old);
    --parent.parts;
  }
  if (node) {
    change(*node, now).links += 1 + isDirectory(node);
    parent.info.links += isDirectory(node);
    ++parent.parts;
  }
  parent.isAltered = true;
  parent.children.insert_or_assign(std::string(nameOf(path)), Node::Child{node, true});
  change(parent, now).modified = now;
}

Draft::Node &Draft::create(Edit &edit, FileKind kind) {
  if (child(parentOf(edit.path), nameOf(edit.path)))
    throw FileError(EEXIST);
  if (nodes_.size() >= kMostNodes)
    throw FileError(EDQUOT);
  lastId_ = (lastId_ ? lastId_ : database_.number("SELECT max(id) FROM files")) + 1;
  const FileTime now = edit.numbers.now;
  Node &node = nodes_[lastId_];
  node.info = {kind, 0, edit.numbers.mode, static_cast<uint64_t>(lastId_), 0, now, now, now, edit.numbers.owner};
  if (!edit.numbers.serial) {
    lastSerial_ = lastSerial_ ? lastSerial_ + 1 : newSerial();
    edit.numbers.serial = lastSerial_;
  }
  node.stamp = {lastId_, edit.numbers.serial, 0, edit.numbers.mode, edit.numbers.owner, kind, now};
  node.isListed = node.isNew = true;
  setChild(edit.path, &node, now);
  return node;
}

void Draft::remove(const Edit &edit) {
  if (!isEmpty(get(edit.path)))
    throw FileError(ENOTEMPTY);
  setChild(edit.path, nullptr, edit.numbers.now);
}

void Draft::rename(const Edit &edit) {
  Node &moved = get(edit.source);
  Node *replaced = child(parentOf(edit.path), nameOf(edit.path));
  if (replaced == &moved)
    return;
  if (edit.source.empty() || edit.path.starts_with(edit.source + '/'))
    throw FileError(EINVAL);
  if (replaced && isDirectory(replaced) != isDirectory(&moved))
    throw FileError(isDirectory(replaced) ? EISDIR : ENOTDIR);
  if (replaced && !isEmpty(*replaced))
    throw FileError(ENOTEMPTY);
  setChild(edit.path, &moved, edit.numbers.now);
  setChild(edit.source, nullptr, edit.numbers.now);
}

void Draft::erasePieces(Node &file, uint64_t from, uint64_t to) {
  pieceCount_ -= file.pieces.size();
  for (const uint64_t cut : {from, to}) {
    auto piece = file.pieces.lower_bound(cut);
    if (piece == file.pieces.begin())
      continue;
    if (const uint64_t before = cut - (--piece)->first; before < piece->second.size) {
      file.pieces[cut] = {piece->second.size - before, piece->second.start + before};
      piece->second.size = before;
    }
  }
  file.pieces.erase(file.pieces.lower_bound(from), file.pieces.lower_bound(to));
  pieceCount_ += file.pieces.size();
}

void Draft::write(Node &file, uint64_t offset, const Edit::Numbers &numbers) {
  if (pieceCount_ >= kMostPieces)
    throw FileError(EDQUOT);
  if (offset < file.info.size)
    erasePieces(file, offset, offset + numbers.size);
  const auto last = file.pieces.rbegin();
  if (last != file.pieces.rend() && last->first + last->second.size == offset &&
      last->second.start + last->second.size == numbers.start) {
    last->second.size += numbers.size;
  } else if (numbers.size > 0) {
    file.pieces.emplace_hint(file.pieces.end(), offset, Node::Piece{numbers.size, numbers.start});
    ++pieceCount_;
  }
  change(file, numbers.now).modified = numbers.now;
  file.isAltered = true;
  file.writtenSize += numbers.size;
  file.info.size = std::max(file.info.size, offset + numbers.size);
}

void Draft::truncate(Node &file, const Edit::Numbers &numbers) {
  const uint64_t size = numbers.offset;
  erasePieces(file, size, UINT64_MAX);
  file.isCut = file.isCut || size < file.storedSize;
  file.isAltered = file.isAltered || size != file.info.size;
  file.isReplaced = file.isReplaced || size == 0;
  file.storedSize = std::min(file.storedSize, size);
  file.writtenSize = std::min(file.writtenSize, size);
  file.info.size = size;
  change(file, numbers.now).modified = numbers.now;
}

void Draft::apply(Edit &edit) {
  Node *directory = find(directoryOf(edit.path));
  Node *node = directory && !edit.path.empty() ? child(*directory, nameOf(edit.path)) : directory;
  const bool hasSource = edit.kind == Kind::Link || edit.kind == Kind::Rename;
  edit.stamps = {node ? node->stamp : Stamp(), directory ? directory->stamp : Stamp(),
                 hasSource ? get(edit.source).stamp : Stamp()};
  const Edit::Numbers &numbers = edit.numbers;
  switch (edit.kind) {
  case Kind::Probe:
  case Kind::Inspect:
  case Kind::List: break;
  case Kind::Survey: edit.stamps.file = {.version = container_.commits}; break;
  case Kind::Read:
    if (node)
      node->isReliedOn = true;
    break;
  case Kind::CreateFile: create(edit, FileKind::File); break;
  case Kind::MakeDirectory: create(edit, FileKind::Directory); break;
  case Kind::Symlink: write(create(edit, FileKind::Symlink), 0, numbers); break;
  case Kind::Write: write(regularFile(node), numbers.offset, numbers); break;
  case Kind::Append: write(regularFile(node), existing(node).info.size, numbers); break;
  case Kind::Truncate: truncate(regularFile(node), numbers); break;
  case Kind::Remove: remove(edit); break;
  case Kind::Rename: rename(edit); break;
  case Kind::ChangeMode: change(existing(node), numbers.now).mode = numbers.mode; break;
  case Kind::ChangeOwner: change(existing(node), numbers.now).owner = numbers.owner; break;
  case Kind::Link: {
    Node &file = get(edit.source);
    if (isDirectory(&file) || node)
      throw FileError(isDirectory(&file) ? EPERM : EEXIST);
    setChild(edit.path, &file, numbers.now);
    break;
  }
  case Kind::SetTimes: {
    FileInfo &info = change(existing(node), numbers.now);
    info.accessed = numbers.accessed.value_or(info.accessed);
    info.modified = numbers.modified.value_or(info.modified);
  }
  }
}

} // namespace vshvm
