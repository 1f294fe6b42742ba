#include "embed/files/changes.h"

#include "coreutils/compare/diff/hunks.h"
#include "coreutils/compare/diff/output.h"
#include "embed/files/conversions.h"
#include "embed/files/tree_comparison.h"

#include <nettle/sha1.h>

namespace vshvm {
namespace {

constexpr size_t kContextLines = 3;

// A file as git knows it. It has no directories, FIFOs or devices, and of a mode only whether the file may be run.
struct Blob {
  std::string_view mode; // Empty if there is none.
  String bytes;

  bool exists() const { return !mode.empty(); }

  String hash() const {
    constexpr size_t kShownBytes = 6;
    uint8_t digest[SHA1_DIGEST_SIZE] = {};
    if (exists()) {
      const String header = concat("blob ", bytes.size(), '\0');
      sha1_ctx context;
      sha1_init(&context);
      for (const std::string_view part : {std::string_view(header), std::string_view(bytes)})
        for (size_t start = 0; start < part.size(); start += kChunkSize) {
          const size_t size = std::min(kChunkSize, part.size() - start);
          chargeWork(size / 4);
          sha1_update(&context, size, reinterpret_cast<const uint8_t *>(part.data() + start));
        }
      sha1_digest(&context, sizeof digest, digest);
    }
    String text;
    for (const uint8_t byte : std::span(digest, kShownBytes))
      append(text, "0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]);
    return text;
  }
};

Blob readBlob(TreeComparison::Side &side, InodeId id, std::string_view path) {
  const Inode *inode = side.files.find(id);
  if (inode && inode->type == FileType::Symlink)
    return {"120000", inode->text};
  if (!inode || inode->type != FileType::Regular)
    return {};
  const std::string_view mode = inode->mode & 0100 ? "100755" : "100644";
  return {mode, side.read(id, path)};
}

void appendMarked(String &patch, char mark, const Lines &lines, diff::Range range) {
  for (const std::string_view line : std::span(lines).subspan(range.start, range.size())) {
    chargeScan(line.size());
    append(patch, mark, line, line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
  }
}

// Binary files go the same way as text, which is the only form that both git and patch take.
void appendHunks(String &patch, std::string_view oldText, std::string_view newText) {
  Lines before, after;
  appendLines(before, oldText);
  appendLines(after, newText);
  const Vector<diff::Change> changes = diff::findChanges(before, after, {.horizon = kContextLines});
  for (std::span<const diff::Change> rest = changes; !rest.empty();) {
    const diff::Hunk hunk = diff::takeHunk(rest, kContextLines, before.size(), after.size());
    append(patch, diff::unifiedHeader(hunk), '\n');
    size_t next = hunk.before.start;
    for (const diff::Change &change : hunk.changes) {
      appendMarked(patch, ' ', before, {next, change.before.start});
      appendMarked(patch, '-', before, change.before);
      appendMarked(patch, '+', after, change.after);
      next = change.before.end;
    }
    appendMarked(patch, ' ', before, {next, hunk.before.end});
  }
}

// `name` starts with a slash.
void appendFile(String &patch, std::string_view name, const Blob &before, const Blob &after) {
  if (before.mode == after.mode && before.bytes == after.bytes)
    return;
  const String oldName = diff::quoteFileName(concat('a', name)), newName = diff::quoteFileName(concat('b', name));
  append(patch, "diff --git ", oldName, ' ', newName, '\n');
  if (!before.exists())
    append(patch, "new file mode ", after.mode, '\n');
  else if (!after.exists())
    append(patch, "deleted file mode ", before.mode, '\n');
  else if (before.mode != after.mode)
    append(patch, "old mode ", before.mode, "\nnew mode ", after.mode, '\n');
  if (before.bytes != after.bytes || before.exists() != after.exists())
    append(patch, "index ", before.hash(), "..", after.hash(), before.mode == after.mode ? concat(' ', after.mode) : "",
           '\n');
  if (before.bytes == after.bytes)
    return;
  append(patch, "--- ", before.exists() ? oldName : "/dev/null", "\n+++ ", after.exists() ? newName : "/dev/null",
         '\n');
  appendHunks(patch, before.bytes, after.bytes);
}

} // namespace

std::vector<FileChange> listChanges(const FileSystem &before, const FileSystem &after, std::string_view root) {
  using Action = FileChange::Action;
  std::vector<FileChange> changes;
  uint64_t bytes = 0;
  TreeComparison comparison(before, after);
  comparison.run(root, [&](std::string_view path, InodeId oldId, InodeId newId) {
    requireTotalMemory(bytes += sizeof(FileChange) + path.size());
    const Inode *inode = newId ? comparison.after.files.find(newId) : comparison.before.files.find(oldId);
    changes.push_back({!oldId  ? Action::Added
                       : newId ? Action::Changed
                               : Action::Removed,
                       std::string(path), toKind(inode->type)});
  });
  return changes;
}

std::string makePatch(const FileSystem &before, const FileSystem &after, std::string_view root) {
  const size_t rootSize = root.find_last_not_of('/') + 1;
  String patch;
  TreeComparison comparison(before, after);
  comparison.run(root, [&](std::string_view path, InodeId oldId, InodeId newId) {
    appendFile(patch, path.substr(rootSize), readBlob(comparison.before, oldId, path),
               readBlob(comparison.after, newId, path));
  });
  return std::string(patch);
}

} // namespace vshvm
