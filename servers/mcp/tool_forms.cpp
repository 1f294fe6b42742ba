#include "servers/mcp/tool_forms.h"

#include "host/json_document.h"
#include "host/text.h"

#include <algorithm>

namespace vshvm::servers::mcp {
namespace {

constexpr RawJson kHandleSchema{
    R"({"type":"string","description":"Which sandbox to use, as an earlier result gave it. Pass it in every call but )"
    R"(the first: without it, the call runs in a new sandbox. One that is left unused for long expires."})"};

// Leaves the object open.
JsonWriter copyMembers(const JsonNode &object, std::string_view leftOut) {
  JsonWriter json;
  json.beginObject();
  for (const JsonNode &member : object)
    if (member.key != leftOut)
      json.member(member.key, RawJson{member.source});
  return json;
}

std::string withHandleProperty(std::string_view schema) {
  JsonDocument document;
  const JsonNode &root = document.parse(schema);
  JsonWriter properties = copyMembers(*root.find("properties"), kHandleName);
  properties.member(kHandleName, kHandleSchema).endObject();
  return copyMembers(root, "properties").member("properties", RawJson{properties.text()}).endObject().take();
}

bool reachesNetwork(const Session &session) {
  return std::ranges::any_of(session.policies(), [](const Policy &policy) { return policy.network.has_value(); });
}

} // namespace

void writeToolList(JsonWriter &json, const Session &session, std::span<const Mount> mounts, bool takesHandles) {
  json.key("tools").beginList();
  for (ToolDefinition &tool : toolDefinitions()) {
    const bool runsScripts = toolRunsScripts(tool.name);
    if (takesHandles)
      for (std::string *schema : {&tool.inputSchema, &tool.outputSchema})
        *schema = withHandleProperty(*schema);
    json.beginObject().member("name", tool.name);
    json.member("description", runsScripts ? describeSandbox(session, mounts) : tool.description);
    json.member("inputSchema", RawJson{tool.inputSchema}).member("outputSchema", RawJson{tool.outputSchema});
    json.key("annotations").beginObject().member("readOnlyHint", tool.isReadOnly);
    json.member("destructiveHint", !tool.isReadOnly).member("idempotentHint", !runsScripts);
    json.member("openWorldHint", runsScripts && reachesNetwork(session)).endObject().endObject();
  }
  json.endList();
}

void writeCallResult(JsonWriter &json, const ToolResult &result) {
  json.key("content").beginList().beginObject().member("type", "text").member("text", result.text);
  json.endObject().endList().member("structuredContent", RawJson{result.json}).member("isError", result.isError);
}

void addHandle(ToolResult &result, std::string_view handle, bool isNew) {
  JsonDocument document;
  result.json = copyMembers(document.parse(result.json), kHandleName).member(kHandleName, handle).endObject().take();
  if (isNew)
    appendAll(result.text, "\n[This ran in a new sandbox. To go on in it, pass \"", kHandleName, "\": \"", handle,
              "\"]");
}

std::string withoutHandle(std::string_view arguments) {
  JsonDocument document;
  return copyMembers(document.parse(arguments), kHandleName).endObject().take();
}

} // namespace vshvm::servers::mcp
