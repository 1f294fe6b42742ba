// Typed fields of a JSON document. A wrong one throws InvalidInput, which names it and says what it must be.
#pragma once

#include "host/json_document.h"

namespace vshvm {

// For a message.
std::string startOfSource(const JsonNode &node);
[[noreturn]] void reject(const JsonNode &node, std::string_view expected);
const JsonNode &require(const JsonNode &node, JsonNode::Kind kind, std::string_view expected);
// An absent field has no members.
const JsonNode &objectField(const JsonNode &object, std::string_view name);
const JsonNode &listField(const JsonNode &object, std::string_view name);
// Of a string or a number.
std::string_view scalarText(const JsonNode &node);

// Bytes in any of their three forms: a string, {"base64": "..."} or {"text": "..."}.
class JsonBytes {
public:
  explicit JsonBytes(const JsonNode &node);
  std::string_view view() const { return decoded_.empty() ? text_ : decoded_; }

private:
  std::string_view text_;
  std::string decoded_;
};

} // namespace vshvm
