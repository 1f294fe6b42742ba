#include "host/json_writer.h"
#include "tools/table.h"

#include <vshvm/tools.h>

namespace vshvm {
namespace {

using Kind = ToolEntry::Kind;
using Field = ToolEntry::Field;
using enum ToolEntry::Type;

constexpr Field kPath{"path", String, "An absolute path, or one relative to the shell's working directory."};
constexpr Field kBashParameters[] = {{"command", String, "The bash script to run. It may have many lines."},
                                     {"restart", Boolean}};
constexpr Field kWriteParameters[] = {kPath, {"content", String, "The whole text that the file is to hold."}};
constexpr Field kEditorParameters[] = {{"command", String},      {"path", String},       {"view_range", Integers},
                                       {"file_text", String},    {"old_str", String},    {"new_str", String},
                                       {"insert_line", Integer}, {"insert_text", String}};
constexpr Field kShellParameters[] = {{"commands", Strings}, {"timeout_ms", Integer}, {"max_output_length", Integer}};
constexpr Field kPatchParameters[] = {{"input", String}, {"type", String}, {"path", String}, {"diff", String}};

constexpr Field kError{"error", String, "What was wrong with the call. If it is present, nothing else is."};
constexpr Field kBashResults[] = {{"stdout", String},
                                  {"stderr", String},
                                  {"exitCode", Integer},
                                  {"cwd", String, "The working directory afterwards."},
                                  {"limit", String, "The limit that ended the script, if one did."},
                                  {"usedHostPrograms", Boolean},
                                  kError};
constexpr Field kReadResults[] = {{"content", String}, kError};
constexpr Field kWriteResults[] = {{"success", Boolean}, {"path", String}, {"bytes", Integer}, kError};
constexpr Field kListResults[] = {{"entries", Strings},
                                  {"directories", Strings, "Those of the entries that are directories."},
                                  {"omitted", Integer, "How many more entries there are."},
                                  kError};

constexpr ToolEntry kTools[] = {
    {Kind::Bash, "bash", "bash",
     "Run a bash 5.2 script in a sandbox with the usual GNU tools, among them grep, sed, awk, find and jq. Files, the "
     "working directory, variables and functions last from one call to the next, but `set` options end with the call. "
     "Standard input is empty.",
     kBashParameters, kBashResults},
    {Kind::Read, "read_file", "readFile", "Read a text file in the sandbox.", {&kPath, 1}, kReadResults},
    {Kind::Write, "write_file", "writeFile",
     "Create or replace a text file in the sandbox, and create the directories above it if they are missing.",
     kWriteParameters, kWriteResults},
    {Kind::List,
     "list_directory",
     "listDirectory",
     "List the names in a directory of the sandbox.",
     {&kPath, 1},
     kListResults},
    {Kind::Editor, "str_replace_based_edit_tool", "str_replace_editor", "", kEditorParameters},
    {Kind::Shell, "shell", "shell", "", kShellParameters},
    {Kind::Patch, "apply_patch", "apply_patch", "", kPatchParameters},
};

void writeProperty(JsonWriter &json, const Field &field) {
  const char *scalar = field.type == Boolean                           ? "boolean"
                       : field.type == String || field.type == Strings ? "string"
                                                                       : "integer";
  json.key(field.name).beginObject();
  if (field.type == Strings || field.type == Integers)
    json.member("type", "array").member("items", RawJson{jsonObject("type", scalar)});
  else
    json.member("type", scalar);
  if (!field.description.empty())
    json.member("description", field.description);
  json.endObject();
}

std::string inputSchemaOf(const ToolEntry &tool) {
  std::vector<std::string_view> required;
  JsonWriter json;
  json.beginObject().member("type", "object").key("properties").beginObject();
  for (const Field &parameter : tool.parameters) {
    if (parameter.description.empty())
      continue;
    writeProperty(json, parameter);
    required.push_back(parameter.name);
  }
  return json.endObject().key("required").list(required).member("additionalProperties", false).endObject().take();
}

std::string outputSchemaOf(const ToolEntry &tool) {
  JsonWriter json;
  json.beginObject().member("type", "object").key("properties").beginObject();
  for (const Field &result : tool.results)
    writeProperty(json, result);
  return json.endObject().endObject().take();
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
    if (!tool.description.empty())
      all.push_back({std::string(tool.name), std::string(tool.description), inputSchemaOf(tool), outputSchemaOf(tool),
                     tool.kind == Kind::Read || tool.kind == Kind::List});
  return all;
}

} // namespace vshvm
