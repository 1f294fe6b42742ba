#include "servers/api/json.h"

#include "embed/options/given_json.h"
#include "host/text.h"
#include "text/base64.h"
#include "text/utf8.h"

namespace vshvm::servers {
namespace {

[[noreturn]] void failOn(std::string_view name, std::string_view expected) {
  throw InvalidInput("'" + std::string(name) + "' must be " + std::string(expected));
}

} // namespace

void writeBytes(JsonWriter &json, const std::string &name, std::string_view bytes) {
  json.member(name, bytes);
  if (!isValidUtf8(bytes))
    json.member(name + "_base64", Base64{bytes});
}

void writeJob(JsonWriter &json, const JobInfo &job) {
  constexpr std::string_view kStates[] = {"running", "stopped", "ended"};
  json.member("id", job.pid).member("command", job.command).member("state", kStates[static_cast<int>(job.state)]);
  json.member("exit_code", job.state == JobInfo::State::Ended ? std::optional(job.status) : std::nullopt);
}

JsonBody::JsonBody(std::string_view body) : OptionReader(options::kHttp, "the body") {
  body = withoutByteOrderMark(body);
  try {
    root_ = &document_.parse(trim(body).empty() ? "{}" : body);
  } catch (const InvalidInput &error) {
    throw InvalidInput(std::string("the body is not JSON: ") + error.what());
  }
}

void JsonBody::readFields(OwnOptions fields, ExecOptions *call) {
  try {
    if (call)
      readOptions(*call, GivenJson(*root_), fields);
    else
      readOwnOptions(GivenJson(*root_), fields);
  } catch (const SandboxError &error) {
    throw InvalidInput(error.what());
  }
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
