#include "embed/c/handles.h"
#include "embed/files/conversions.h"

using namespace vshvm;
using c::attempt;
using c::giveBytes;

struct vshvm_reply { // NOLINT(readability-identifier-naming)
  FileReply reply;
};

vshvm_file_info c::infoOf(const FileInfo &file) {
  return {static_cast<int>(file.kind),
          file.mode,
          file.size,
          file.id,
          file.links,
          toNanoseconds(file.accessed),
          toNanoseconds(file.modified),
          toNanoseconds(file.changed)};
}

vshvm_files *vshvm_session_files(vshvm_session *session) { return &session->files; }

int vshvm_files_read(vshvm_files *files, const char *path, vshvm_bytes *bytes) {
  return giveBytes(bytes, [&] { return files->tree.read(path); });
}

int vshvm_files_read_at(vshvm_files *files, const char *path, uint64_t offset, uint64_t size, vshvm_bytes *bytes) {
  return giveBytes(bytes, [&] { return files->tree.readAt(path, offset, size); });
}

int vshvm_files_write(vshvm_files *files, const char *path, const char *bytes, size_t size) {
  return attempt([&] { files->tree.write(path, {bytes, size}); });
}

int vshvm_files_write_at(vshvm_files *files, const char *path, uint64_t offset, const char *bytes, size_t size) {
  return attempt([&] { files->tree.writeAt(path, offset, {bytes, size}); });
}

int vshvm_files_append(vshvm_files *files, const char *path, const char *bytes, size_t size) {
  return attempt([&] { files->tree.append(path, {bytes, size}); });
}

int vshvm_files_truncate(vshvm_files *files, const char *path, uint64_t size) {
  return attempt([&] { files->tree.truncate(path, size); });
}

int vshvm_files_stat(vshvm_files *files, const char *path, int followsLink, vshvm_file_info *info) {
  return attempt([&] { *info = c::infoOf(followsLink ? files->tree.stat(path) : files->tree.lstat(path)); });
}

int vshvm_files_list(vshvm_files *files, const char *path, vshvm_entry_visitor *visit, void *data) {
  return attempt([&] {
    for (const FileEntry &entry : files->tree.list(path))
      visit(data, entry.name.c_str(), static_cast<int>(entry.kind));
  });
}

int vshvm_files_read_link(vshvm_files *files, const char *path, vshvm_bytes *target) {
  return giveBytes(target, [&] { return files->tree.readLink(path); });
}

int vshvm_files_real_path(vshvm_files *files, const char *path, vshvm_bytes *real) {
  return giveBytes(real, [&] { return files->tree.realPath(path); });
}

int vshvm_files_make_directory(vshvm_files *files, const char *path) {
  return attempt([&] { files->tree.makeDirectory(path); });
}

int vshvm_files_remove(vshvm_files *files, const char *path) {
  return attempt([&] { files->tree.remove(path); });
}

int vshvm_files_remove_all(vshvm_files *files, const char *path) {
  return attempt([&] { files->tree.removeAll(path); });
}

int vshvm_files_rename(vshvm_files *files, const char *from, const char *to) {
  return attempt([&] { files->tree.rename(from, to); });
}

int vshvm_files_symlink(vshvm_files *files, const char *target, const char *path) {
  return attempt([&] { files->tree.symlink(target, path); });
}

int vshvm_files_link(vshvm_files *files, const char *existing, const char *path) {
  return attempt([&] { files->tree.link(existing, path); });
}

int vshvm_files_change_mode(vshvm_files *files, const char *path, unsigned mode) {
  return attempt([&] { files->tree.changeMode(path, mode); });
}

int vshvm_files_set_times(vshvm_files *files, const char *path, const int64_t *accessed, const int64_t *modified) {
  const auto timeAt = [](const int64_t *time) { return time ? std::optional(toFileTime(*time)) : std::nullopt; };
  return attempt([&] { files->tree.setTimes(path, timeAt(accessed), timeAt(modified)); });
}

void vshvm_reply_send(vshvm_reply *reply, const char *bytes, size_t size) {
  attempt([&] { reply->reply.send({bytes, size}); });
  delete reply;
}

void vshvm_reply_fail(vshvm_reply *reply, int code) {
  attempt([&] { reply->reply.fail(code); });
  delete reply;
}

int vshvm_files_add_lazy(vshvm_files *files, const char *path, int64_t size, vshvm_fetch *fetch, void *data,
                         vshvm_release *release) {
  return attempt([&] {
    const auto ask = [fetch, owner = c::own(data, release)](FileReply reply) {
      fetch(owner.get(), new vshvm_reply{std::move(reply)});
    };
    files->tree.addLazy(path, ask, {.size = size < 0 ? std::nullopt : std::optional<uint64_t>(size)});
  });
}
