// The forms in which the providers' APIs define a tool, call it and take its result.
#include "host/json_document.h"
#include "host/json_writer.h"
#include "host/text.h"
#include "tools/table.h"

#include <vshvm/tools.h>

namespace vshvm {
namespace {

// In the order of ToolProvider.
constexpr std::string_view kProviderNames[] = {"openai", "anthropic", "mcp", "openai-responses"};

enum class CallForm : uint8_t { Anthropic, Chat, Function, Custom, Shell, Patch };

class ProviderCall {
public:
  explicit ProviderCall(std::string_view json) {
    try {
      root_ = &document_.parse(json);
    } catch (const InvalidInput &invalid) {
      throw SandboxError(joinAll("not a tool call: ", invalid.what()));
    }
  }

  CallForm form() const {
    const std::string_view type = textOf(*root_, "type");
    if (type == "shell_call")
      return CallForm::Shell;
    if (type == "apply_patch_call")
      return CallForm::Patch;
    if (textOf(body(), "name").empty())
      throw SandboxError(type.empty() ? "not a tool call: it has no name"
                                      : joinAll("not a call of a tool that the sandbox has: its type is ", type));
    if (root_->find("call_id"))
      return root_->find("input") ? CallForm::Custom : CallForm::Function;
    return root_->find("input") ? CallForm::Anthropic : CallForm::Chat;
  }

  ToolUse use() const {
    const CallForm kind = form();
    if (kind == CallForm::Shell)
      return {"shell", sourceOf(root_->find("action"))};
    if (kind == CallForm::Patch)
      return {"apply_patch", sourceOf(root_->find("operation"))};
    const std::string name(textOf(body(), "name"));
    const JsonNode *input = body().find("input"), *arguments = input ? input : body().find("arguments");
    if (!arguments || arguments->kind != JsonNode::Kind::String)
      return {name, sourceOf(arguments)};
    // A custom tool takes free text, which stands for the first parameter.
    const ToolEntry *tool = input && kind != CallForm::Anthropic ? findTool(name) : nullptr;
    return {name, tool ? jsonObject(tool->parameters.front().name, input->text) : std::string(arguments->text)};
  }

  RawJson id() const {
    const JsonNode *found = root_->find("call_id") ? root_->find("call_id") : root_->find("id");
    return {found ? found->source : "null"};
  }

  // The API wants it back with the output of a shell call.
  const JsonNode *maxOutputLength() const {
    const JsonNode *action = root_->find("action");
    return action ? action->find("max_output_length") : nullptr;
  }

private:
  static std::string_view textOf(const JsonNode &object, std::string_view name) {
    const JsonNode *found = object.find(name);
    return found ? found->text : "";
  }
  static std::string sourceOf(const JsonNode *node) { return std::string(node ? node->source : "{}"); }

  // Chat Completions nests the name and the arguments.
  const JsonNode &body() const {
    const JsonNode *nested = root_->find("function") ? root_->find("function") : root_->find("custom");
    return nested ? *nested : *root_;
  }

  JsonDocument document_;
  const JsonNode *root_ = nullptr;
};

void writeShellOutput(JsonWriter &json, const ToolResult &result) {
  JsonDocument document;
  if (const JsonNode *output = document.parse(result.json).find("output")) {
    json.member("output", RawJson{output->source});
    return;
  }
  json.key("output").beginList().beginObject().member("stdout", "").member("stderr", result.text);
  json.member("outcome", RawJson{R"({"type":"exit","exit_code":2})"}).endObject().endList();
}

} // namespace

ToolProvider parseToolProvider(std::string_view name) {
  for (size_t index = 0; index < std::size(kProviderNames); ++index)
    if (name == kProviderNames[index])
      return static_cast<ToolProvider>(index);
  throw SandboxError(
      joinAll("unknown provider '", name, "'; the providers are openai, openai-responses, anthropic and mcp"));
}

std::string formatTool(const ToolDefinition &tool, ToolProvider provider) {
  JsonWriter json;
  json.beginObject();
  if (provider == ToolProvider::OpenAi || provider == ToolProvider::OpenAiResponses)
    json.member("type", "function");
  if (provider == ToolProvider::OpenAi)
    json.key("function").beginObject();
  json.member("name", tool.name).member("description", tool.description);
  const RawJson schema{tool.inputSchema};
  switch (provider) {
  case ToolProvider::OpenAi: json.member("parameters", schema).endObject(); break;
  case ToolProvider::OpenAiResponses: json.member("parameters", schema).member("strict", false); break;
  case ToolProvider::Anthropic: json.member("input_schema", schema); break;
  case ToolProvider::Mcp: json.member("inputSchema", schema); break;
  }
  return json.endObject().take();
}

std::vector<std::string> builtInTools(ToolProvider provider) {
  if (provider == ToolProvider::Anthropic)
    return {R"({"type":"bash_20250124","name":"bash"})",
            R"({"type":"text_editor_20250728","name":"str_replace_based_edit_tool"})"};
  if (provider == ToolProvider::OpenAiResponses)
    return {R"({"type":"shell"})", R"({"type":"apply_patch"})"};
  throw SandboxError("only anthropic and openai-responses have built-in tools");
}

ToolUse readToolUse(std::string_view call) { return ProviderCall(call).use(); }

std::string formatToolReply(std::string_view callJson, const ToolResult &result) {
  const ProviderCall call(callJson);
  JsonWriter json;
  json.beginObject();
  const auto beginItem = [&](std::string_view type) -> JsonWriter & {
    return json.member("type", type).member("call_id", call.id());
  };
  switch (call.form()) {
  case CallForm::Anthropic:
    json.member("type", "tool_result").member("tool_use_id", call.id());
    json.member("content", result.text).member("is_error", result.isError);
    break;
  case CallForm::Chat:
    json.member("role", "tool").member("tool_call_id", call.id()).member("content", result.text);
    break;
  case CallForm::Function: beginItem("function_call_output").member("output", result.text); break;
  case CallForm::Custom: beginItem("custom_tool_call_output").member("output", result.text); break;
  case CallForm::Patch:
    beginItem("apply_patch_call_output").member("status", result.isError ? "failed" : "completed");
    json.member("output", result.text);
    break;
  case CallForm::Shell:
    writeShellOutput(beginItem("shell_call_output"), result);
    if (const JsonNode *most = call.maxOutputLength())
      json.member("max_output_length", RawJson{most->source});
    break;
  }
  return json.endObject().take();
}

} // namespace vshvm
