#include "tools/script_tools.h"

#include "host/json_writer.h"
#include "host/text.h"

#include <algorithm>

namespace vshvm {
namespace {

using Results = std::span<const ExecResult>;

// Leaves the object open.
ToolResult describeScript(const ExecResult &result, size_t maxLength, JsonWriter &json) {
  const std::string cwd = keepHeadAndTail(result.cwd, 4096);
  std::string text = keepHeadAndTail(result.combined, maxLength);
  if (!text.empty() && text.back() != '\n')
    text += '\n';
  appendAll(text, "[exit status ", result.status, ", in ", cwd, ']');
  json.beginObject().member("stdout", keepHeadAndTail(result.out, maxLength));
  json.member("stderr", keepHeadAndTail(result.err, maxLength)).member("exitCode", result.status).member("cwd", cwd);
  if (!result.limit.empty())
    json.member("limit", result.limit);
  if (result.usedHostPrograms)
    json.member("usedHostPrograms", true);
  return {std::move(text), "", result.status != 0, result.missing, result.usage, result.unsupported};
}

ToolScripts planBash(const ToolArguments &arguments, const ToolOptions &options) {
  const bool restarts = arguments.isTrue("restart");
  const auto report = [restarts, maxLength = options.maxOutputLength](Results results) {
    JsonWriter json;
    ToolResult result = describeScript(results.front(), maxLength, json);
    result.json = json.endObject().take();
    result.text.insert(0, restarts ? "[the shell has been restarted]\n" : "");
    return result;
  };
  return {.scripts = {std::string(restarts && !arguments.has("command") ? "" : arguments.text("command"))},
          .limits = options.limits,
          .restartsShell = restarts,
          .report = report};
}

// As if the commands had been one script.
ExecResult joinResults(Results results) {
  ExecResult all;
  for (const ExecResult &result : results) {
    all.out += result.out;
    all.err += result.err;
    all.combined += result.combined;
    all.status = result.status;
    all.cwd = result.cwd;
    all.limit = result.limit.empty() ? all.limit : result.limit;
    all.usedHostPrograms |= result.usedHostPrograms;
    all.missing.insert(all.missing.end(), result.missing.begin(), result.missing.end());
    all.unsupported.insert(all.unsupported.end(), result.unsupported.begin(), result.unsupported.end());
    all.usage = {all.usage.time + result.usage.time, all.usage.work + result.usage.work, result.usage.memory,
                 all.usage.processes + result.usage.processes};
  }
  return all;
}

ToolResult describeCommands(Results results, size_t maxLength) {
  JsonWriter json;
  ToolResult described = describeScript(joinResults(results), maxLength, json);
  json.key("output").beginList();
  for (const ExecResult &result : results) {
    json.beginObject().member("stdout", keepHeadAndTail(result.out, maxLength));
    json.member("stderr", keepHeadAndTail(result.err, maxLength)).key("outcome").beginObject();
    if (result.limit == "time")
      json.member("type", "timeout");
    else
      json.member("type", "exit").member("exit_code", result.status);
    json.endObject().endObject();
  }
  described.json = json.endList().endObject().take();
  return described;
}

uint64_t positive(const ToolArguments &arguments, std::string_view name) {
  if (arguments.integer(name) <= 0)
    throw InvalidInput(joinAll("the argument '", name, "' must be above 0"));
  return arguments.integer(name);
}

// The model's bounds can only be tighter than the host's.
ToolScripts planShell(const ToolArguments &arguments, const Session &session, const ToolOptions &options) {
  constexpr size_t kMostCommands = 100;
  const std::vector<std::string_view> commands = arguments.texts("commands");
  if (commands.empty() || commands.size() > kMostCommands)
    throw InvalidInput(joinAll("the argument 'commands' must have from 1 to ", kMostCommands, " commands"));
  Limits limits = options.limits.value_or(session.limits());
  if (arguments.has("timeout_ms")) {
    const std::chrono::milliseconds wanted(positive(arguments, "timeout_ms"));
    if (wanted < std::chrono::floor<std::chrono::milliseconds>(limits.time))
      limits.time = wanted;
  }
  size_t maxLength = options.maxOutputLength;
  if (arguments.has("max_output_length"))
    maxLength = std::min<uint64_t>(positive(arguments, "max_output_length"), maxLength ? maxLength : SIZE_MAX);
  return {.scripts = {commands.begin(), commands.end()}, .limits = limits, .report = [maxLength](Results results) {
            return describeCommands(results, maxLength);
          }};
}

// An operation of the Responses API is about one file, and comes without the envelope that the command wants.
std::string patchOf(const ToolArguments &arguments) {
  const std::string_view type = arguments.text("type"), path = arguments.text("path");
  if (type != "create_file" && type != "update_file" && type != "delete_file")
    throw InvalidInput("the argument 'type' must be create_file, update_file or delete_file");
  if (contains(path, '\n') || trim(path) != path)
    throw InvalidInput("the path cannot have a newline in it, or a blank at either end");
  const char *verb = type == "create_file" ? "Add" : type == "update_file" ? "Update" : "Delete";
  std::string patch = joinAll("*** Begin Patch\n*** ", verb, " File: ", path, '\n');
  for (const std::string_view line : splitAll(type == "delete_file" ? "" : arguments.text("diff"), '\n')) {
    if (trim(line) == "*** End Patch" && line.starts_with('*'))
      continue;
    if (line.starts_with("*** ") && trim(line) != "*** End of File")
      throw InvalidInput(joinAll("the diff is for ", path, " alone, and cannot have the line: ", line));
    appendAll(patch, line, '\n');
  }
  return patch + "*** End Patch\n";
}

ToolScripts planPatch(const ToolArguments &arguments, const ToolOptions &options) {
  const auto report = [maxLength = options.maxOutputLength](Results results) {
    const ExecResult &result = results.front();
    const std::string text = keepHeadAndTail(result.combined, maxLength);
    return ToolResult{text, jsonObject(std::string_view(result.status ? "error" : "content"), text), result.status != 0,
                      result.missing, result.usage};
  };
  return {.scripts = {"/usr/bin/apply_patch"},
          .input = arguments.has("type") ? patchOf(arguments) : std::string(arguments.text("input")),
          .limits = options.limits,
          .report = report};
}

} // namespace

ToolScripts planScripts(ToolEntry::Kind tool, const ToolArguments &arguments, const Session &session,
                        const ToolOptions &options) {
  if (tool == ToolEntry::Kind::Bash)
    return planBash(arguments, options);
  return tool == ToolEntry::Kind::Shell ? planShell(arguments, session, options) : planPatch(arguments, options);
}

} // namespace vshvm
