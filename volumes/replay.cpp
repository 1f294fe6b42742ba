#include "volumes/replay.h"

namespace vshvm {
namespace {

using Kind = Edit::Kind;

Stamp stampOf(const Draft::Node *node) { return node ? node->stamp : Stamp(); }

// A new mode or owner may have been worked out from the old.
bool hasLostItsBasis(const Edit &edit, const Stamp &now) {
  const Stamp &before = edit.stamps.file;
  if (edit.kind == Kind::ChangeOwner)
    return now.owner != before.owner && now.owner != edit.numbers.owner;
  return now.mode != before.mode && now.mode != edit.numbers.mode;
}

} // namespace

void Replay::fail(const std::string &path, std::string_view reason) const {
  database_.fail("another call has changed '" + (path.empty() ? "." : path) + "' meanwhile" +
                 (reason.empty() ? "" : ": " + std::string(reason)));
}

void Replay::noteOverlap(const std::string &path) {
  overlaps_ = true;
  if (staleLook_)
    fail(*staleLook_, *staleLook_ == path ? "" : "'" + path + "' too");
}

// Whether a file that has gone from its place was moved, and not removed.
bool Replay::isElsewhere(const Stamp &stamp) {
  const std::optional<FileRow> row = stamp.serial ? FileRow::find(database_, stamp.id) : std::nullopt;
  return row && row->serial == stamp.serial;
}

void Replay::apply(Edit edit) {
  draft_.apply(edit);
  if (onApplied_)
    onApplied_(edit);
}

Edit Replay::withStandIns(Edit edit) const {
  for (Stamp *stamp : {&edit.stamps.file, &edit.stamps.source})
    if (const auto standIn = asGoodAsNew_.find(stamp->serial); standIn != asGoodAsNew_.end())
      *stamp = standIn->second;
  return edit;
}

void Replay::play(const Edit &original) {
  const Edit edit = withStandIns(original);
  try {
    if (edit.isLook())
      playLook(edit);
    else
      playChange(edit);
  } catch (const FileError &error) {
    fail(edit.path, error.what());
  }
}

void Replay::playLook(const Edit &edit) {
  if (draft_.agreesWith(edit))
    return apply(edit);
  const bool mayHaveRead = edit.kind == Kind::Read || edit.kind == Kind::Survey;
  // Each of two calls may have made its file from the one that the other changes.
  if (overlaps_ || (mayHaveRead && othersDerived_))
    fail(edit.path);
  if (!staleLook_)
    staleLook_ = edit.path;
  outdated.add(edit);
  if (mayHaveRead)
    draft_.noteDerivation();
}

void Replay::playChange(const Edit &edit) {
  if (edit.kind == Kind::Link || edit.kind == Kind::Rename)
    checkSource(edit);
  if (!adapt(edit, draft_.find(edit.path)))
    return;
  makeParents(edit);
  apply(edit);
}

void Replay::checkSource(const Edit &edit) {
  const Draft::Node *source = draft_.find(edit.source);
  if (!source || source->stamp.kind != edit.stamps.source.kind || source == draft_.find(edit.path))
    fail(edit.source);
  if (source->stamp != edit.stamps.source)
    noteOverlap(edit.source);
}

bool Replay::adapt(const Edit &edit, Draft::Node *existing) {
  const Stamp &before = edit.stamps.file, now = stampOf(existing);
  if (now == before) {
    // The call may have chosen the file by its times or its links, which another has changed.
    const bool destroys = edit.kind == Kind::Remove || edit.kind == Kind::Rename || edit.kind == Kind::Truncate;
    if (destroys && now.kind != FileKind::Directory && now.changed != before.changed)
      noteOverlap(edit.path);
    return true;
  }
  if (edit.numbers.isClaim && now.exists() != before.exists())
    fail(edit.path, FileError(existing ? EEXIST : ENOENT).what());
  switch (edit.kind) {
  case Kind::CreateFile:
  case Kind::MakeDirectory:
    if (now.kind != (edit.kind == Kind::CreateFile ? FileKind::File : FileKind::Directory))
      fail(edit.path, FileError(EEXIST).what());
    merged[now.serial] = edit.numbers.serial;
    if (existing->info.size == 0 && draft_.isEmpty(*existing))
      asGoodAsNew_[edit.numbers.serial] = now;
    return false;
  case Kind::Symlink:
  case Kind::Link: fail(edit.path, FileError(EEXIST).what());
  case Kind::Write:
  case Kind::Truncate:
  case Kind::Append: {
    const bool replaces = edit.kind == Kind::Truncate && edit.numbers.offset == 0;
    const bool isInPlace = edit.kind != Kind::Append && !replaces;
    const bool hasOthersBytes = !now.hasSameContents(before) && !(existing && existing->isReplaced);
    if (hasOthersBytes && isInPlace)
      fail(edit.path);
    noteOverlap(edit.path);
    if (!existing) {
      Edit creation{Kind::CreateFile,
                    edit.path,
                    {},
                    {.mode = before.mode, .owner = before.owner, .now = edit.numbers.now},
                    edit.stamps};
      makeParents(creation);
      apply(std::move(creation));
    }
    return true;
  }
  case Kind::Remove:
    if (existing && now.kind != before.kind)
      fail(edit.path);
    if (existing && now.kind == FileKind::Directory)
      return draft_.isEmpty(*existing); // What others have put in it stays.
    noteOverlap(edit.path);
    return existing != nullptr;
  case Kind::ChangeMode:
  case Kind::ChangeOwner:
    if (existing ? now.kind != before.kind || hasLostItsBasis(edit, now) : isElsewhere(before))
      fail(edit.path);
    return existing != nullptr;
  case Kind::SetTimes: return existing != nullptr;
  default: noteOverlap(edit.path); return true;
  }
}

// A directory that another has removed comes back for the sake of a file in it.
void Replay::makeParents(const Edit &edit) {
  const std::string &path = edit.path;
  if (draft_.find(directoryOf(path)))
    return;
  if (isElsewhere(edit.stamps.directory))
    fail(std::string(directoryOf(path)));
  const Stamp &old = edit.stamps.directory;
  const size_t last = path.rfind('/');
  for (size_t end = path.find('/'); end < last; end = path.find('/', end + 1))
    if (!draft_.find(path.substr(0, end)))
      apply(
          {Kind::MakeDirectory, path.substr(0, end), {}, {.mode = 0755, .owner = old.owner, .now = edit.numbers.now}});
  // With its old serial, it is the same directory to whoever works in it.
  apply({Kind::MakeDirectory,
         path.substr(0, last),
         {},
         {.serial = old.serial, .mode = old.mode, .owner = old.owner, .now = edit.numbers.now}});
}

} // namespace vshvm
