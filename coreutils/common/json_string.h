#pragma once

#include "text/json.h"
#include "text/utf8.h"

namespace vshvm {

// With its quotes. Bytes that are not UTF-8 pass as they are.
inline void appendJsonString(String &out, std::string_view text) {
  const size_t start = out.size() + 1;
  out.resize(start + kJsonEscapeGrowth * text.size(), '"');
  char *cursor = out.data() + start;
  while (!text.empty()) {
    const size_t valid = validUtf8PrefixLength(text);
    cursor = escapeJson(cursor, text.substr(0, valid));
    text.remove_prefix(valid);
    const size_t invalid = text.copy(cursor, 1);
    cursor += invalid;
    text.remove_prefix(invalid);
  }
  out.resize(cursor - out.data());
  out += '"';
}

} // namespace vshvm
