// What mkdir, install and cp --parents share.
#pragma once

#include "vm/kernel/process.h"

namespace vshvm {

struct DirectoryRequest {
  std::optional<unsigned> mode = {}; // For the last directory. By default the umask decides.
  bool makesParents = false;
  std::string_view announcement = {}; // If set, goes between the command's name and each directory made.
  bool quotesAsName = false;          // In a failure: 'a', not ‘a’.
  bool blamesMode = false;       // If the last cannot be made, reports that its mode cannot be set, as install does.
  bool keepsInheritedBit = true; // Whether `mode` leaves it the set-group-id bit that it gets from its parent.
};

// Reports a failure, and then returns false.
bool makeDirectory(Process &proc, std::string_view path, const DirectoryRequest &request);

} // namespace vshvm
