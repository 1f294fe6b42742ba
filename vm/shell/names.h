// Every name in a sandbox has one slot, which indexes the tables of variables and functions in all of its shells.
#pragma once

#include "base/containers.h"
#include "base/ref.h"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <optional>

namespace vshvm {

using Slot = uint32_t;

namespace slots {
enum : Slot {
#define VARIABLE(identifier, name) k##identifier,
#include "vm/shell/special_variables.def"
  kFirstBuiltin,
  kFirstComputed = kRandom,
  kFirstComputedArray = kPipeStatus,
  kFirstComputedTable = kBashAliases,
  kFirstOrdinary = kIfs,
};
} // namespace slots

class Names {
public:
  // The constant base: the special variables, then the builtins in order.
  explicit Names(Args builtins);
  Names(const Names &other);
  ~Names();

  Slot intern(std::string_view name);
  std::optional<Slot> find(std::string_view name) const;
  std::string_view nameOf(Slot slot) const;
  // One past the last slot.
  Slot end() const { return end_; }
  // The wanted slots below `end`, by name.
  Vector<Slot> sorted(Slot end, llvm::function_ref<bool(Slot)> isWanted) const;

private:
  struct Layer;
  Slot add(std::string_view name);

  const Layer *base_;
  Ref<Layer> added_;
  Slot end_;
};

} // namespace vshvm
