// What `set -x` prints.
#pragma once

#include "vm/shell/state.h"

namespace vshvm {

void trace(Shell &shell, std::string_view text);
void traceWords(Shell &shell, std::span<const Value> words);
// Unlike those two, it checks the option itself.
void traceAssignment(Shell &shell, std::string_view target, bool appends, const Value &value);

} // namespace vshvm
