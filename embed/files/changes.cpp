#include "embed/files/changes.h"

#include "coreutils/compare/diff/hunks.h"
#include "coreutils/compare/diff/output.h"
#include "embed/files/conversions.h"
#include "embed/files/tree_comparison.h"
#include "embed/files/work_tree.h"
#include "host/text.h"

#include <nettle/sha1.h>

namespace vshvm {
namespace {

constexpr size_t kContextLines = 3;
constexpr std::string_view kLeavesOut = "the patch leaves out ";
constexpr std::string_view kGitFiles = "git's own files, and so what was staged or committed";
constexpr std::string_view kIgnoredFiles = "what git ignores";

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

// One kind of change that a patch lacks.
class Omission {
public:
  explicit Omission(std::string_view what) : what_(what) {}

  void add(std::string_view name) {
    if (name == last_)
      return;
    last_ = name;
    if (++count_ <= kMostShown)
      appendAll(shown_, count_ > 1 ? ", " : "", makeVisible(name));
  }

  void describe(std::vector<std::string> &sentences) const {
    if (count_ > 0)
      sentences.push_back(joinAll(kLeavesOut, what_, ": ", shown_,
                                  count_ > kMostShown ? joinAll(" and ", count_ - kMostShown, " more") : ""));
  }

private:
  static constexpr size_t kMostShown = 10;

  std::string_view what_;
  std::string shown_, last_;
  size_t count_ = 0;
};

class PatchMaker {
public:
  PatchMaker(const FileSystem &before, const FileSystem &after, std::string_view root)
      : root_(root.substr(0, root.find_last_not_of('/') + 1)), comparison_(before, after),
        oldTree_(comparison_.before, root_), newTree_(comparison_.after, root_) {}

  std::string make(std::vector<std::string> &leftOut) {
    comparison_.run(root_.empty() ? "/" : root_,
                    [&](std::string_view path, InodeId oldId, InodeId newId) { add(path, oldId, newId); });
    leftOut.clear();
    for (const Omission *omission : {&repositories_, &ignored_, &directories_, &specialFiles_, &modes_, &links_})
      omission->describe(leftOut);
    return std::string(patch_);
  }

private:
  void add(std::string_view path, InodeId oldId, InodeId newId) {
    const std::string_view name = path.substr(root_.size() + 1);
    TreeComparison::Side &side = newId ? comparison_.after : comparison_.before;
    const Stat file = side.files.stat(newId ? newId : oldId);
    if (const size_t length = gitDirectoryLength(name))
      return repositories_.add(name.substr(0, length));
    if (isIgnored(path, file.isDirectory(), oldId, newId)) {
      if (!file.isDirectory() || isEmptyDirectory(side, path))
        ignored_.add(name);
      return;
    }
    if (!file.isDirectory() && !file.isRegular() && !file.isSymlink())
      return specialFiles_.add(name);
    if (newId && !file.isSymlink() && !carriesMode(oldId, file))
      modes_.add(name);
    if (!oldId && file.isRegular() && file.links > 1)
      links_.add(name);
    if (file.isDirectory() && !(oldId && newId) && isEmptyDirectory(side, path))
      directories_.add(name);
    // Both tools remove a directory along with its last file.
    const std::string_view parent = path.substr(0, path.rfind('/'));
    if (!newId && parent != root_ && isEmptyDirectory(comparison_.after, parent))
      directories_.add(parent.substr(root_.size() + 1));
    appendFile(patch_, path.substr(root_.size()), readBlob(comparison_.before, oldId, path),
               readBlob(comparison_.after, newId, path));
  }

  // A file that is tracked counts whatever the rules say. Where the index cannot be read, any that was there may be.
  bool isIgnored(std::string_view path, bool isDirectory, InodeId oldId, InodeId newId) {
    using Tracking = WorkTree::Tracking;
    if (!(newId ? newTree_ : oldTree_).matchesIgnoreRule(path, isDirectory))
      return false;
    const auto mayTrack = [&](WorkTree &tree) {
      const Tracking tracking = tree.trackingOf(path);
      return tracking == Tracking::Tracked || (tracking == Tracking::Unknown && oldId);
    };
    return !mayTrack(oldTree_) && !mayTrack(newTree_);
  }

  bool carriesMode(InodeId oldId, const Stat &file) {
    const unsigned usual = file.isDirectory() || file.mode & 0100 ? 0755 : 0644;
    if (oldId && comparison_.before.files.stat(oldId).mode == file.mode)
      return true;
    if (oldId && file.isRegular()) { // Then nothing may differ but whether it can be run.
      const unsigned changed = comparison_.before.files.stat(oldId).mode ^ file.mode;
      return changed & 0100 && !(changed & ~0111U);
    }
    return !oldId && file.mode == usual;
  }

  static bool isEmptyDirectory(TreeComparison::Side &side, std::string_view path) {
    HostCaller host(0, kRootInode);
    const Result<Vector<DirectoryEntry>> first = Files(side.files, host).list(path, {}, 1);
    return first && first->empty();
  }

  const std::string_view root_; // Without a slash at its end.
  TreeComparison comparison_;
  WorkTree oldTree_, newTree_;
  String patch_;
  Omission repositories_{kGitFiles}, ignored_{kIgnoredFiles}, directories_{"empty directories"},
      specialFiles_{"FIFOs and devices"}, modes_{"modes, but for whether a file can be run"},
      links_{"that these are hard links"};
};

} // namespace

bool isAboutGit(std::string_view sentence) {
  sentence.remove_prefix(kLeavesOut.size());
  return sentence.starts_with(kGitFiles) || sentence.starts_with(kIgnoredFiles);
}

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

std::string makePatch(const FileSystem &before, const FileSystem &after, std::string_view root,
                      std::vector<std::string> &leftOut) {
  return PatchMaker(before, after, root).make(leftOut);
}

} // namespace vshvm
