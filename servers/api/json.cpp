#include "servers/api/json.h"

#include "text/base64.h"
#include "text/strings.h"
#include "text/utf8.h"

#include <vshvm/tools.h>

#include <algorithm>
#include <charconv>

namespace vshvm::servers {
namespace {

using Kind = JsonNode::Kind;

[[noreturn]] void failOn(std::string_view name, std::string_view expected) {
  throw InvalidInput("'" + std::string(name) + "' must be " + std::string(expected));
}

} // namespace

std::string &JsonObject::startMember(std::string_view name) {
  return json_.append(json_.size() > 1 ? ",\"" : "\"").append(name).append("\":");
}

JsonObject &JsonObject::raw(std::string_view name, std::string_view json) { return startMember(name) += json, *this; }

JsonObject &JsonObject::text(std::string_view name, std::string_view bytes) {
  if (isValidUtf8(bytes))
    appendJsonString(startMember(name), bytes);
  else
    appendJsonString(startMember(name), keepHeadAndTail(bytes, 0));
  return *this;
}

JsonObject &JsonObject::bytes(std::string_view name, std::string_view bytes) {
  text(name, bytes);
  return isValidUtf8(bytes) ? *this : base64(std::string(name) + "_base64", bytes);
}

JsonObject &JsonObject::base64(std::string_view name, std::string_view bytes) {
  const size_t start = startMember(name).size() + 1;
  json_.append(base64Size(bytes.size()) + 2, '"');
  encodeBase64(json_.data() + start, bytes);
  return *this;
}

JsonBody::JsonBody(std::string_view body, std::initializer_list<std::string_view> known) {
  body.remove_prefix(body.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  try {
    root_ = &document_.parse(trim(body).empty() ? "{}" : body);
  } catch (const InvalidInput &error) {
    throw InvalidInput(std::string("the body is not JSON: ") + error.what());
  }
  if (root_->kind != Kind::Object)
    throw InvalidInput("the body must be a JSON object");
  for (const JsonNode &member : *root_) {
    if (std::count(known.begin(), known.end(), member.key))
      continue;
    std::string names;
    for (const std::string_view name : known)
      names.append(names.empty() ? "" : ", ").append(name);
    throw InvalidInput("unknown field '" + std::string(member.key) + "'; the fields are " + names);
  }
}

const JsonNode *JsonBody::find(std::string_view name, Kind kind) const {
  const JsonNode *node = root_->find(name);
  if (node && node->kind != kind)
    failOn(name, kind == Kind::String   ? "a string"
                 : kind == Kind::Number ? "a number"
                 : kind == Kind::Array  ? "a list"
                                        : "an object");
  return node;
}

std::optional<std::string_view> JsonBody::text(std::string_view name) const {
  const JsonNode *node = find(name, Kind::String);
  return node ? std::optional(node->text) : std::nullopt;
}

std::optional<std::string> JsonBody::bytes(std::string_view name) const {
  const std::string encodedName = std::string(name) + "_base64";
  const std::optional<std::string_view> plain = text(name), encoded = text(encodedName);
  if (plain && encoded)
    failOn(name, "absent if '" + encodedName + "' is given");
  if (encoded)
    return fromBase64(encodedName, *encoded);
  return plain ? std::optional(std::string(*plain)) : std::nullopt;
}

std::optional<double> JsonBody::number(std::string_view name) const {
  const JsonNode *node = find(name, Kind::Number);
  double value = 0;
  if (node && std::from_chars(node->source.begin(), node->source.end(), value).ec != std::errc())
    failOn(name, "a number of ordinary size");
  return node ? std::optional(value) : std::nullopt;
}

bool JsonBody::flag(std::string_view name) const {
  const JsonNode *node = root_->find(name);
  if (node && node->kind != Kind::True && node->kind != Kind::False)
    failOn(name, "true or false");
  return node && node->kind == Kind::True;
}

std::string fromBase64(std::string_view name, std::string_view text) {
  std::string bytes(text.size(), '\0');
  const char *end = decodeBase64(bytes.data(), text);
  if (!end)
    failOn(name, "base64");
  bytes.resize(end - bytes.data());
  return bytes;
}

std::optional<int64_t> numberParameter(const Request &request, std::string_view name) {
  const std::optional<std::string> text = request.parameter(name);
  if (text && !(isAllDigits(*text) && parseInteger(*text)))
    failOn(name, "a whole number");
  return text ? parseInteger(*text) : std::nullopt;
}

} // namespace vshvm::servers
