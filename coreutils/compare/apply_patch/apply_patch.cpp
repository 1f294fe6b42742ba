// The command that Codex's models call to edit files. No file changes unless every hunk fits.
#include "coreutils/common/in_place.h"
#include "coreutils/common/inputs.h"
#include "coreutils/common/paths.h"
#include "coreutils/compare/apply_patch/envelope.h"

#include <map>

namespace vshvm {
namespace {

using envelope::FileEdit;
using Action = FileEdit::Action;

// What the files are to hold, which later edits of the same patch see.
class PlannedFiles {
public:
  explicit PlannedFiles(Process &proc) : proc_(proc) {}

  void plan(const FileEdit &edit) {
    if (edit.action == Action::Delete)
      return planRemoval(edit.path);
    const String source = resolve(edit.path);
    File file = edit.action == Action::Add ? File{"", statusOf(source)} : read(edit.path, source);
    file.text = envelope::applyHunks(proc_, edit, *file.text);
    const std::string_view path = edit.newPath.empty() ? edit.path : edit.newPath;
    const String target = resolve(path);
    if (target != source)
      planRemoval(edit.path);
    checkWritable(path, target);
    checkNotNested(path, target);
    files_.insert_or_assign(target, std::move(file));
  }

  // Removals come last, so that a failure never loses a file that was to move.
  void carryOut() {
    for (const auto &[path, file] : files_)
      if (file.text)
        check(path, write(path, file));
    for (const auto &[path, file] : files_)
      if (const Error error = file.text ? Error() : proc_.files().unlink(path); !error.is(ENOENT))
        check(path, error);
  }

private:
  struct File {
    std::optional<String> text; // None if it is to be removed.
    std::optional<Stat> status; // Whose mode and owner it gets.
  };

  void check(std::string_view path, Error error) {
    if (error)
      proc_.die(1, path, ": ", error.message());
  }

  String followLinks(std::string_view path) {
    Result<String> resolved = canonicalPath(proc_, path, MustExist::Nothing);
    check(path, resolved.error());
    return std::move(*resolved);
  }

  // Of a link itself.
  String entryOf(std::string_view path) { return joinPath(followLinks(directoryName(path)), baseName(path)); }

  // A link that the patch has deleted leads nowhere.
  String resolve(std::string_view path) {
    const String entry = entryOf(path);
    return files_.contains(entry) ? entry : followLinks(path);
  }

  std::optional<Stat> statusOf(std::string_view path) {
    const Result<Stat> status = proc_.files().stat(path);
    return status ? std::optional(*status) : std::nullopt;
  }

  File read(std::string_view path, const String &resolved) {
    if (const auto planned = files_.find(resolved); planned != files_.end()) {
      check(path, planned->second.text ? Error() : Error(ENOENT));
      return planned->second;
    }
    const Result<Chunk> bytes = proc_.readFile(resolved);
    check(path, bytes.error());
    return {String(bytes->view()), statusOf(resolved)};
  }

  void planRemoval(std::string_view path) {
    const String name = entryOf(path);
    if (const auto planned = files_.find(name); planned == files_.end() || !planned->second.text) {
      const Result<Stat> status = proc_.files().stat(name, Follow::No);
      check(path, status && status->isDirectory() ? Error(EISDIR) : status.error());
      check(path, proc_.files().access(directoryName(name), kMayWrite));
    }
    files_.insert_or_assign(name, File());
  }

  // The file itself, or else the nearest directory above it that exists.
  void checkWritable(std::string_view path, std::string_view resolved) {
    if (const std::optional<Stat> status = statusOf(resolved); status && status->isDirectory())
      check(path, Error(EISDIR));
    Error error = proc_.files().access(resolved, kMayWrite);
    while (error.is(ENOENT))
      error = proc_.files().access(resolved = directoryName(resolved), kMayWrite);
    check(path, error);
  }

  // The patch cannot make both a file and something under it.
  void checkNotNested(std::string_view path, std::string_view resolved) {
    const String prefix = concat(resolved, '/');
    if (const auto below = files_.lower_bound(prefix); below != files_.end() && below->first.starts_with(prefix))
      check(path, Error(EISDIR));
    for (std::string_view above = directoryName(resolved); above != "/"; above = directoryName(above))
      if (files_.contains(above))
        check(path, Error(ENOTDIR));
  }

  Error write(std::string_view path, const File &file) {
    if (const Error error = proc_.files().makeDirectories(directoryName(path)))
      return error;
    InPlaceEdit edit(proc_, path, file.status ? file.status->mode : 0666 & ~proc_.umask,
                     file.status ? file.status->owner : proc_.credentials.effective);
    if (edit.error())
      return edit.error();
    edit.writer().write(*file.text);
    return edit.commit("");
  }

  Process &proc_;
  std::map<String, File, std::less<>, Allocator<std::pair<const String, File>>> files_;
};

int runApplyPatch(Process &proc, NoOptions &, Args operands) {
  if (operands.size() > 1)
    return usageError(proc, "the patch must be one argument, or come on standard input");
  const Chunk input = operands.empty() ? proc.in().readAll() : Chunk();
  const Vector<FileEdit> edits = envelope::parse(proc, operands.empty() ? input.view() : operands.front());
  PlannedFiles files(proc);
  for (const FileEdit &edit : edits)
    files.plan(edit);
  files.carryOut();
  proc.out().write("Success. Updated the following files:\n");
  for (const auto &[action, letter] : {std::pair(Action::Add, 'A'), {Action::Update, 'M'}, {Action::Delete, 'D'}})
    for (const FileEdit &edit : edits)
      if (edit.action == action)
        proc.out().print(letter, ' ', edit.newPath.empty() ? edit.path : edit.newPath, '\n');
  return 0;
}

} // namespace

extern constexpr Command applyPatchCommand = makeCommand<runApplyPatch>(
    {.name = "apply_patch",
     .usage = "[PATCH]",
     .summary = "Add, update and delete files by a patch that starts with '*** Begin Patch'.",
     .version = "(vshvm)"});

} // namespace vshvm
