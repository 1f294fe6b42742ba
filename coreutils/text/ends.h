// What head and tail share.
#pragma once

#include "coreutils/common/inputs.h"

namespace vshvm {

struct EndOptions {
  enum class Headers : uint8_t { IfSeveral, Always, Never };

  uint64_t count = 10;
  bool countsBytes = false;
  bool isInverted = false; // head's -NUM and tail's +NUM: the count is of what to leave out.
  char terminator = '\n';
  Headers headers = Headers::IfSeveral;

  void setCount(Process &proc, std::string_view text, bool inBytes, char invertingSign);
  bool showsHeaders(size_t fileCount) const {
    return headers == Headers::Always || (headers == Headers::IfSeveral && fileCount > 1);
  }
};

inline std::string_view displayedName(std::string_view name) { return name == "-" ? "standard input" : name; }
void writeHeader(Writer &out, std::string_view name, bool &isFirst);

// Reads to the end. The last `count` lines or bytes go to `tail` and all before them to `front`; either may be null.
void splitOffTail(Reader &input, const EndOptions &options, Writer *front, Writer *tail);

} // namespace vshvm
