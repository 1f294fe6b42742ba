#include "host/files/descriptor.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <llvm/ADT/simple_ilist.h>
#include <mutex>

namespace vshvm {

Descriptor::~Descriptor() {
  if (number_ >= 0)
    close(number_);
}

// All that are open in this process. The mutex is held over fork(), so that the child finds the list whole.
struct LockDescriptors {
  static inline std::mutex mutex;
  static llvm::simple_ilist<LockDescriptor> &all() {
    static llvm::simple_ilist<LockDescriptor> list;
    return list;
  }

  static void closeInChild() {
    for (LockDescriptor &descriptor : all()) {
      close(descriptor.number_);
      descriptor.number_ = -1;
    }
    all().clear();
    mutex.unlock();
  }

  static void watchForks() {
    static std::once_flag once;
    std::call_once(once, [] { pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, closeInChild); });
  }
};

Error LockDescriptor::open(int directory, const char *path, Access access, int flags, mode_t mode) {
  flags |= O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
  const bool writes = access == Access::Most;
  Descriptor opened(openat(directory, path, flags | (writes ? O_RDWR : O_RDONLY), mode));
  if (opened) {
    adopt(std::move(opened), writes);
    return {};
  }
  const Error error(errno);
  if (writes)
    opened = Descriptor(openat(directory, path, (flags & ~O_CREAT) | O_RDONLY));
  if (!opened)
    return error;
  adopt(std::move(opened), false);
  return {};
}

void LockDescriptor::adopt(Descriptor descriptor, bool isWritable) {
  close();
  LockDescriptors::watchForks();
  const std::lock_guard lock(LockDescriptors::mutex);
  number_ = descriptor.leak();
  isWritable_ = isWritable;
  LockDescriptors::all().push_back(*this);
}

Descriptor LockDescriptor::release() noexcept {
  if (number_ < 0)
    return {};
  // A child of vfork() shares the description until it executes a program, so closing may not be enough.
  lockRange(LockMode::None, 0, 0);
  const std::lock_guard lock(LockDescriptors::mutex);
  LockDescriptors::all().remove(*this);
  return Descriptor(std::exchange(number_, -1));
}

Error LockDescriptor::lockRange(LockMode mode, int64_t start, int64_t length) const noexcept {
  constexpr short kTypes[] = {F_UNLCK, F_RDLCK, F_WRLCK};
  struct flock range = {
      .l_type = kTypes[static_cast<int>(mode)], .l_whence = SEEK_SET, .l_start = start, .l_len = length};
  if (fcntl(number_, F_OFD_SETLK, &range) == 0)
    return {};
  return Error(errno == EACCES ? EAGAIN : errno);
}

Result<LockDescriptor::Lock> LockDescriptor::findLock(int64_t start, int64_t length) const noexcept {
  struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = start, .l_len = length};
  if (fcntl(number_, F_OFD_GETLK, &range) != 0)
    return Error(errno);
  if (range.l_type == F_UNLCK)
    return Lock{LockMode::None, 0};
  return Lock{range.l_type == F_RDLCK ? LockMode::Shared : LockMode::Exclusive, range.l_start};
}

} // namespace vshvm
