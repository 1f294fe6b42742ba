// How a process takes an advisory lock. lock_table.h says what one is.
#pragma once

#include "vm/fs/source_lock.h"
#include "vm/kernel/process.h"

namespace vshvm {

// EAGAIN if another's lock is in the way. The file then keeps the lock that it had.
Error tryLock(Process &proc, OpenFile &file, LockKind kind, LockMode mode);
// As flock(2). EAGAIN if the time is over first. Other processes run meanwhile.
Error waitForLock(Process &proc, OpenFile &file, LockMode mode, Nanoseconds patience);

} // namespace vshvm
