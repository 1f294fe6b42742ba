// Cuts text into the passages that are ranked, and those into the words that are counted.
#pragma once

#include "base/containers.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace vshvm {

// A passage is a paragraph or an item of a list, with any heading above it. A long one is cut at the end of a line,
// of a sentence or of a word.
void forEachPassage(std::string_view text, llvm::function_ref<void(std::string_view passage, size_t line)> visit);
// On one line, with each run of white space as one space.
String flattened(std::string_view passage);
// A number for each word that is not among the commonest, whatever its case or English ending.
void appendTerms(Vector<uint32_t> &terms, std::string_view text);
// It is stored, so it is the same in every release.
uint64_t stableHash(std::string_view text);

} // namespace vshvm
