// For ls --dired, which ends by telling an editor where each name is in the output.
#pragma once

#include "vm/kernel/streams.h"

namespace vshvm {

class DiredIndex {
public:
  static constexpr std::string_view kIndent = "  ";

  void skip(size_t bytes) { position_ += bytes; }
  void addName(size_t bytes) { add(names_, bytes); }
  void addDirectory(size_t bytes) { add(directories_, bytes); }

  void write(Writer &out, std::string_view quotingStyle) const {
    if (!names_.empty())
      out.print("//DIRED//", names_, '\n');
    if (!directories_.empty())
      out.print("//SUBDIRED//", directories_, '\n');
    out.print("//DIRED-OPTIONS// --quoting-style=", quotingStyle, '\n');
  }

private:
  void add(String &list, size_t bytes) {
    append(list, ' ', position_, ' ', position_ + bytes);
    skip(bytes);
  }

  uint64_t position_ = 0;
  String names_, directories_;
};

} // namespace vshvm
