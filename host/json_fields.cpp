#include "host/json_fields.h"

#include "text/base64.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace vshvm {
namespace {

using Kind = JsonNode::Kind;

constexpr JsonNode kEmpty;

} // namespace

std::string startOfSource(const JsonNode &node) {
  constexpr size_t kLongestShown = 40;
  const std::string_view shown = node.source.substr(0, characterOffset(node.source, kLongestShown));
  return std::string(shown) + (shown.size() < node.source.size() ? "..." : "");
}

void reject(const JsonNode &node, std::string_view expected) {
  const std::string subject = node.key.empty() ? "an element" : '"' + std::string(node.key) + '"';
  throw InvalidInput(subject + " must be " + std::string(expected) + ", not " + startOfSource(node));
}

const JsonNode &require(const JsonNode &node, Kind kind, std::string_view expected) {
  if (node.kind != kind)
    reject(node, expected);
  return node;
}

const JsonNode &objectField(const JsonNode &object, std::string_view name) {
  const JsonNode *field = object.find(name);
  return field ? require(*field, Kind::Object, "an object") : kEmpty;
}

std::string_view scalarText(const JsonNode &node) {
  return node.kind == Kind::Number ? node.source : require(node, Kind::String, "a string or a number").text;
}

const JsonNode &listField(const JsonNode &object, std::string_view name) {
  const JsonNode *field = object.find(name);
  return field ? require(*field, Kind::Array, "a list") : kEmpty;
}

JsonBytes::JsonBytes(const JsonNode &node) {
  if (node.kind == Kind::String) {
    text_ = node.text;
  } else if (const JsonNode *encoded = node.find("base64")) {
    std::string digits(require(*encoded, Kind::String, "a string").text);
    std::erase_if(digits, isSpace);
    decoded_.resize(digits.size());
    const char *end = decodeBase64(decoded_.data(), digits);
    if (!end)
      reject(*encoded, "valid base64");
    decoded_.resize(end - decoded_.data());
  } else if (const JsonNode *text = node.find("text")) {
    text_ = require(*text, Kind::String, "a string").text;
  } else {
    reject(node, R"(a string or {"base64": "..."})");
  }
}

} // namespace vshvm
