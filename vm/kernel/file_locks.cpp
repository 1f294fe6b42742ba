#include "vm/kernel/file_locks.h"

#include "vm/kernel/kernel.h"

namespace vshvm {

bool tryLock(Process &proc, const Ref<OpenFile> &file, LockMode mode) {
  Vector<FileLock> &locks = proc.kernel().machine.fileLocks;
  std::erase_if(locks, [](const FileLock &lock) { return !lock.file->isShared(); });
  const InodeId id = file->stat().id;
  const bool isExclusive = mode == LockMode::Exclusive;
  for (const FileLock &lock : locks)
    if (mode != LockMode::None && lock.id == id && lock.file != file && (lock.isExclusive || isExclusive))
      return false;
  std::erase_if(locks, [&](const FileLock &lock) { return lock.file == file; });
  if (mode != LockMode::None)
    locks.push_back({file, id, isExclusive});
  return true;
}

} // namespace vshvm
