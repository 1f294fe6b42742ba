#include "builtins/arguments.h"

namespace vshvm {
namespace {

int unsetFunction(Shell &shell, std::string_view name) {
  const std::optional<Slot> slot = shell.world.names.find(name);
  const Function *function = slot ? shell.function(*slot) : nullptr;
  if (function && function->attributes & kReadonly)
    return shell.warn(name, ": cannot unset: readonly function");
  if (function)
    shell.setFunction(*slot, nullptr);
  return 0;
}

int runUnset(Shell &shell, Words words) {
  const Flags flags(shell, words, "fnv");
  if (flags.failed())
    return kUsageStatus;
  if (flags.has('f') && flags.has('v'))
    return shell.warn("cannot simultaneously unset a function and a variable");
  int status = 0;
  for (Value &word : words) {
    const std::string_view name = word.text();
    chargeWork(8 + name.size());
    std::optional<Target> target = flags.has('f') ? std::nullopt : shell.parseTarget(name);
    if (!target && flags.has('v'))
      status = invalidName(shell, name);
    else if (!target || (!shell.stored(target->slot).exists() && !flags.has('v')))
      status |= unsetFunction(shell, name);
    else if (flags.has('n') ? shell.stored(target->slot).is(kNameref) : (target = shell.resolve(*target)).has_value())
      status |= !shell.unset(*target);
  }
  return status;
}

} // namespace

extern constexpr Builtin unsetBuiltin{"unset", runUnset, "unset [-f] [-v] [-n] [name ...]",
                                      "Remove variables, elements or functions.", true};

} // namespace vshvm
