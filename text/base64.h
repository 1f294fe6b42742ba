// Base64 with the standard alphabet.
#pragma once

#include "base/containers.h"

#include <optional>

namespace vshvm {

constexpr size_t base64Size(size_t bytes) { return (bytes + 2) / 3 * 4; }

// Writes base64Size() bytes, with padding, and returns their end.
char *encodeBase64(char *out, std::string_view bytes);

// The value of a digit, or -1.
int base64Value(char digit);

// Decodes groups of four digits up to the first that is short or holds anything else, padding included. Removes them
// from `text`, and returns the end of what it wrote. `out` needs room for as many bytes as `text` has.
char *decodeBase64Groups(char *out, std::string_view &text);

// All of the text, whose padding may be left off. Null if it is not base64.
char *decodeBase64(char *out, std::string_view text);

} // namespace vshvm
