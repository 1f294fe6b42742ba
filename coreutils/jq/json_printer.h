#pragma once

#include "coreutils/jq/value.h"

#include <array>

namespace vshvm {
class Writer;
}

namespace vshvm::jq {

// The parameters of a terminal escape for each Kind up to Object, and then for keys.
using Palette = std::array<std::string_view, 8>;

struct JsonStyle {
  bool pretty = false;
  char indentation = ' ';
  size_t indentWidth = 2;
  bool sortKeys = false, asciiOnly = false;
  const Palette *palette = nullptr;
};

void printJson(Writer &out, const Value &value, const JsonStyle &style);
String toJson(const Value &value, const JsonStyle &style = {});
// As `tostring`.
Value toText(const Value &value);
// Short enough for a message.
String abbreviate(const Value &value);

} // namespace vshvm::jq
