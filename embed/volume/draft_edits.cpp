// Changing a draft.
#include "embed/volume/draft.h"

namespace vshvm {
namespace {

using Kind = Edit::Kind;

// Each takes some 64 bytes of memory. Writes that follow one another in one file make one piece.
constexpr size_t kMostPieces = size_t{4} << 20, kMostNodes = size_t{2} << 20;

std::string_view directoryOf(std::string_view path) {
  return path.substr(0, path.rfind('/') == path.npos ? 0 : path.rfind('/'));
}
std::string_view nameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }
bool isDirectory(const Draft::Node *node) { return node && node->info.kind == FileKind::Directory; }

FileInfo &change(Draft::Node &node, FileTime now) {
  node.isChanged = true;
  node.info.changed = now;
  return node.info;
}

} // namespace

Draft::Node &Draft::parentOf(std::string_view path) {
  Node &parent = get(directoryOf(path));
  return isDirectory(&parent) && !path.empty() ? parent : throw FileError(path.empty() ? EBUSY : ENOTDIR);
}

Draft::Node &Draft::regularFile(std::string_view path) {
  Node &node = get(path);
  return node.info.kind == FileKind::File ? node : throw FileError(isDirectory(&node) ? EISDIR : ELOOP);
}

// It keeps the counts of links. A directory's own `.` goes with its name.
void Draft::setChild(std::string_view path, Node *node, FileTime now) {
  Node &parent = parentOf(path);
  if (Node *old = child(parent, nameOf(path))) {
    change(*old, now).links -= 1 + isDirectory(old);
    parent.info.links -= isDirectory(old);
  }
  if (node) {
    change(*node, now).links += 1 + isDirectory(node);
    parent.info.links += isDirectory(node);
  }
  parent.children.insert_or_assign(std::string(nameOf(path)), Node::Child{node, true});
  change(parent, now).modified = now;
}

Draft::Node &Draft::create(const Edit &edit, FileKind kind) {
  if (child(parentOf(edit.path), nameOf(edit.path)))
    throw FileError(EEXIST);
  if (nodes_.size() >= kMostNodes)
    throw FileError(EDQUOT);
  lastId_ = (lastId_ ? lastId_ : database_.number("SELECT max(id) FROM files")) + 1;
  const FileTime now = edit.numbers.now;
  Node &node = nodes_[lastId_];
  node.info = {kind, 0, edit.numbers.mode, static_cast<uint64_t>(lastId_), 0, now, now, now};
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
  file.info.size = std::max(file.info.size, offset + numbers.size);
}

void Draft::apply(const Edit &edit) {
  const Edit::Numbers &numbers = edit.numbers;
  switch (edit.kind) {
  case Kind::CreateFile: return void(create(edit, FileKind::File));
  case Kind::MakeDirectory: return void(create(edit, FileKind::Directory));
  case Kind::Symlink: return write(create(edit, FileKind::Symlink), 0, numbers);
  case Kind::Write: return write(regularFile(edit.path), numbers.offset, numbers);
  case Kind::Remove: return remove(edit);
  case Kind::Rename: return rename(edit);
  case Kind::ChangeMode: return void(change(get(edit.path), numbers.now).mode = numbers.mode);
  case Kind::Append: {
    Node &file = regularFile(edit.path);
    return write(file, file.info.size, numbers);
  }
  case Kind::Link: {
    Node &file = get(edit.source);
    if (isDirectory(&file) || find(edit.path))
      throw FileError(isDirectory(&file) ? EPERM : EEXIST);
    return setChild(edit.path, &file, numbers.now);
  }
  case Kind::Truncate: {
    Node &file = regularFile(edit.path);
    erasePieces(file, numbers.offset, UINT64_MAX);
    file.isCut = file.isCut || numbers.offset < file.storedSize;
    file.storedSize = std::min(file.storedSize, numbers.offset);
    file.info.size = numbers.offset;
    return void(change(file, numbers.now).modified = numbers.now);
  }
  case Kind::SetTimes: {
    FileInfo &info = change(get(edit.path), numbers.now);
    info.accessed = numbers.accessed.value_or(info.accessed);
    info.modified = numbers.modified.value_or(info.modified);
  }
  }
}

void Draft::makeParents(std::string_view path, FileTime now) {
  if (find(directoryOf(path)))
    return;
  for (size_t end = path.find('/'); end != path.npos; end = path.find('/', end + 1))
    if (!find(path.substr(0, end)))
      apply({.kind = Kind::MakeDirectory,
             .path = std::string(path.substr(0, end)),
             .numbers = {.mode = 0755, .now = now}});
}

void Draft::applyAgain(const Edit &edit) {
  const FileTime now = edit.numbers.now;
  Node *existing = find(edit.path);
  switch (edit.kind) {
  case Kind::CreateFile:
  case Kind::MakeDirectory:
    if (existing && existing->info.kind == (edit.kind == Kind::CreateFile ? FileKind::File : FileKind::Directory))
      return;
    break;
  case Kind::Link:
  case Kind::Rename:
    if (!find(edit.source))
      return;
    [[fallthrough]];
  case Kind::Symlink:
    if (existing && !isDirectory(existing) && edit.kind != Kind::Rename)
      setChild(edit.path, nullptr, now);
    break;
  case Kind::Write:
  case Kind::Append:
  case Kind::Truncate:
    if (!existing)
      applyAgain({.kind = Kind::CreateFile, .path = edit.path, .numbers = {.mode = edit.numbers.mode, .now = now}});
    break;
  case Kind::Remove:
  case Kind::ChangeMode:
  case Kind::SetTimes:
    if (!existing || (edit.kind == Kind::Remove && !isEmpty(*existing)))
      return;
  }
  makeParents(edit.path, now);
  apply(edit);
}

} // namespace vshvm
