#pragma once

#include "vm/kernel/process.h"

namespace vshvm {

struct CopyRequest {
  unsigned mode = 0666; // For a new file.
  bool forces = false;  // Removes a destination that cannot be opened.
  bool copiesBytes = true;
  bool mustBeNew = false;
  std::optional<Stat> *opened = nullptr; // Gets the copy's attributes as they are before it is written.
};

// Copies what one file holds into another, sharing the bytes and keeping holes. Reports a failure and returns 1.
int copyContents(Process &proc, std::string_view from, std::string_view to, const CopyRequest &request);
// The same for a link, a FIFO or a device.
int copySpecial(Process &proc, std::string_view from, const Stat &source, std::string_view to);

} // namespace vshvm
