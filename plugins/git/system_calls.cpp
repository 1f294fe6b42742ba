// The C library as libgit2 sees it: the files and the clock of the command on this thread, and nothing of the host.
#include "plugins/git/repository.h"

#include <cstring>
#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

struct git_pack_file;

extern "C" {
int git_packfile_alloc(git_pack_file **pack, const char *path);
void git_packfile_free(git_pack_file *pack, bool unlinks);
}

namespace vshvm::git {
namespace {

constexpr int64_t kSecond = 1'000'000'000;

constinit thread_local void *lastError = nullptr; // The library's one thread-specific value.

struct Directory {
  dirent entry;
  size_t size, next;
  char *names() { return reinterpret_cast<char *>(this + 1); } // Each ends with a NUL.
};

vshvm_context *process() { return Heap::context()->handle(); }
vshvm_files *files() { return Heap::context()->files(); }

template <class Result = int> Result outcome(int code, Result value = 0) { return code ? (errno = code, -1) : value; }

std::string inSandbox(std::string_view path) {
  return path.starts_with(kHomeMark) ? homeOf(*Heap::context()).append(path.substr(kHomeMark.size()))
                                     : std::string(path);
}

int describe(int code, const vshvm_file_info &info, struct stat *status) {
  constexpr mode_t kTypes[] = {S_IFREG, S_IFDIR, S_IFLNK, S_IFIFO, S_IFCHR, S_IFSOCK};
  if (code)
    return outcome(code);
  *status = {};
  status->st_ino = info.id;
  status->st_nlink = info.links;
  status->st_mode = kTypes[info.kind] | info.mode;
  status->st_size = static_cast<off_t>(info.size);
  status->st_mtim = {info.modified / kSecond, info.modified % kSecond};
  status->st_ctim = {info.changed / kSecond, info.changed % kSecond};
  return 0;
}

int statPath(const char *path, bool follows, struct stat *status) {
  vshvm_file_info info;
  return describe(Heap::context() ? vshvm_context_stat(process(), inSandbox(path).c_str(), follows, &info) : ENOENT,
                  info, status);
}

char *copyOut(const std::string &text, char *buffer, size_t capacity) {
  return text.size() < capacity ? static_cast<char *>(std::memcpy(buffer, text.c_str(), text.size() + 1))
                                : (errno = ENAMETOOLONG, nullptr);
}

} // namespace

extern "C" {

int sandboxed_open(const char *path, int flags, unsigned mode) {
  const int access = flags & O_ACCMODE;
  const unsigned how = (access != O_WRONLY ? VSHVM_OPEN_READ : 0) | (access != O_RDONLY ? VSHVM_OPEN_WRITE : 0) |
                       (flags & O_CREAT ? VSHVM_OPEN_CREATE : 0) | (flags & O_TRUNC ? VSHVM_OPEN_TRUNCATE : 0) |
                       (flags & O_APPEND ? VSHVM_OPEN_APPEND : 0) | (flags & O_EXCL ? VSHVM_OPEN_EXCLUSIVE : 0);
  int descriptor = -1;
  const int code = Heap::context() ? vshvm_fd_open(process(), inSandbox(path).c_str(), how,
                                                   flags & O_CREAT ? mode & 0777 : 0, &descriptor)
                                   : ENOENT;
  return outcome(code, descriptor);
}

ssize_t sandboxed_pread(int descriptor, char *buffer, size_t size, off_t offset) {
  const int code = vshvm_fd_read(process(), descriptor, offset, buffer, &size);
  return outcome<ssize_t>(code, size);
}

ssize_t sandboxed_pwrite(int descriptor, const char *bytes, size_t size, off_t offset) {
  return outcome<ssize_t>(vshvm_fd_write(process(), descriptor, offset, bytes, size), size);
}

off_t sandboxed_lseek(int descriptor, off_t offset, int whence) {
  uint64_t place = 0;
  const int code = vshvm_fd_seek(process(), descriptor, offset, whence, &place);
  return outcome<off_t>(code, place);
}

int sandboxed_fstat(int descriptor, struct stat *status) {
  vshvm_file_info info;
  return describe(vshvm_fd_stat(process(), descriptor, &info), info, status);
}

ssize_t sandboxed_read(int descriptor, char *buffer, size_t size) {
  return sandboxed_pread(descriptor, buffer, size, -1);
}
ssize_t sandboxed_write(int descriptor, const char *bytes, size_t size) {
  return sandboxed_pwrite(descriptor, bytes, size, -1);
}
int sandboxed_close(int descriptor) { return outcome(vshvm_fd_close(process(), descriptor)); }
int sandboxed_fsync(int) { return 0; }
int sandboxed_stat(const char *path, struct stat *status) { return statPath(path, true, status); }
int sandboxed_lstat(const char *path, struct stat *status) { return statPath(path, false, status); }
int sandboxed_access(const char *path, int mode) {
  return outcome(vshvm_context_access(process(), inSandbox(path).c_str(), mode));
}
int sandboxed_chmod(const char *path, mode_t mode) {
  return outcome(vshvm_files_change_mode(files(), path, mode & 07777));
}
int sandboxed_mkdir(const char *path, mode_t mode) {
  return outcome(vshvm_context_make_directory(process(), path, mode & 07777));
}
int sandboxed_rmdir(const char *path) { return outcome(vshvm_context_remove(process(), path, 1)); }
int sandboxed_unlink(const char *path) { return outcome(vshvm_context_remove(process(), path, 0)); }
int sandboxed_rename(const char *from, const char *to) { return outcome(vshvm_files_rename(files(), from, to)); }
int sandboxed_symlink(const char *target, const char *path) {
  return outcome(vshvm_files_symlink(files(), target, path));
}
int sandboxed_link(const char *, const char *) { return outcome(EPERM); } // It then renames.

// It is only asked to set the present time.
int sandboxed_utimes(const char *path, const void *) {
  int64_t now = 0;
  vshvm_context_now(process(), &now);
  return outcome(vshvm_files_set_times(files(), path, &now, &now));
}

// A copy. Packs are only read this way.
void *sandboxed_mmap(void *, size_t size, int protection, int, int descriptor, off_t offset) {
  auto *copy = static_cast<char *>(protection == PROT_READ ? sandboxed_malloc(size) : nullptr);
  const ssize_t count = copy ? sandboxed_pread(descriptor, copy, size, offset) : outcome(ENOMEM);
  if (count < 0)
    return sandboxed_free(copy), MAP_FAILED;
  std::memset(copy + count, 0, size - count);
  return copy;
}

int sandboxed_munmap(void *copy, size_t) { return sandboxed_free(copy), 0; }

ssize_t sandboxed_readlink(const char *path, char *buffer, size_t capacity) {
  vshvm_bytes target{};
  const int code = vshvm_files_read_link(files(), path, &target);
  return code ? outcome(code) : static_cast<ssize_t>(plugin::take(target).copy(buffer, capacity));
}

char *sandboxed_realpath(const char *path, char *buffer) {
  vshvm_bytes real{};
  const int code = vshvm_files_real_path(files(), inSandbox(path).c_str(), &real);
  return code ? (errno = code, nullptr) : copyOut(plugin::take(real), buffer, PATH_MAX);
}

char *sandboxed_getcwd(char *buffer, size_t capacity) {
  return copyOut(Heap::context()->invocation().cwd, buffer, capacity);
}

void *sandboxed_opendir(const char *path) {
  plugin::Listing listing;
  if (const int code = Heap::context()->list(path, listing))
    return errno = code, nullptr;
  std::string names;
  for (const auto &entry : listing)
    names.append(entry.first) += '\0';
  auto *directory = new (sandboxed_malloc(sizeof(Directory) + names.size())) Directory{{}, names.size(), 0};
  names.copy(directory->names(), names.size());
  return directory;
}

dirent *sandboxed_readdir(Directory *directory) {
  if (directory->next == directory->size)
    return nullptr;
  const std::string_view name = directory->names() + directory->next;
  directory->next += name.size() + 1;
  directory->entry.d_name[name.copy(directory->entry.d_name, sizeof directory->entry.d_name - 1)] = '\0';
  return &directory->entry;
}

int sandboxed_closedir(void *directory) { return sandboxed_free(directory), 0; }

time_t sandboxed_time(time_t *copy) {
  int64_t now = 0;
  vshvm_context_now(process(), &now);
  return copy ? *copy = now / kSecond : now / kSecond;
}

time_t sandboxed_mktime(tm *parts) { return timegm(parts); }
tm *sandboxed_localtime_r(const time_t *time, tm *parts) { return gmtime_r(time, parts); }
char *sandboxed_getenv(const char *) { return nullptr; }
int sandboxed_getpwuid_r() { return ENOENT; }
int sandboxed_getloadavg(double *loads, int count) { return std::fill_n(loads, count, 0.0), count; }
void *sandboxed_stdout = nullptr;

// Each command has one thread and shares nothing that changes, but for statistics. A lock would outlive one that is
// ended.
void *sandboxed_pthread_getspecific(unsigned) { return lastError; }
int sandboxed_pthread_setspecific(unsigned, void *value) { return lastError = value, 0; }
int sandboxed_pthread_create() { return EAGAIN; }
int sandboxed_pthread_mutex_lock() { return 0; }
int sandboxed_pthread_mutex_unlock() { return 0; }
int sandboxed_pthread_rwlock_rdlock() { return 0; }
int sandboxed_pthread_rwlock_wrlock() { return 0; }
int sandboxed_pthread_rwlock_unlock() { return 0; }

// The linker sends libgit2's calls of its own functions here. It would share packs by their paths, across sandboxes.
int __wrap_git_mwindow_get_pack(git_pack_file **pack, const char *path) { return git_packfile_alloc(pack, path); }
int __wrap_git_mwindow_put_pack(git_pack_file *pack) { return git_packfile_free(pack, false), 0; }
int __wrap_git_mwindow_file_register() { return 0; }

// With these, none of its code for sockets is linked.
int __wrap_git_smart_subtransport_git() {
  git_error_set_str(GIT_ERROR_NET, "only paths and http(s) URLs can be reached from the sandbox");
  return GIT_ERROR;
}
int __wrap_git_smart_subtransport_ssh() { return __wrap_git_smart_subtransport_git(); }
int __wrap_git_transport_ssh_global_init() { return 0; }
int __wrap_git_mbedtls_stream_global_init() { return 0; }
int __wrap_git_mbedtls__set_cert_location() { return GIT_ERROR; }
int __wrap_git_hash_sha256_global_init() { return 0; }
int __wrap_git_hash_sha256_ctx_init() { return GIT_ERROR; }
int __wrap_git_hash_sha256_init() { return GIT_ERROR; }
int __wrap_git_hash_sha256_update() { return GIT_ERROR; }
int __wrap_git_hash_sha256_final() { return GIT_ERROR; }
void __wrap_git_hash_sha256_ctx_cleanup() {}
bool __wrap_git_http__expect_continue = false;
}

} // namespace vshvm::git
