#include "embed/files/backend_source.h"
#include "embed/files/conversions.h"
#include "embed/files/file_door.h"
#include "host/files/directory.h"
#include "text/strings.h"
#include "vm/fs/path_walk.h"

namespace vshvm {

struct FileReply::State {
  explicit State(std::shared_ptr<LazyRequest> request) : request(std::move(request)) {}
  State(const State &) = delete;
  ~State() { request->answer({}, Error(EIO)); }

  const std::shared_ptr<LazyRequest> request;
};

void FileReply::send(std::string bytes) const { state_->request->answer(std::move(bytes), {}); }
void FileReply::fail(int code) const { state_->request->answer({}, Error(code > 0 ? code : EIO)); }

namespace {

struct Inside {
  Files &files;
  FileSystem &fileSystem;
  Caller &caller;
};

// The error is thrown once it is out again, on the host's stack.
void run(FileDoor &door, std::string_view verb, std::string_view path, llvm::function_ref<Error(Inside)> action) {
  Error error;
  door.enter([&](Files &files, FileSystem &fileSystem, Caller &caller) {
    error = action({files, fileSystem, caller});
  });
  throwOnError(error, verb, path);
}

// Tries again, once the directories above `path` have been made, if they were missing.
Error withParents(Files &files, std::string_view path, llvm::function_ref<Error()> attempt) {
  if (const Error error = attempt(); !error.is(ENOENT) || !contains(path, '/'))
    return error;
  const Error error = files.makeDirectories(path.substr(0, path.rfind('/') + 1));
  return error ? error : attempt();
}

Error openRegular(Files &files, std::string_view path, OpenFlags flags, InodeId &id, unsigned mode = 0666) {
  const Result<Opened> file = files.open(path, flags, mode);
  id = file->id;
  return !file || file->type == FileType::Regular ? file.error()
                                                  : Error(file->type == FileType::Directory ? EISDIR : EINVAL);
}

// Without an offset, at the end.
Error writeFile(Inside in, std::string_view path, OpenFlags flags, std::optional<uint64_t> offset,
                std::string_view bytes, unsigned mode = 0666) {
  InodeId id = 0;
  if (const Error error = withParents(in.files, path, [&] { return openRegular(in.files, path, flags, id, mode); }))
    return error;
  return in.fileSystem.write(id, offset ? *offset : in.fileSystem.stat(id).size, bytes, in.caller.now(), !offset);
}

FileInfo statFile(FileDoor &door, std::string_view path, Follow follow) {
  Stat file;
  run(door, "stat", path, [&](Inside in) {
    const Result<Stat> found = in.files.stat(path, follow);
    file = *found;
    return found.error();
  });
  return toFileInfo(file);
}

Error copyOut(const Result<String> &text, std::string &copy) {
  copy = *text;
  return text.error();
}

Error removeOne(Files files, std::string_view path, bool isDirectory) {
  return isDirectory ? files.removeDirectory(path) : files.unlink(path);
}

// By number, so that no path grows too long.
Error removeTree(Files &files, std::string_view path) {
  struct Level {
    InodeId id;
    Vector<DirectoryEntry> entries; // The last is the one that is being removed.
    bool hasEmptiedLast = false;
  };
  const Result<Stat> top = files.statWithoutSize(path, Follow::No);
  if (!top)
    return top.error().is(ENOENT) ? Error() : top.error();
  const std::string_view plain = path.substr(0, path.find_last_not_of('/') + 1), last = SourcePath::of(plain).name;
  if (!isFileName(last) || (plain != path && files.statWithoutSize(plain, Follow::No)->isSymlink()))
    return Error(EINVAL);
  for (Vector<Level> levels{{0, {{String(path), top->type}}}}; !levels.empty();) {
    chargeWork(8);
    Level &level = levels.back();
    if (level.entries.empty()) {
      levels.pop_back();
      continue;
    }
    Files inside = levels.size() > 1 ? files.at(level.id) : files;
    const DirectoryEntry &entry = level.entries.back();
    const bool isDirectory = entry.type == FileType::Directory;
    if (isDirectory && !std::exchange(level.hasEmptiedLast, true)) {
      const Result<Stat> directory = inside.statWithoutSize(entry.name, Follow::No);
      Result<Vector<DirectoryEntry>> entries = directory->isDirectory() ? inside.list(entry.name) : Error(ENOTDIR);
      if (!entries)
        return entries.error();
      levels.push_back({directory->id, std::move(*entries)});
      continue;
    }
    if (const Error error = removeOne(inside, entry.name, isDirectory))
      return error;
    level.entries.pop_back();
    level.hasEmptiedLast = false;
  }
  return {};
}

} // namespace

std::string FileTree::read(std::string_view path) const { return readAt(path, 0, UINT64_MAX); }

std::string FileTree::readAt(std::string_view path, uint64_t offset, uint64_t size) const {
  std::string bytes;
  run(*door_, "read", path, [&](Inside in) {
    InodeId id = 0;
    if (const Error error = openRegular(in.files, path, kOpenRead, id))
      return error;
    const OpenUse use(in.fileSystem, id);
    if (const Error error = in.fileSystem.hold(id, /*writes=*/false, Opening::ByName))
      return error;
    const uint64_t fileSize = in.fileSystem.stat(id).size;
    size = std::min(size, fileSize - std::min(fileSize, offset));
    requireTotalMemory(size);
    bytes.reserve(size);
    while (bytes.size() < size) {
      const Result<Chunk> chunk = in.fileSystem.read(id, offset + bytes.size());
      if (chunk->empty())
        return chunk.error();
      chargeScan(chunk->size());
      bytes += chunk->view().substr(0, size - bytes.size());
    }
    return Error();
  });
  return bytes;
}

void FileTree::write(std::string_view path, std::string_view bytes, std::optional<unsigned> mode) const {
  run(*door_, "write", path, [&](Inside in) {
    const Error error = writeFile(in, path, kOpenReplace, 0, bytes, mode.value_or(0666));
    return error || !mode || in.files.stat(path)->mode == *mode ? error : in.files.changeMode(path, *mode);
  });
}

void FileTree::writeAt(std::string_view path, uint64_t offset, std::string_view bytes) const {
  run(*door_, "write", path, [&](Inside in) { return writeFile(in, path, kOpenWrite | kOpenCreate, offset, bytes); });
}

void FileTree::append(std::string_view path, std::string_view bytes) const {
  run(*door_, "append to", path, [&](Inside in) { return writeFile(in, path, kOpenExtend, std::nullopt, bytes); });
}

void FileTree::truncate(std::string_view path, uint64_t size) const {
  run(*door_, "truncate", path, [&](Inside in) {
    InodeId id = 0;
    const Error error = openRegular(in.files, path, size == 0 ? kOpenWrite | kOpenTruncate : kOpenWrite, id);
    return error || size == 0 ? error : in.fileSystem.truncate(id, size, in.caller.now());
  });
}

FileInfo FileTree::stat(std::string_view path) const { return statFile(*door_, path, Follow::Yes); }
FileInfo FileTree::lstat(std::string_view path) const { return statFile(*door_, path, Follow::No); }

bool FileTree::exists(std::string_view path) const {
  bool isThere = false;
  run(*door_, "stat", path, [&](Inside in) {
    const Error error = in.files.statWithoutSize(path).error();
    isThere = !error;
    return error.is(ENOENT) || error.is(ENOTDIR) || error.is(ELOOP) ? Error() : error;
  });
  return isThere;
}

std::vector<FileEntry> FileTree::list(std::string_view path) const {
  std::vector<FileEntry> entries;
  run(*door_, "list", path, [&](Inside in) {
    const Result<Vector<DirectoryEntry>> listed = in.files.list(path);
    entries.reserve(listed->size());
    for (const DirectoryEntry &entry : *listed)
      entries.push_back({std::string(entry.name), toKind(entry.type)});
    return listed.error();
  });
  return entries;
}

std::string FileTree::readLink(std::string_view path) const {
  std::string target;
  run(*door_, "read link", path, [&](Inside in) { return copyOut(in.files.readLink(path), target); });
  return target;
}

std::string FileTree::realPath(std::string_view path) const {
  std::string real;
  run(*door_, "resolve", path, [&](Inside in) { return copyOut(in.files.realPath(path), real); });
  return real;
}

void FileTree::makeDirectory(std::string_view path, std::optional<unsigned> mode) const {
  run(*door_, "create directory", path, [&](Inside in) {
    const Error error = in.files.makeDirectories(path);
    return error || !mode ? error : in.files.changeMode(path, *mode);
  });
}

void FileTree::remove(std::string_view path) const {
  run(*door_, "remove", path,
      [&](Inside in) { return removeOne(in.files, path, in.files.statWithoutSize(path, Follow::No)->isDirectory()); });
}

void FileTree::removeAll(std::string_view path) const {
  run(*door_, "remove", path, [&](Inside in) { return removeTree(in.files, path); });
}

void FileTree::rename(std::string_view from, std::string_view to) const {
  run(*door_, "rename '" + std::string(from) + "' to", to, [&](Inside in) { return in.files.rename(from, to); });
}

void FileTree::symlink(std::string_view target, std::string_view path) const {
  run(*door_, "create symbolic link", path, [&](Inside in) { return in.files.symlink(target, path); });
}

void FileTree::link(std::string_view existing, std::string_view path) const {
  run(*door_, "link '" + std::string(existing) + "' to", path,
      [&](Inside in) { return in.files.link(existing, path); });
}

void FileTree::changeMode(std::string_view path, unsigned mode) const {
  run(*door_, "change the mode of", path, [&](Inside in) { return in.files.changeMode(path, mode); });
}

void FileTree::changeOwner(std::string_view path, FileOwner owner) const {
  run(*door_, "change the owner of", path,
      [&](Inside in) { return in.files.changeOwner(path, owner.user, owner.group, Follow::No); });
}

void FileTree::setTimes(std::string_view path, std::optional<FileTime> accessed,
                        std::optional<FileTime> modified) const {
  run(*door_, "set the times of", path,
      [&](Inside in) { return in.files.setTimes(path, toNanoseconds(accessed), toNanoseconds(modified)); });
}

void FileTree::addLazy(std::string_view path, std::function<void(FileReply)> fetch, const LazyOptions &options) const {
  if (!fetch)
    throw SandboxError("a lazy file needs a callback");
  // Held here too, so that after a failure it is not destroyed on a fiber.
  const auto shared = std::make_shared<std::function<void(FileReply)>>(std::move(fetch));
  const auto ask = [shared](std::shared_ptr<LazyRequest> request) {
    (*shared)(FileReply(std::make_shared<FileReply::State>(std::move(request))));
  };
  run(*door_, "add", path, [&](Inside in) {
    const Ref<LazyFile> lazy = makeRef<LazyFile>(ask, options.size.has_value());
    return withParents(in.files, path,
                       [&] { return PathWalk(in.files).addLazy(path, lazy, options.size.value_or(0), options.mode); });
  });
}

void FileTree::mount(const Mount &mount) const {
  if (mount.backend && !mount.hostPath.empty())
    throw SandboxError("cannot mount both a host directory and a back end at '" + mount.path + "'");
  const Writes writes = mount.mode == MountMode::ReadWrite  ? Writes::GoThrough
                        : mount.mode == MountMode::ReadOnly ? Writes::Fail
                                                            : Writes::Stay;
  const std::string verb = mount.hostPath.empty() ? "mount at" : "mount '" + mount.hostPath + "' at";
  run(*door_, verb, mount.path, [&](Inside in) {
    Result<Ref<FileSource>> source = mount.backend             ? makeBackendSource(mount.backend)
                                     : !mount.hostPath.empty() ? openHostDirectory(mount.hostPath)
                                                               : Ref<FileSource>();
    if (!source)
      return source.error();
    if (*source && mount.allowsOutwardLinks)
      (*source)->confinesLinks = false;
    return in.fileSystem.mounts().add(in.files, mount.path, std::move(*source), writes, in.caller.now());
  });
}

} // namespace vshvm
