// Advisory locks on whole files, as far as they reach beyond the sandbox.
#pragma once

#include "base/ref.h"
#include "base/result.h"

namespace vshvm {

// From the weakest.
enum class LockMode : uint8_t { None, Shared, Exclusive };

// As on Linux, the locks of flock(2) do not meet those of fcntl(2), which databases take.
enum class LockKind : uint8_t { Flock, Fcntl };

// One sandbox's lock on a file of a source, which holds against all others who use that. It ends with this object.
class SourceLock : public Counted {
public:
  virtual ~SourceLock() = default;

  // EAGAIN if another's lock is in the way. With `insists`, the caller will try again until it succeeds.
  virtual Error raise(LockMode wanted, bool insists) = 0;
  virtual void lower(LockMode wanted) noexcept = 0;

  LockMode mode = LockMode::None;
};

} // namespace vshvm
