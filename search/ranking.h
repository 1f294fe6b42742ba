// Orders passages by meaning and by their words.
#pragma once

#include "search/search_files.h"

namespace vshvm {

struct Hit {
  float score;
  uint32_t file, passage;
};

// The best first. Without `meaning`, only passages that have one of the terms count.
Vector<Hit> rankPassages(Process &proc, std::span<const SearchedFile> files, const Direction *meaning,
                         Vector<uint32_t> terms, size_t most, bool isOneForEachFile);

} // namespace vshvm
