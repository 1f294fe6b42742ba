// The JSON of requests and answers. A wrong request throws InvalidInput.
#pragma once

#include "embed/options/reader.h"
#include "host/json_document.h"
#include "host/json_writer.h"
#include "servers/http.h"

namespace vshvm::servers {

// As text, and if that loses any of them, also exactly, as NAME_base64.
void writeBytes(JsonWriter &json, const std::string &name, std::string_view bytes);
// The members, without the braces.
void writeJob(JsonWriter &json, const JobInfo &job);

// A request's body, which is an object. An empty body has no members. What is read from it may point into it.
class JsonBody : public OptionReader {
public:
  explicit JsonBody(std::string_view body);

  // It may have no other fields than these, and the options of a call if there is one.
  void readFields(OwnOptions fields, ExecOptions *call = nullptr);

private:
  JsonDocument document_;
  const JsonNode *root_;
};

std::string fromBase64(std::string_view name, std::string_view text);
// A whole number that is not negative.
std::optional<int64_t> numberParameter(const Request &request, std::string_view name);

} // namespace vshvm::servers
