// Writes compact JSON, and places the commas. It is for the host's output, and is not metered.
#pragma once

#include "text/strings.h"

#include <cstring>
#include <string>

namespace vshvm {

// Values that are not written as their type alone would have them.
struct RawJson {
  std::string_view json;
};
struct Base64 {
  std::string_view bytes;
};
// The batch format's bytes: a string if they are UTF-8, and otherwise {"base64": "..."}.
struct ExactBytes {
  std::string_view bytes;
};

class JsonWriter {
public:
  JsonWriter() = default;
  // Takes over a buffer, for its capacity.
  explicit JsonWriter(std::string buffer) : json_(std::move(buffer)) { json_.clear(); }

  // Bytes that are not UTF-8 become U+FFFD.
  JsonWriter &value(std::string_view text);
  JsonWriter &value(RawJson raw);
  JsonWriter &value(Base64 encoded);
  JsonWriter &value(ExactBytes exact);
  JsonWriter &value(std::nullptr_t) { return value(RawJson{"null"}); }
  JsonWriter &value(const char *text) { return value(std::string_view(text)); }
  template <std::integral Number> JsonWriter &value(Number number) {
    if constexpr (std::is_same_v<Number, bool>)
      return value(RawJson{number ? "true" : "false"});
    else
      return value(RawJson{Piece(number).view()});
  }
  template <class Value> JsonWriter &value(const std::optional<Value> &given) {
    return given ? value(*given) : value(nullptr);
  }
  // From a list of values.
  JsonWriter &list(const auto &values) {
    beginList();
    for (const auto &each : values)
      value(each);
    return endList();
  }

  // The name of the value that follows.
  JsonWriter &key(std::string_view name);
  // The same for a literal that needs no escapes. It is written in one piece, since a batch writes millions.
  template <size_t kSize> JsonWriter &key(const char (&name)[kSize]) {
    char text[kSize + 3] = {',', '"'};
    std::memcpy(text + 2, name, kSize - 1);
    text[kSize + 1] = '"';
    text[kSize + 2] = ':';
    const size_t start = needsComma_ ? 0 : 1;
    json_.append(text + start, sizeof text - start);
    needsComma_ = false;
    return *this;
  }
  JsonWriter &member(const auto &name, const auto &given) { return key(name).value(given); }

  JsonWriter &beginObject() { return open('{'); }
  JsonWriter &endObject() { return close('}'); }
  JsonWriter &beginList() { return open('['); }
  JsonWriter &endList() { return close(']'); }
  // Puts the next value on a line of its own.
  JsonWriter &startLine() { return open('\n'); }

  std::string_view text() const { return json_; }
  std::string take() { return std::move(json_); }

private:
  void separate() {
    if (needsComma_)
      json_ += ',';
    needsComma_ = true;
  }
  JsonWriter &open(char opener) {
    separate();
    json_ += opener;
    needsComma_ = false;
    return *this;
  }
  JsonWriter &close(char closer) {
    json_ += closer;
    needsComma_ = true;
    return *this;
  }
  JsonWriter &validText(std::string_view text);

  std::string json_;
  bool needsComma_ = false;
};

// An object of one member.
std::string jsonObject(const auto &name, const auto &value) {
  return JsonWriter().beginObject().member(name, value).endObject().take();
}

} // namespace vshvm
