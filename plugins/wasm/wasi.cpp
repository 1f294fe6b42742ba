#include "plugins/wasm/wasi.h"

#include <algorithm>

namespace vshvm::wasm {
namespace {

constexpr std::pair<int, uint32_t> kErrors[] = {
    {0, 0},        {EACCES, 2},     {EAGAIN, 6},        {EBADF, 8},   {EBUSY, 10},  {EDQUOT, 19},
    {EEXIST, 20},  {EFBIG, 22},     {EINTR, 27},        {EINVAL, 28}, {EISDIR, 31}, {ELOOP, 32},
    {EMFILE, 33},  {EMLINK, 34},    {ENAMETOOLONG, 37}, {ENOENT, 44}, {ENOMEM, 48}, {ENOSPC, 51},
    {ENOTDIR, 54}, {ENOTEMPTY, 55}, {ENOTSUP, 58},      {ENXIO, 60},  {EPERM, 63},  {EPIPE, 64},
    {EROFS, 69},   {ESPIPE, 70},    {EXDEV, 75}};
constexpr uint32_t kOtherError = 29;

constexpr uint64_t kRightToRead = 1 << 1, kRightsToSeek = 1 << 2 | 1 << 5, kRightToWrite = 1 << 6,
                   kAllRights = (1 << 30) - 1;
constexpr uint32_t kCreate = 1, kDirectory = 2, kExclusive = 4, kTruncate = 8; // How to open.
constexpr uint32_t kAppend = 1;                                                // A descriptor's flags.
constexpr uint32_t kMonotonicClock = 1, kLastClock = 3;
constexpr size_t kMostEntries = 1024, kMostVectors = 1024, kLongestPath = 4096;

// The layouts of the specification.
struct Vector {
  Address address;
  uint32_t size;
};
struct FileStat {
  uint64_t device, id, type, links, size;
  int64_t accessed, modified, changed;
};
struct DescriptorStat {
  uint16_t type, flags;
  uint32_t padding;
  uint64_t rights, inheritedRights;
};
struct DirectoryEntry {
  uint64_t next, id;
  uint32_t nameSize, type;
};
struct Subscription {
  uint64_t tag;
  uint8_t type; // 0 for a clock.
  alignas(8) uint32_t clockOrFd;
  uint64_t timeout, precision;
  uint16_t isAbsolute;
};
struct Event {
  uint64_t tag;
  uint16_t error, type;
  uint32_t padding;
  uint64_t bytesReady, flags;
};

uint8_t typeOf(int kind) {
  constexpr uint8_t kTypes[] = {4, 3, 7, 0, 2, 6}; // In the order of VSHVM_FILE and its kin.
  return kTypes[kind];
}

} // namespace

Wasi::Errno::Errno(int code) {
  if (code == ECANCELED)
    plugin::Context::check(code);
  const auto *found = std::ranges::find(kErrors, code, &std::pair<int, uint32_t>::first);
  value = found == std::end(kErrors) ? kOtherError : found->second;
}

Wasi::Entry *Wasi::find(Fd fd) { return fd < entries_.size() && entries_[fd] ? &*entries_[fd] : nullptr; }
int Wasi::descriptorOf(Fd fd) { return find(fd) ? find(fd)->descriptor : -1; }

void Wasi::preopen(std::string name, std::string path) {
  entries_.emplace_back(Entry{.path = std::move(path), .preopenedAs = std::move(name)});
}

void Wasi::extend(const BuiltInFiles &files, Service service) {
  builtIn_ = &files;
  service_ = std::move(service);
}

std::string Wasi::resolve(Fd directory, Address path, Size size) {
  const std::string_view name = memory_.text(path, size);
  const Entry *base = find(directory);
  if (!base || name.empty() || size > kLongestPath || name.find('\0') != std::string::npos)
    return "";
  return (name[0] == '/' ? "" : base->path == "/" ? "/" : base->path + '/') + std::string(name);
}

int Wasi::statAt(const std::string &path, bool follows, vshvm_file_info &info) {
  const BuiltInFiles::File *file = builtIn(path);
  return file ? (info = file->info, 0) : vshvm_context_stat(process_, path.c_str(), follows, &info);
}

int Wasi::statEntry(Fd fd, vshvm_file_info &info) {
  const Entry *entry = find(fd);
  return entry && entry->descriptor < 0 ? statAt(entry->path, true, info)
                                        : vshvm_fd_stat(process_, descriptorOf(fd), &info);
}

Wasi::Errno Wasi::storeStat(int code, const vshvm_file_info &info, Address out) {
  if (!code)
    memory_.store<FileStat>(out, {1 | (service_ ? uint64_t{info.mode} << 32 : 0), info.id, typeOf(info.kind),
                                  info.links, info.size, info.accessed, info.modified, info.changed});
  return code;
}

Wasi::Errno Wasi::storeTexts(const std::vector<std::string> &texts, Address pointers, Address bytes) {
  for (const std::string &text : texts) {
    memory_.store<Address>(std::exchange(pointers, pointers + sizeof(Address)), bytes);
    memory_.put(std::exchange(bytes, bytes + text.size() + 1), {text.c_str(), text.size() + 1});
  }
  return {};
}

Wasi::Errno Wasi::storeSizes(const std::vector<std::string> &texts, Address count, Address total) {
  size_t size = 0;
  for (const std::string &text : texts)
    size += text.size() + 1;
  memory_.store<Size>(count, texts.size());
  memory_.store<Size>(total, size);
  return {};
}

Wasi::Errno Wasi::clockResolution(uint32_t clock, Address out) {
  memory_.store<uint64_t>(out, 1);
  return clock > kLastClock ? EINVAL : 0;
}

Wasi::Errno Wasi::clockTime(uint32_t clock, uint64_t, Address out) {
  memory_.store<int64_t>(out, context_.now() - (clock > kMonotonicClock ? start_ : 0));
  return clock > kLastClock ? EINVAL : 0;
}

// A descriptor always counts as ready. The read or write that follows does the waiting.
Wasi::Errno Wasi::poll(Address subscriptions, Address events, Size count, Address eventCount) {
  if (count == 0 || count > kMostVectors)
    return EINVAL;
  const auto now = static_cast<uint64_t>(context_.now());
  const auto subscription = [&](Size index) {
    return memory_.load<Subscription>(subscriptions + index * sizeof(Subscription));
  };
  const auto waitFor = [&](const Subscription &each) {
    return each.type ? 0 : each.isAbsolute & 1 ? each.timeout - std::min(each.timeout, now) : each.timeout;
  };
  uint64_t wait = UINT64_MAX;
  for (Size index = 0; index < count; ++index)
    wait = std::min(wait, waitFor(subscription(index)));
  Size ready = 0;
  for (Size index = 0; index < count; ++index)
    if (const Subscription each = subscription(index); waitFor(each) == wait)
      memory_.store<Event>(events + ready++ * sizeof(Event),
                           {each.tag,
                            static_cast<uint16_t>(Errno(!each.type || find(each.clockOrFd) ? 0 : EBADF).value),
                            each.type, 0, each.type != 0, 0});
  memory_.store<Size>(eventCount, ready);
  return wait ? vshvm_context_sleep(process_, static_cast<int64_t>(std::min<uint64_t>(wait, INT64_MAX / 2))) : 0;
}

Wasi::Errno Wasi::random(Address buffer, Size size) {
  return vshvm_context_random(process_, memory_.bytes(buffer, size).data(), size);
}

void Wasi::exit(uint32_t status) { throw plugin::Exit{static_cast<int>(status & 0xFF)}; }

Wasi::Errno Wasi::allocate(Fd fd, uint64_t offset, uint64_t size) {
  vshvm_file_info info;
  const int code = statEntry(fd, info);
  return code || offset + size <= info.size ? code : truncate(fd, offset + size);
}

Wasi::Errno Wasi::close(Fd fd) {
  if (!find(fd))
    return EBADF;
  const int descriptor = descriptorOf(fd);
  entries_[fd].reset();
  return descriptor < 0 || descriptor == 2 ? 0
                                           : vshvm_fd_close(process_, descriptor); // A trap is still to be reported.
}

Wasi::Errno Wasi::describe(Fd fd, Address out) {
  vshvm_file_info info{.kind = VSHVM_DIRECTORY};
  const Entry *entry = find(fd);
  if (const int code = entry && entry->descriptor < 0 && !entry->unread ? 0 : statEntry(fd, info); code || !entry)
    return code;
  // A device that cannot seek is what the C library takes for a terminal.
  const bool isTerminal =
      info.kind != VSHVM_FILE && fd <= 2 && vshvm_fd_check_terminal(process_, entry->descriptor) == 0;
  const uint64_t withheld =
      (isTerminal ? kRightsToSeek : 0) | (entry->canRead ? 0 : kRightToRead) | (entry->canWrite ? 0 : kRightToWrite);
  memory_.store<DescriptorStat>(
      out, {typeOf(isTerminal ? VSHVM_DEVICE : info.kind), entry->appends, 0, kAllRights & ~withheld, kAllRights});
  return {};
}

Wasi::Errno Wasi::setFlags(Fd fd, uint32_t flags) {
  return !find(fd) ? EBADF : find(fd)->appends == bool(flags & kAppend) ? 0 : ENOTSUP;
}

Wasi::Errno Wasi::stat(Fd fd, Address out) {
  vshvm_file_info info;
  return storeStat(statEntry(lastExamined_ = fd, info), info, out);
}

Wasi::Errno Wasi::setTimes(const std::string &path, int64_t accessed, int64_t modified, uint32_t flags) {
  // For each of the two, one bit asks for the time given and the next for now.
  const int64_t now = context_.now();
  return vshvm_files_set_times(context_.files(), path.c_str(),
                               flags & 2   ? &now
                               : flags & 1 ? &accessed
                                           : nullptr,
                               flags & 8   ? &now
                               : flags & 4 ? &modified
                                           : nullptr);
}

Wasi::Errno Wasi::touch(Fd fd, int64_t accessed, int64_t modified, uint32_t flags) {
  return find(fd) ? setTimes(find(fd)->path, accessed, modified, flags) : EBADF;
}

Wasi::Errno Wasi::readAt(Fd fd, Address vectors, Size count, int64_t offset, Address total) {
  Entry *entry = find(fd);
  std::string_view *held = entry && entry->unread ? &*entry->unread : nullptr;
  if (held ? offset >= 0 : entry && entry->descriptor < 0)
    return held ? ESPIPE : EISDIR;
  // One read, since a second might wait although there are bytes to return.
  std::vector<std::span<char>> parts;
  size_t size = 0;
  for (Size index = 0; index < std::min<size_t>(count, kMostVectors) && size < size_t{1} << 20; ++index) {
    const auto vector = memory_.load<Vector>(vectors + index * sizeof(Vector));
    size += parts.emplace_back(memory_.bytes(vector.address, vector.size)).size();
  }
  std::string gathered(parts.size() == 1 ? 0 : size, '\0');
  char *buffer = parts.size() == 1 ? parts[0].data() : gathered.data();
  const int code = held ? (held->remove_prefix(size = held->copy(buffer, size)), 0)
                        : vshvm_fd_read(process_, descriptorOf(fd), offset, buffer, &size);
  std::string_view rest = std::string_view(gathered).substr(0, size);
  for (const std::span<char> part : parts)
    rest.remove_prefix(rest.copy(part.data(), part.size()));
  memory_.store<Size>(total, size);
  return code;
}

Wasi::Errno Wasi::writeAt(Fd fd, Address vectors, Size count, int64_t offset, Address total) {
  if (Entry *entry = find(fd); entry && entry->answer && count == 1) {
    const auto request = memory_.load<Vector>(vectors);
    entry->unread = *entry->answer = service_(memory_.text(request.address, request.size));
    memory_.store<Size>(total, request.size);
    return {};
  }
  const int descriptor = descriptorOf(fd);
  if (descriptor < 0 || count > kMostVectors)
    return descriptor < 0 ? EBADF : EINVAL;
  size_t written = 0;
  for (Size index = 0; index < count && written < INT32_MAX; ++index) {
    const auto vector = memory_.load<Vector>(vectors + index * sizeof(Vector));
    const std::string_view bytes = memory_.text(vector.address, std::min<Size>(vector.size, INT32_MAX));
    // The standard streams have a way that does not wait for the sandbox.
    const int code =
        bytes.empty() ? 0
        : offset < 0 && (descriptor == 1 || descriptor == 2)
            ? vshvm_context_write(process_, descriptor, bytes.data(), bytes.size())
            : vshvm_fd_write(process_, descriptor, offset < 0 ? -1 : static_cast<int64_t>(offset + written),
                             bytes.data(), bytes.size());
    if (code && !written)
      return code;
    if (code)
      break;
    written += bytes.size();
  }
  memory_.store<Size>(total, written);
  return {};
}

Wasi::Errno Wasi::describePreopen(Fd fd, Address out) {
  if (!find(fd) || find(fd)->preopenedAs.empty())
    return EBADF;
  memory_.store<Vector>(out, {0, static_cast<Size>(find(fd)->preopenedAs.size())});
  return {};
}

Wasi::Errno Wasi::namePreopen(Fd fd, Address buffer, Size size) {
  if (!find(fd) || find(fd)->preopenedAs.empty())
    return EBADF;
  memory_.put(buffer, find(fd)->preopenedAs.substr(0, size));
  return {};
}

Wasi::Errno Wasi::list(Fd fd, Address buffer, Size size, uint64_t cookie, Address used) {
  Entry *entry = find(fd);
  if (!entry || entry->descriptor >= 0 || entry->unread)
    return entry ? ENOTDIR : EBADF;
  auto &listing = entry->listing;
  if (cookie == 0 || listing.empty()) {
    listing = {{".", VSHVM_DIRECTORY}, {"..", VSHVM_DIRECTORY}};
    if (const BuiltInFiles::File *directory = builtIn(entry->path))
      listing.insert(listing.end(), directory->listing.begin(), directory->listing.end());
    else if (const int code = context_.list(entry->path, listing))
      return code;
  }
  std::string bytes;
  for (; cookie < listing.size() && bytes.size() < size; ++cookie) {
    const auto &[name, kind] = listing[cookie];
    const DirectoryEntry header{cookie + 1, 0, static_cast<Size>(name.size()), typeOf(kind)};
    bytes.append(reinterpret_cast<const char *>(&header), sizeof header).append(name);
  }
  bytes.resize(std::min<size_t>(bytes.size(), size));
  memory_.put(buffer, bytes);
  memory_.store<Size>(used, bytes.size());
  return {};
}

Wasi::Errno Wasi::renumber(Fd from, Fd to) {
  if (!find(from) || !find(to))
    return EBADF;
  std::swap(entries_[from], entries_[to]);
  return from == to ? Errno() : close(from);
}

Wasi::Errno Wasi::seek(Fd fd, int64_t offset, uint32_t whence, Address out) {
  if (Entry *entry = find(fd); entry && entry->unread && !entry->answer) {
    const std::string_view all = builtIn(entry->path)->bytes;
    const size_t from = whence == SEEK_SET ? 0 : all.size() - (whence == SEEK_CUR ? entry->unread->size() : 0);
    entry->unread = all.substr(std::min<uint64_t>(from + offset, all.size()));
    memory_.store<uint64_t>(out, all.size() - entry->unread->size());
    return {};
  }
  uint64_t place = 0;
  const int code = vshvm_fd_seek(process_, descriptorOf(fd), offset, static_cast<int>(whence), &place);
  memory_.store<uint64_t>(out, place);
  return code;
}

Wasi::Errno Wasi::makeDirectory(Fd at, Address path, Size size) {
  return vshvm_context_make_directory(process_, resolve(at, path, size).c_str(), 0777);
}

Wasi::Errno Wasi::statPath(Fd at, uint32_t follows, Address path, Size size, Address out) {
  vshvm_file_info info;
  return storeStat(statAt(resolve(at, path, size), follows & 1, info), info, out);
}

Wasi::Errno Wasi::touchPath(Fd at, uint32_t, Address path, Size size, int64_t accessed, int64_t modified,
                            uint32_t flags) {
  return setTimes(resolve(at, path, size), accessed, modified, flags);
}

Wasi::Errno Wasi::link(Fd at, uint32_t, Address path, Size size, Fd newAt, Address newPath, Size newSize) {
  return vshvm_files_link(context_.files(), resolve(at, path, size).c_str(), resolve(newAt, newPath, newSize).c_str());
}

int Wasi::connect(Entry &entry, bool follows, uint32_t how) {
  if (service_ && entry.path == kChannel)
    return entry.unread = *(entry.answer = std::make_unique<std::string>()), 0;
  vshvm_file_info info;
  const int absence = statAt(entry.path, follows, info);
  const bool isDirectory = !absence && info.kind == VSHVM_DIRECTORY;
  if (!absence && info.kind == VSHVM_SYMLINK)
    return how & kExclusive ? EEXIST : ELOOP;
  if ((absence && !(how & kCreate)) || (how & kDirectory && !isDirectory))
    return absence ? absence : ENOTDIR;
  if (const BuiltInFiles::File *file = builtIn(entry.path); file && !isDirectory) {
    if (entry.canWrite)
      return EROFS;
    entry.unread = file->bytes;
  } else if (!isDirectory || (!(how & kDirectory) && (entry.canWrite || how))) {
    const unsigned mode = (entry.canRead || !entry.canWrite ? VSHVM_OPEN_READ : 0) |
                          (entry.canWrite ? VSHVM_OPEN_WRITE : 0) | (how & kCreate ? VSHVM_OPEN_CREATE : 0) |
                          (how & kExclusive ? VSHVM_OPEN_EXCLUSIVE : 0) | (how & kTruncate ? VSHVM_OPEN_TRUNCATE : 0) |
                          (entry.appends ? VSHVM_OPEN_APPEND : 0);
    if (const int code = vshvm_fd_open(process_, entry.path.c_str(), mode, 0666, &entry.descriptor))
      return code;
  }
  return 0;
}

Wasi::Errno Wasi::open(Fd at, uint32_t follows, Address path, Size size, uint32_t how, uint64_t rights, uint64_t,
                       uint32_t flags, Address out) {
  Entry entry{.path = resolve(at, path, size),
              .canRead = bool(rights & kRightToRead),
              .canWrite = bool(rights & kRightToWrite),
              .appends = bool(flags & kAppend)};
  const size_t fd = std::ranges::find_if(entries_, [](const auto &each) { return !each; }) - entries_.begin();
  if (fd >= kMostEntries)
    return EMFILE;
  if (const int code = connect(entry, follows & 1, how))
    return code;
  entries_.resize(std::max(entries_.size(), fd + 1));
  entries_[fd] = std::move(entry);
  memory_.store<Fd>(out, fd);
  return {};
}

Wasi::Errno Wasi::readLink(Fd at, Address path, Size size, Address buffer, Size capacity, Address used) {
  vshvm_bytes bytes{};
  if (const int code = vshvm_files_read_link(context_.files(), resolve(at, path, size).c_str(), &bytes))
    return code;
  const std::string target = plugin::take(bytes).substr(0, capacity);
  memory_.put(buffer, target);
  memory_.store<Size>(used, target.size());
  return {};
}

template <bool kIsDirectory> Wasi::Errno Wasi::remove(Fd at, Address path, Size size) {
  return vshvm_context_remove(process_, resolve(at, path, size).c_str(), kIsDirectory);
}

Wasi::Errno Wasi::rename(Fd at, Address path, Size size, Fd newAt, Address newPath, Size newSize) {
  return vshvm_files_rename(context_.files(), resolve(at, path, size).c_str(),
                            resolve(newAt, newPath, newSize).c_str());
}

Wasi::Errno Wasi::symlink(Address target, Size targetSize, Fd at, Address path, Size size) {
  return vshvm_files_symlink(context_.files(), std::string(memory_.text(target, targetSize)).c_str(),
                             resolve(at, path, size).c_str());
}

Wasi::Wasi(Guest &guest, std::vector<std::string> arguments)
    : context_(guest.context), process_(context_.handle()), memory_(guest.memory), start_(context_.now()),
      arguments_(std::move(arguments)) {
  for (int descriptor = 0; descriptor <= 2; ++descriptor)
    entries_.emplace_back(Entry{descriptor});
  for (const vshvm_pair *variable = context_.invocation().environment; variable->name; ++variable)
    environment_.push_back(variable->name + ('=' + std::string(variable->value)));
  using I = uint32_t;
  using L = uint64_t;
#define VSHVM_IMPORT(name, ...) (guest.define<&Wasi::__VA_ARGS__>("wasi_snapshot_preview1", #name, this))
  VSHVM_IMPORT(args_get, arguments);
  VSHVM_IMPORT(args_sizes_get, argumentSizes);
  VSHVM_IMPORT(clock_res_get, clockResolution);
  VSHVM_IMPORT(clock_time_get, clockTime);
  VSHVM_IMPORT(environ_get, environment);
  VSHVM_IMPORT(environ_sizes_get, environmentSizes);
  VSHVM_IMPORT(fd_advise, doNothing<L, L, I>);
  VSHVM_IMPORT(fd_allocate, allocate);
  VSHVM_IMPORT(fd_close, close);
  VSHVM_IMPORT(fd_datasync, doNothing<>);
  VSHVM_IMPORT(fd_fdstat_get, describe);
  VSHVM_IMPORT(fd_fdstat_set_flags, setFlags);
  VSHVM_IMPORT(fd_fdstat_set_rights, doNothing<L, L>);
  VSHVM_IMPORT(fd_filestat_get, stat);
  VSHVM_IMPORT(fd_filestat_set_size, truncate);
  VSHVM_IMPORT(fd_filestat_set_times, touch);
  VSHVM_IMPORT(fd_pread, readAt);
  VSHVM_IMPORT(fd_prestat_dir_name, namePreopen);
  VSHVM_IMPORT(fd_prestat_get, describePreopen);
  VSHVM_IMPORT(fd_pwrite, writeAt);
  VSHVM_IMPORT(fd_read, read);
  VSHVM_IMPORT(fd_readdir, list);
  VSHVM_IMPORT(fd_renumber, renumber);
  VSHVM_IMPORT(fd_seek, seek);
  VSHVM_IMPORT(fd_sync, doNothing<>);
  VSHVM_IMPORT(fd_tell, tell);
  VSHVM_IMPORT(fd_write, write);
  VSHVM_IMPORT(path_create_directory, makeDirectory);
  VSHVM_IMPORT(path_filestat_get, statPath);
  VSHVM_IMPORT(path_filestat_set_times, touchPath);
  VSHVM_IMPORT(path_link, link);
  VSHVM_IMPORT(path_open, open);
  VSHVM_IMPORT(path_readlink, readLink);
  VSHVM_IMPORT(path_remove_directory, remove<true>);
  VSHVM_IMPORT(path_rename, rename);
  VSHVM_IMPORT(path_symlink, symlink);
  VSHVM_IMPORT(path_unlink_file, remove<false>);
  VSHVM_IMPORT(poll_oneoff, poll);
  VSHVM_IMPORT(proc_exit, exit);
  VSHVM_IMPORT(proc_raise, refuse<I>);
  VSHVM_IMPORT(random_get, random);
  VSHVM_IMPORT(sched_yield, yield);
  VSHVM_IMPORT(sock_accept, refuse<I, I, I>);
  VSHVM_IMPORT(sock_recv, refuse<I, I, I, I, I, I>);
  VSHVM_IMPORT(sock_send, refuse<I, I, I, I, I>);
  VSHVM_IMPORT(sock_shutdown, refuse<I, I>);
}

} // namespace vshvm::wasm
