#include "embed/guarded.h"

#include "embed/limits.h"
#include "host/text.h"
#include "vm/kernel/context.h"

#include <vshvm/error.h>

namespace vshvm {

void runGuarded(std::string_view purpose, llvm::function_ref<void()> action) {
  struct Job {
    llvm::function_ref<void()> action;
    std::exception_ptr error;
  } job{action};
  const auto entry = [](void *argument) noexcept {
    Job &own = *static_cast<Job *>(argument);
    try {
      own.action();
    } catch (...) {
      own.error = std::current_exception();
    }
  };
  Meter meter;
  meter.limits = tableOf({});
  meter.memoryLimit = static_cast<int64_t>(meter.limits[Limit::Memory]);
  try {
    const Meter::Scope metered(&meter);
    Context context(entry, &job);
    meter.stack = &context.bounds;
    context.resume();
    if (job.error)
      std::rethrow_exception(job.error);
  } catch (const LimitExceeded &exceeded) {
    throw SandboxError(joinAll("cannot ", purpose, ": it is over the default ", limitName(exceeded.limit), " limit"));
  }
}

} // namespace vshvm
