// Telling what a file holds from its bytes, in the words of file(1).
#pragma once

#include "text/strings.h"

namespace vshvm {

struct ContentKind {
  String description;
  std::string_view mimeType;
  std::string_view encoding = "binary";
};

// `isWhole` is whether these bytes are the whole file and not just its start.
ContentKind identifyBytes(std::string_view bytes, bool isWhole);

} // namespace vshvm
