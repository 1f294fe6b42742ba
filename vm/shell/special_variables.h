// The variables that the shell computes, and those whose changes it acts on. special_variables.def lists them.
#pragma once

#include "vm/shell/state.h"

namespace vshvm {

Value computeScalar(Shell &shell, Slot slot);
// It may stop after `wanted` elements. Null if the array is unset.
Ref<IndexedArray> computeIndexed(Shell &shell, Slot slot, size_t wanted);
Ref<AssociativeArray> computeAssociative(const Shell &shell, Slot slot);
// `wasStored` is false where it was unset or declared, or a binding came or went.
void noteSpecialChanged(Shell &shell, Slot slot, bool wasStored);
void noteElementStored(Shell &shell, Slot slot, const Value &subscript, const Value &value);

} // namespace vshvm
