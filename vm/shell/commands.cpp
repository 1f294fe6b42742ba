#include "compiler/inlined_builtins.h"
#include "vm/shell/shell.h"

namespace vshvm {

void ShellCommands::setFunction(Slot slot, Ref<Function> function) {
  const Function *old = this->function(slot);
  if ((old && old->attributes & kExported) || (function && function->attributes & kExported))
    shell_.variables.forgetEnvironment();
  names_.functions.edit(slot) = std::move(function);
  if (shell_.world.builtinAt(slot))
    builtinsChanged();
}

Vector<Slot> ShellCommands::sortedFunctions() const {
  return shell_.world.names.sorted(names_.functions.end(), [&](Slot slot) { return function(slot) != nullptr; });
}

void ShellCommands::enableBuiltin(Slot slot, bool isEnabled) {
  CHECK(shell_.world.builtinAt(slot));
  const uint64_t bit = uint64_t{1} << (slot - slots::kFirstBuiltin);
  names_.disabledBuiltins = isEnabled ? names_.disabledBuiltins & ~bit : names_.disabledBuiltins | bit;
  builtinsChanged();
}

void ShellCommands::builtinsChanged() {
  names_.shadowsInlined = false;
  for (const InlinedBuiltin &inlined : kInlinedBuiltins) {
    const Slot slot = shell_.slotOf(inlined.name);
    if (function(slot) || !builtin(slot))
      names_.shadowsInlined = true;
  }
  shell_.updateCareful();
}

} // namespace vshvm
