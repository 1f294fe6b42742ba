#include "vm/shell/names.h"

#include "base/overdraft.h"
#include "base/string_map.h"

#include <algorithm>

namespace vshvm {

struct Names::Layer : Counted {
  explicit Layer(Slot first, unsigned expected) : first(first), slots(expected) { names.reserve(expected); }
  Layer(const Layer &other) : Layer(other.first, static_cast<unsigned>(other.names.size())) {
    for (const std::string_view name : other.names)
      add(name);
  }

  Slot add(std::string_view name) {
    if (names.size() == names.capacity())
      names.reserve(2 * names.size());
    const auto [entry, isNew] = slots.insert(name, first + names.size());
    if (isNew)
      names.emplace_back(entry.key);
    return entry.value;
  }
  std::optional<Slot> find(std::string_view name) const {
    const Slot *slot = slots.find(name);
    return slot ? std::optional(*slot) : std::nullopt;
  }

  const Slot first;
  StringMap<Slot> slots;
  Vector<std::string_view> names;
};

Names::Names(Args builtins) {
  auto *base = new Layer(0, slots::kFirstBuiltin + builtins.size());
#define VARIABLE(identifier, name) base->add(name);
#include "vm/shell/special_variables.def"
  for (const std::string_view name : builtins)
    base->add(name);
  base_ = base;
  end_ = static_cast<Slot>(base->names.size());
}

Names::Names(const Names &other) = default;
Names::~Names() = default;

Slot Names::intern(std::string_view name) {
  const Slot *found = added_ ? added_->slots.find(name) : nullptr;
  if (!found)
    found = base_->slots.find(name);
  if (found)
    return *found;
  const Slot slot = add(name);
  end_ = slot + 1;
  return slot;
}

[[gnu::noinline]] Slot Names::add(std::string_view name) {
  constexpr unsigned kExpected = 24;
  if (!added_)
    added_ = makeRef<Layer>(end_, kExpected);
  Layer &layer = added_.edit();
  Meter &meter = currentMeter();
  if (static_cast<uint64_t>(meter.memoryLimit) <= meter.limits[Limit::Memory])
    return layer.add(name);
  // The session is full, and lives on its reserve. A table may grow by more than that, and if it never could, neither
  // could any script use a new name.
  requireMemory(name.size());
  const Overdraft overdraft(meter);
  return layer.add(name);
}

std::optional<Slot> Names::find(std::string_view name) const {
  const std::optional<Slot> slot = base_->find(name);
  return slot || !added_ ? slot : added_->find(name);
}

std::string_view Names::nameOf(Slot slot) const {
  return slot < base_->names.size() ? base_->names[slot] : added_->names[slot - added_->first];
}

Vector<Slot> Names::sorted(Slot end, llvm::function_ref<bool(Slot)> isWanted) const {
  Vector<Slot> found;
  chargeWork(end);
  for (Slot slot = 0; slot < end; ++slot)
    if (isWanted(slot))
      found.push_back(slot);
  std::sort(found.begin(), found.end(), [&](Slot left, Slot right) {
    chargeWork(2);
    return nameOf(left) < nameOf(right);
  });
  return found;
}

} // namespace vshvm
