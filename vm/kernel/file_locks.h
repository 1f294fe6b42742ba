// Advisory locks on whole files. A lock belongs to an open file, and lasts until nobody has that open.
#pragma once

#include "vm/kernel/process.h"

namespace vshvm {

enum class LockMode : uint8_t { None, Shared, Exclusive };

// False if another's lock is in the way. The file then keeps the lock that it had.
bool tryLock(Process &proc, const Ref<OpenFile> &file, LockMode mode);

} // namespace vshvm
