// The JSON of requests and answers. A wrong request throws InvalidInput.
#pragma once

#include "host/json_document.h"
#include "servers/http.h"

namespace vshvm::servers {

class JsonObject {
public:
  // Bytes that are not UTF-8 become U+FFFD.
  JsonObject &text(std::string_view name, std::string_view bytes);
  // The same, and then they are also given exactly, as NAME_base64.
  JsonObject &bytes(std::string_view name, std::string_view bytes);
  JsonObject &base64(std::string_view name, std::string_view bytes);
  JsonObject &number(std::string_view name, int64_t value) { return raw(name, std::to_string(value)); }
  JsonObject &raw(std::string_view name, std::string_view json);
  std::string finish() { return std::move(json_ += '}'); }

private:
  std::string &startMember(std::string_view name);

  std::string json_ = "{";
};

template <class Items, class Write> std::string jsonList(const Items &items, Write write) {
  std::string json = "[";
  for (const auto &item : items)
    json.append(json.size() > 1 ? "," : "").append(write(item));
  return json + ']';
}

// A request's body, which is an object with no members but these. An empty body has none.
class JsonBody {
public:
  JsonBody(std::string_view body, std::initializer_list<std::string_view> known);

  // Null if it is absent.
  const JsonNode *find(std::string_view name, JsonNode::Kind kind) const;
  std::optional<std::string_view> text(std::string_view name) const;
  // From NAME or NAME_base64.
  std::optional<std::string> bytes(std::string_view name) const;
  std::optional<double> number(std::string_view name) const;
  bool flag(std::string_view name) const;

private:
  JsonDocument document_;
  const JsonNode *root_;
};

std::string fromBase64(std::string_view name, std::string_view text);
// A whole number that is not negative.
std::optional<int64_t> numberParameter(const Request &request, std::string_view name);

} // namespace vshvm::servers
