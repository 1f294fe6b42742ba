#include "host/json_writer.h"
#include "host/text.h"
#include "tools/file_tools.h"
#include "tools/script_tools.h"

#include <algorithm>

namespace vshvm {
namespace {

using Kind = ToolEntry::Kind;

ToolResult mistake(std::string_view message, size_t maxLength) {
  const std::string text = keepHeadAndTail(message, maxLength ? std::max<size_t>(maxLength, 1000) : 0);
  return {text, jsonObject("error", text), true};
}

const ToolEntry &requireTool(std::string_view name) {
  if (const ToolEntry *tool = findTool(name))
    return *tool;
  std::vector<std::string> names;
  for (ToolDefinition &tool : toolDefinitions())
    names.push_back(std::move(tool.name));
  throw InvalidInput(joinAll("unknown tool '", name, "'; the tools are ", joinWith(names, ", ")));
}

ToolResult runFileTool(Kind tool, const FileTree &files, const ToolArguments &arguments, size_t maxLength) {
  // Taken as it stands, it would put the file in a directory called ~.
  if (const std::string_view path = arguments.text("path"); path == "~" || path.starts_with("~/"))
    throw InvalidInput("only the shell expands ~, so give the whole path");
  switch (tool) {
  case Kind::Read: return readFileTool(files, arguments, maxLength);
  case Kind::Write: return writeFileTool(files, arguments);
  case Kind::List: return listDirectoryTool(files, arguments, maxLength);
  default: return textEditorTool(files, arguments, maxLength);
  }
}

} // namespace

bool toolRunsScripts(std::string_view name) {
  const ToolEntry *tool = findTool(name);
  return tool && (tool->kind == Kind::Bash || tool->kind == Kind::Shell || tool->kind == Kind::Patch);
}

ToolCall::ToolCall(Session &session, std::string_view name, std::string_view json, const ToolOptions &options)
    : maxOutputLength_(options.maxOutputLength) {
  try {
    const ToolEntry &tool = requireTool(name);
    const auto arguments = std::make_shared<const ToolArguments>(tool, json);
    if (!toolRunsScripts(name)) {
      timeLimit_ = options.limits.value_or(session.limits()).time;
      fileAction_ = [kind = tool.kind, files = session.guestFiles(), arguments, most = maxOutputLength_] {
        return runFileTool(kind, files, *arguments, most);
      };
      return;
    }
    ToolScripts plan = planScripts(tool.kind, *arguments, session, options);
    const ExecOptions call{.input = plan.input, .limits = plan.limits, .wantsCombined = true};
    for (const std::string &script : plan.scripts)
      calls_.push_back(session.startForTool(script, call, plan.restartsShell));
    report_ = std::move(plan.report);
  } catch (const InvalidInput &invalid) {
    result_ = mistake(invalid.what(), maxOutputLength_);
  }
}

// False if it is to be tried again.
bool ToolCall::tryFileAction(bool mayRetry) {
  try {
    if (fileAction_)
      result_ = fileAction_();
  } catch (const InvalidInput &invalid) {
    result_ = mistake(invalid.what(), maxOutputLength_);
  } catch (const SandboxError &error) {
    if (const auto *failure = dynamic_cast<const FileError *>(&error); mayRetry && failure && failure->code() == EAGAIN)
      return false;
    result_ = mistake(error.what(), maxOutputLength_);
  }
  fileAction_ = nullptr;
  return true;
}

bool ToolCall::runFor(std::chrono::nanoseconds duration) {
  for (; endedCalls_ < calls_.size(); ++endedCalls_)
    if (!calls_[endedCalls_].runFor(duration))
      return false;
  return tryFileAction(false);
}

std::optional<std::chrono::nanoseconds> ToolCall::step(std::chrono::nanoseconds duration) {
  for (; endedCalls_ < calls_.size(); ++endedCalls_)
    if (const auto idleFor = calls_[endedCalls_].step(duration))
      return idleFor;
  const std::chrono::nanoseconds left = timeLimit_ - (std::chrono::steady_clock::now() - started_);
  return tryFileAction(left.count() > 0) ? std::nullopt : std::optional(left);
}

ToolResult ToolCall::finish() {
  std::vector<ExecResult> results;
  results.reserve(calls_.size());
  for (Call &call : calls_)
    results.push_back(call.finish());
  tryFileAction(false);
  return report_ ? report_(results) : std::move(result_);
}

void ToolCall::cancel() noexcept {
  // The last first, so that none starts because the one before it has ended.
  for (auto call = calls_.rbegin(); call != calls_.rend(); ++call)
    call->cancel();
}

} // namespace vshvm
