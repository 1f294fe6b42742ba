#include "host/json_writer.h"
#include "tools/table.h"

#include <vshvm/tools.h>

namespace vshvm {
namespace {

using Kind = ToolEntry::Kind;
using Parameter = ToolEntry::Parameter;

constexpr Parameter kPath{"path", "An absolute path, or one relative to the shell's working directory."};
constexpr Parameter kBashParameters[] = {{"command", "The bash script to run. It may have many lines."}};
constexpr Parameter kWriteParameters[] = {kPath, {"content", "The whole text that the file is to hold."}};

constexpr ToolEntry kTools[] = {
    {Kind::Bash, "bash", "bash",
     "Run a bash 5.2 script in a sandbox with the usual GNU tools, among them grep, sed, awk, find and jq. Files, the "
     "working directory, variables and functions last from one call to the next. Standard input is empty.",
     kBashParameters},
    {Kind::Read, "read_file", "readFile", "Read a text file in the sandbox.", {&kPath, 1}},
    {Kind::Write, "write_file", "writeFile",
     "Create or replace a text file in the sandbox, and create the directories above it if they are missing.",
     kWriteParameters},
    {Kind::List, "list_directory", "listDirectory", "List the names in a directory of the sandbox.", {&kPath, 1}},
};

std::string schemaOf(const ToolEntry &tool) {
  JsonWriter json;
  json.beginObject().member("type", "object").key("properties").beginObject();
  for (const Parameter &parameter : tool.parameters) {
    json.key(parameter.name).beginObject();
    json.member("type", "string").member("description", parameter.description).endObject();
  }
  json.endObject().key("required").beginList();
  for (const Parameter &parameter : tool.parameters)
    json.value(parameter.name);
  return json.endList().member("additionalProperties", false).endObject().take();
}

} // namespace

std::span<const ToolEntry> toolTable() { return kTools; }

const ToolEntry *findTool(std::string_view name) {
  for (const ToolEntry &tool : kTools)
    if (tool.name == name || tool.otherName == name)
      return &tool;
  return nullptr;
}

bool isToolName(std::string_view name) { return findTool(name); }

std::vector<ToolDefinition> toolDefinitions() {
  std::vector<ToolDefinition> all;
  for (const ToolEntry &tool : kTools)
    all.push_back({std::string(tool.name), std::string(tool.description), schemaOf(tool)});
  return all;
}

ToolProvider parseToolProvider(std::string_view name) {
  if (name != "openai" && name != "anthropic" && name != "mcp")
    throw SandboxError("unknown provider '" + std::string(name) + "'; the providers are openai, anthropic and mcp");
  return name == "openai" ? ToolProvider::OpenAi : name == "mcp" ? ToolProvider::Mcp : ToolProvider::Anthropic;
}

std::string formatTool(const ToolDefinition &tool, ToolProvider provider) {
  JsonWriter json;
  json.beginObject();
  if (provider == ToolProvider::OpenAi)
    json.member("type", "function").key("function").beginObject();
  json.member("name", tool.name).member("description", tool.description);
  const RawJson schema{tool.inputSchema};
  switch (provider) {
  case ToolProvider::OpenAi: json.member("parameters", schema).endObject(); break;
  case ToolProvider::Anthropic: json.member("input_schema", schema); break;
  case ToolProvider::Mcp: json.member("inputSchema", schema); break;
  }
  return json.endObject().take();
}

} // namespace vshvm
