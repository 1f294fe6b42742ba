#include "host/json_writer.h"

#include "host/text.h"
#include "text/base64.h"
#include "text/json.h"
#include "text/utf8.h"

namespace vshvm {

JsonWriter &JsonWriter::validText(std::string_view text) {
  constexpr size_t kStep = 1024;
  char buffer[kStep * kJsonEscapeGrowth + 3]; // With a comma and the quotes, so that a short text is one append.
  char *end = buffer;
  if (needsComma_)
    *end++ = ',';
  *end++ = '"';
  for (; text.size() > kStep; text.remove_prefix(kStep)) {
    json_.append(buffer, escapeJson(end, text.substr(0, kStep)) - buffer);
    end = buffer;
  }
  if (!text.empty())
    end = escapeJson(end, text);
  *end++ = '"';
  json_.append(buffer, end - buffer);
  needsComma_ = true;
  return *this;
}

JsonWriter &JsonWriter::value(std::string_view text) {
  return isValidUtf8(text) ? validText(text) : validText(withValidUtf8(text));
}

JsonWriter &JsonWriter::value(RawJson raw) {
  separate();
  json_ += raw.json;
  return *this;
}

JsonWriter &JsonWriter::value(Base64 encoded) {
  separate();
  const size_t start = json_.size() + 1;
  json_.append(base64Size(encoded.bytes.size()) + 2, '"');
  encodeBase64(json_.data() + start, encoded.bytes);
  return *this;
}

JsonWriter &JsonWriter::value(ExactBytes exact) {
  if (exact.bytes.empty() || isValidUtf8(exact.bytes))
    return validText(exact.bytes);
  return beginObject().member("base64", Base64{exact.bytes}).endObject();
}

JsonWriter &JsonWriter::key(std::string_view name) {
  value(name);
  json_ += ':';
  needsComma_ = false;
  return *this;
}

} // namespace vshvm
