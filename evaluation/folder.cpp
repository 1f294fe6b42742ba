#include "evaluation/folder.h"

#include "evaluation/scripts.h"
#include "host/text.h"
#include "text/paths.h"

#include <vshvm/cases.h>

namespace vshvm {
namespace cases {
namespace {

class TreeCopy {
public:
  TreeCopy(const FileTree &source, const FileTree &target, const CopyOptions &options)
      : source_(source), target_(target), options_(options) {}

  void copyFile(const std::string &from, const std::string &to, const FileInfo &info) const {
    constexpr uint64_t kPart = uint64_t{16} << 20; // So that a limit refuses a huge file before it has all been read.
    target_.write(to, source_.readAt(from, 0, kPart));
    for (uint64_t offset = kPart; offset < info.size; offset += kPart)
      target_.append(to, source_.readAt(from, offset, kPart));
    setAttributes(to, info);
  }

  void copyContents(const std::string &from, const std::string &to) const {
    target_.makeDirectory(to);
    std::vector<std::pair<std::string, FileInfo>> directories{{"", {}}};
    for (size_t i = 0; i < directories.size(); ++i) {
      const std::string directory = directories[i].first;
      for (const FileEntry &entry : source_.list(from + directory)) {
        const std::string name = joinAll(directory, '/', entry.name);
        const FileInfo info = source_.lstat(from + name);
        if (!options_.isLeftOut || !options_.isLeftOut(from + name))
          copyEntry(from + name, to + name, info);
        if (info.kind == FileKind::Directory && !(options_.isAllLeftOut && options_.isAllLeftOut(from + name)))
          directories.emplace_back(name, info);
      }
    }
    // Last, since each file that is put in a directory changes its time.
    for (const auto &[name, info] : std::span(directories).subspan(1))
      if (target_.exists(to + name))
        setAttributes(to + name, info);
  }

private:
  void copyEntry(const std::string &from, const std::string &to, const FileInfo &info) const {
    if (info.kind == FileKind::Directory) {
      target_.makeDirectory(to);
      return;
    }
    if (info.kind != FileKind::File && info.kind != FileKind::Symlink)
      return;
    removeIfThere(to); // A link would be followed.
    if (info.kind == FileKind::File) {
      copyFile(from, to, info);
      return;
    }
    target_.makeDirectory(to.substr(0, to.rfind('/') + 1));
    target_.symlink(source_.readLink(from), to);
    setOwner(to, info);
  }

  void removeIfThere(const std::string &path) const {
    try {
      if (target_.exists(path) || !target_.readLink(path).empty())
        target_.remove(path);
    } catch (const FileError &error) {
      if (error.code() != ENOENT)
        throw;
    }
  }

  void setOwner(const std::string &path, const FileInfo &info) const {
    if (options_.owner || options_.keepsOwners)
      target_.changeOwner(path, options_.owner.value_or(info.owner));
  }

  void setAttributes(const std::string &path, const FileInfo &info) const {
    setOwner(path, info);
    target_.changeMode(path, options_.mode.value_or(info.mode));
    target_.setTimes(path, info.accessed, info.modified);
  }

  const FileTree &source_, &target_;
  const CopyOptions &options_;
};

} // namespace

Folder Folder::ofHost(const std::string &hostPath) {
  const std::string root = "/source";
  return {Sandbox({.mounts = {{root, hostPath, MountMode::ReadOnly}}, .limits = Limits::none()}).files(), root};
}

std::optional<std::string> Folder::find(std::string_view path) const {
  const std::string whole = joinAll(root, '/', path);
  if (!files.exists(whole))
    return std::nullopt;
  std::string real = files.realPath(whole);
  return isWithin(root, real) ? std::optional(std::move(real)) : std::nullopt;
}

std::optional<Folder> Folder::subfolder(std::string_view path) const {
  const std::optional<std::string> found = find(path);
  if (!found || files.stat(*found).kind != FileKind::Directory)
    return std::nullopt;
  return Folder{files, *found};
}

std::optional<std::string> Folder::readText(std::string_view path) const {
  constexpr uint64_t kLargest = uint64_t{64} << 20;
  const std::optional<std::string> found = find(path);
  if (!found || files.stat(*found).kind != FileKind::File)
    return std::nullopt;
  if (files.stat(*found).size > kLargest)
    throw SandboxError(joinAll(path, " is larger than 64 MiB"));
  const std::string text = files.read(*found);
  if (isWideText(text))
    throw SandboxError(joinAll(path, " is UTF-16 or UTF-32 text; save it as UTF-8"));
  return withPlainLines(text);
}

void copyTree(const FileTree &source, const std::string &from, const FileTree &target, const std::string &to,
              const CopyOptions &options) {
  const TreeCopy copy(source, target, options);
  const FileInfo info = source.stat(from);
  if (info.kind == FileKind::Directory)
    copy.copyContents(from, to);
  else
    copy.copyFile(from, to, info);
}

} // namespace cases

void copyHostDirectory(const std::string &hostPath, const FileTree &files, std::string_view path) {
  const cases::Folder folder = cases::Folder::ofHost(hostPath);
  cases::copyTree(folder.files, folder.root, files, std::string(path));
}

} // namespace vshvm
