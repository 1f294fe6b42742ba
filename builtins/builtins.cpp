#include "builtins/builtins.h"

#include <iterator>

namespace vshvm {

#define BUILTIN(name) extern const Builtin name##Builtin;
#include "builtins/builtins.def"
#undef BUILTIN

std::span<const Builtin *const> allBuiltins() {
  static constexpr const Builtin *kBuiltins[] = {
#define BUILTIN(name) &name##Builtin,
#include "builtins/builtins.def"
#undef BUILTIN
  };
  static_assert(std::size(kBuiltins) <= 64, "a shell keeps the disabled ones as bits of a word");
  return kBuiltins;
}

} // namespace vshvm
