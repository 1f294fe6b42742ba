// Paths as text. Nothing here looks at a file.
#pragma once

#include "text/strings.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace vshvm {

// Whether one normalised path is the other or lies under it.
constexpr bool isWithin(std::string_view directory, std::string_view path) {
  return path.starts_with(directory) &&
         (directory == "/" || path.size() == directory.size() || path[directory.size()] == '/');
}

// An absolute path without `.`, `..` or spare slashes. `mayLeave` is asked about each directory that a `..` leaves,
// the root being "". The result is empty if it says no.
String normalisePath(std::string_view path, llvm::function_ref<bool(std::string_view directory)> mayLeave);

} // namespace vshvm
