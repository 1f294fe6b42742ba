#include "host/json_document.h"
#include "text/strings.h"
#include "tools/table.h"

#include <vshvm/tools.h>

#include <algorithm>
#include <utility>

namespace vshvm {
namespace {

std::string objectWith(std::string_view name, std::string_view text) {
  std::string json = "{";
  appendJsonString(json, name);
  appendJsonString(json += ':', text);
  return json + '}';
}

ToolResult mistake(std::string_view message, size_t maxLength) {
  const std::string text = keepHeadAndTail(message, maxLength ? std::max<size_t>(maxLength, 1000) : 0);
  return {text, objectWith("error", text), true};
}

std::string namesOf(const auto &entries) {
  std::string names;
  for (const auto &entry : entries)
    names.append(names.empty() ? "" : ", ").append(entry.name);
  return names;
}

// In the order of the tool's parameters. Throws InvalidInput.
std::vector<std::string> readArguments(const ToolEntry &tool, std::string_view json) {
  JsonDocument document;
  const JsonNode &given = document.parse(json);
  if (given.kind != JsonNode::Kind::Object)
    throw InvalidInput("the arguments must be a JSON object with: " + namesOf(tool.parameters));
  std::vector<std::string> values;
  for (const ToolEntry::Parameter &parameter : tool.parameters) {
    const JsonNode *value = given.find(parameter.name);
    if (!value || value->kind != JsonNode::Kind::String)
      throw InvalidInput("the argument '" + std::string(parameter.name) +
                         (value ? "' must be a string" : "' is missing"));
    values.emplace_back(value->text);
  }
  for (const JsonNode &member : given)
    if (std::none_of(tool.parameters.begin(), tool.parameters.end(),
                     [&](const ToolEntry::Parameter &parameter) { return parameter.name == member.key; }))
      throw InvalidInput("unknown argument '" + std::string(member.key) + "'; the arguments are " +
                         namesOf(tool.parameters));
  return values;
}

ToolResult fromScript(const ExecResult &result, size_t maxLength) {
  const std::string status = std::to_string(result.status), cwd = keepHeadAndTail(result.cwd, 4096);
  std::string text = keepHeadAndTail(result.combined, maxLength), json = R"({"stdout":)";
  if (!text.empty() && text.back() != '\n')
    text += '\n';
  text += "[exit status " + status + ", in " + cwd + ']';
  appendJsonString(json, keepHeadAndTail(result.out, maxLength));
  appendJsonString(json += R"(,"stderr":)", keepHeadAndTail(result.err, maxLength));
  appendJsonString(json += R"(,"exitCode":)" + status + R"(,"cwd":)", cwd);
  if (!result.limit.empty())
    appendJsonString(json += R"(,"limit":)", result.limit);
  return {std::move(text), json + '}', result.status != 0, result.missing, result.usage};
}

ToolResult readFile(const FileTree &files, const std::string &path, size_t maxLength) {
  const std::string bytes = files.read(path);
  if (contains(bytes, '\0'))
    throw SandboxError("'" + path + "' is a binary file of " + std::to_string(bytes.size()) +
                       " bytes; look at it with bash, by od or base64");
  const std::string text = keepHeadAndTail(bytes, maxLength);
  return {text, objectWith("content", text)};
}

ToolResult writeFile(const FileTree &files, const std::string &path, const std::string &content) {
  files.write(path, content);
  return {keepHeadAndTail("Wrote " + std::to_string(content.size()) + " bytes to " + path, 0), R"({"success":true})"};
}

ToolResult listDirectory(const FileTree &files, const std::string &path, size_t maxLength) {
  const std::vector<FileEntry> entries = files.list(path);
  std::string text, json = R"({"entries":[)";
  size_t shown = 0;
  for (; shown < entries.size() && (maxLength == 0 || text.size() + entries[shown].name.size() < maxLength); ++shown) {
    const std::string name = keepHeadAndTail(entries[shown].name, 0);
    text.append(name).append(entries[shown].kind == FileKind::Directory ? "/\n" : "\n");
    appendJsonString(json += shown ? "," : "", name);
  }
  if (shown == entries.size())
    return {text, json + "]}"};
  const std::string omitted = std::to_string(entries.size() - shown);
  return {text + "[truncated: " + omitted + " more entries]\n", json + R"(],"omitted":)" + omitted + '}'};
}

} // namespace

ToolCall::ToolCall(Session &session, std::string_view name, std::string_view arguments, const ToolOptions &options)
    : maxOutputLength_(options.maxOutputLength) {
  const ToolEntry *tool = findTool(name);
  std::vector<std::string> values;
  try {
    if (!tool)
      throw InvalidInput("unknown tool '" + std::string(name) + "'; the tools are " + namesOf(toolTable()));
    values = readArguments(*tool, arguments);
  } catch (const InvalidInput &invalid) {
    result_ = mistake(invalid.what(), maxOutputLength_);
    return;
  }
  if (tool->kind == ToolEntry::Kind::Bash) {
    call_ = session.start(values[0], {.limits = options.limits, .wantsCombined = true});
    return;
  }
  timeLimit_ = options.limits.value_or(session.limits()).time;
  fileAction_ = [kind = tool->kind, files = session.guestFiles(), values = std::move(values), most = maxOutputLength_] {
    return kind == ToolEntry::Kind::Read    ? readFile(files, values[0], most)
           : kind == ToolEntry::Kind::Write ? writeFile(files, values[0], values[1])
                                            : listDirectory(files, values[0], most);
  };
}

// False if it is to be tried again.
bool ToolCall::tryFileAction(bool mayRetry) {
  try {
    if (fileAction_)
      result_ = fileAction_();
  } catch (const SandboxError &error) {
    if (const auto *failure = dynamic_cast<const FileError *>(&error); mayRetry && failure && failure->code() == EAGAIN)
      return false;
    result_ = mistake(error.what(), maxOutputLength_);
  }
  fileAction_ = nullptr;
  return true;
}

bool ToolCall::runFor(std::chrono::nanoseconds duration) {
  return call_ ? call_->runFor(duration) : tryFileAction(false);
}

std::optional<std::chrono::nanoseconds> ToolCall::step(std::chrono::nanoseconds duration) {
  if (call_)
    return call_->step(duration);
  const std::chrono::nanoseconds left = timeLimit_ - (std::chrono::steady_clock::now() - started_);
  return tryFileAction(left.count() > 0) ? std::nullopt : std::optional(left);
}

ToolResult ToolCall::finish() {
  if (call_)
    return fromScript(call_->finish(), maxOutputLength_);
  runFor({});
  return std::move(result_);
}

void ToolCall::cancel() noexcept {
  if (call_)
    call_->cancel();
}

} // namespace vshvm
