#include "vm/shell/variable_table.h"

#include "base/switches.h"

namespace vshvm {

Variable *VariableTable::makeShortCut(Slot slot) noexcept {
  Variable *found = slot >= slots::kFirstOrdinary ? pages_.findUnshared(slot) : nullptr;
  if (!found || slot >= shortCuts_.size())
    return found;
  if (slot >= shortCutCount_) {
    std::fill(shortCuts_.begin() + shortCutCount_, shortCuts_.begin() + slot, nullptr);
    shortCutCount_ = slot + 1;
  }
  shortCuts_[slot] = found;
  return found;
}

void VariableTable::makeRoom(Slot end) {
  constexpr size_t kLaterNames = 32; // Those that `read` and `eval` meet only as they run.
  if (takesQuickPaths())
    shortCuts_.resize(std::min<size_t>(std::max<size_t>(end + kLaterNames, 2 * shortCuts_.size()), kMostShortCuts));
}

} // namespace vshvm
