// A shell's variables by slot, with a short cut to those that it has written since the table was last shared.
//
// - Each short cut is to an ordinary variable on a page that no other table has, which therefore stays where it is.
// - Only share() hands the pages to anyone else, and it forgets every short cut.
#pragma once

#include "vm/shell/variable.h"

namespace vshvm {

class VariableTable {
public:
  explicit VariableTable(const SlotTable<Variable> &pages) : pages_(pages) {}
  VariableTable(const VariableTable &) = delete;

  const SlotTable<Variable> &share() const {
    if (shortCutCount_ != 0) // Between calls there are none, and forks on several threads may be here at once.
      shortCutCount_ = 0;
    return pages_;
  }

  // These are as SlotTable's.
  Slot end() const { return pages_.end(); }
  const Variable *find(Slot slot) const { return pages_.find(slot); }
  Variable *findUnshared(Slot slot) { return pages_.findUnshared(slot); }
  Variable &edit(Slot slot) { return pages_.edit(slot); }

  // Null if it has none.
  [[gnu::always_inline]] Variable *shortCutTo(Slot slot) const {
    return slot < shortCutCount_ ? shortCuts_[slot] : nullptr;
  }
  // Null unless it is ordinary, and can be written without copying anything.
  [[gnu::always_inline]] Variable *findOwn(Slot slot) {
    if (Variable *found = shortCutTo(slot)) [[likely]]
      return found;
    return makeShortCut(slot);
  }
  // Only code that may run many times is worth the memory.
  void allowShortCuts(Slot end) {
    if (end > shortCuts_.size() && shortCuts_.size() < kMostShortCuts) [[unlikely]]
      makeRoom(end);
  }
  void freeShortCuts() {
    shortCutCount_ = 0;
    shortCuts_ = Vector<Variable *>();
  }

private:
  static constexpr size_t kMostShortCuts = 1024;

  Variable *makeShortCut(Slot slot) noexcept;
  void makeRoom(Slot end);

  SlotTable<Variable> pages_;
  Vector<Variable *> shortCuts_;
  mutable Slot shortCutCount_ = 0; // Those from here on are stale.
};

} // namespace vshvm
