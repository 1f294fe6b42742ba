// The values of headers that both curl and wget read.
#pragma once

#include "text/time/time.h"

namespace vshvm::http {

struct Parameter {
  std::string_view name, value;
};

// NAME=VALUE, without the blanks around either. The value is empty if there is no =.
Parameter splitParameter(std::string_view text);

std::optional<Instant> parseDate(std::string_view text);
String formatDate(Instant time);

// Where a Content-Range starts.
std::optional<uint64_t> firstByteOf(std::string_view range);

// What a Content-Disposition suggests, never with a directory. Empty if it has no name that a file may safely have.
// Only wget reads `filename*`.
String fileNameIn(std::string_view disposition, bool readsEncodedName);

} // namespace vshvm::http
