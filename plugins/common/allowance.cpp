#include "plugins/common/allowance.h"

#include <algorithm>
#include <utility>

namespace vshvm::plugin {
namespace {

constexpr size_t kStep = size_t{512} << 10;
constexpr uint64_t kWorkPerRequest = 200'000;

constinit thread_local Allowance *currentAllowance = nullptr;

} // namespace

Allowance::Allowance(vshvm_context *context) : context_(context) { currentAllowance = this; }
Allowance::~Allowance() { currentAllowance = nullptr; }
Allowance *Allowance::current() { return currentAllowance; }

bool Allowance::settle(size_t granted) {
  if (vshvm_context_charge(context_, static_cast<int64_t>(granted - granted_), std::exchange(unpaidWork_, 0)) != 0)
    return false;
  granted_ = granted;
  return true;
}

bool Allowance::take(size_t bytes) {
  const size_t needed = used_ + std::min<size_t>(bytes, INT64_MAX / 2);
  if (needed > granted_ && !settle(needed + kStep))
    return false;
  used_ = needed;
  return true;
}

void Allowance::giveBack(size_t bytes) {
  used_ -= std::min(used_, bytes);
  if (granted_ - used_ > 8 * kStep)
    settle(used_ + kStep);
}

bool Allowance::work(uint64_t units) { return (unpaidWork_ += units) < kWorkPerRequest || settle(granted_); }

} // namespace vshvm::plugin
