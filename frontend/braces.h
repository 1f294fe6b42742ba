// Brace expansion. It works on a word's source, before anything else in the word has a meaning.
#pragma once

#include "text/strings.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace vshvm {

bool hasBraceExpansion(std::string_view source);
// Calls `emit` with the source of each resulting word.
void expandBraces(std::string_view source, llvm::function_ref<void(std::string_view)> emit);

} // namespace vshvm
