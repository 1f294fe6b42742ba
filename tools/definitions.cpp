#include "host/json_document.h"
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
  std::string properties, required;
  for (const Parameter &parameter : tool.parameters) {
    const char *comma = required.empty() ? "" : ",";
    appendJsonString(required += comma, parameter.name);
    appendJsonString(properties += comma, parameter.name);
    appendJsonString(properties += R"(:{"type":"string","description":)", parameter.description);
    properties += '}';
  }
  return R"({"type":"object","properties":{)" + properties + R"(},"required":[)" + required +
         R"(],"additionalProperties":false})";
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
  std::string json = R"({"name":)";
  appendJsonString(json, tool.name);
  appendJsonString(json += R"(,"description":)", tool.description);
  json += provider == ToolProvider::OpenAi ? R"(,"parameters":)"
          : provider == ToolProvider::Mcp  ? R"(,"inputSchema":)"
                                           : R"(,"input_schema":)";
  json += tool.inputSchema + '}';
  return provider == ToolProvider::OpenAi ? R"({"type":"function","function":)" + json + '}' : json;
}

} // namespace vshvm
