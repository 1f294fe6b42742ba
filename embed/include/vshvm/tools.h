// A sandbox as tools for a language model: bash, read_file, write_file and list_directory, and those that Anthropic and
// OpenAI train their models on. docs/tools.md describes them.
#pragma once

#include <vshvm/sandbox.h>

namespace vshvm {

struct ToolDefinition {
  std::string name, description;
  std::string inputSchema;  // A JSON Schema, as JSON.
  std::string outputSchema; // The same for ToolResult::json.
  bool isReadOnly = false;
};

enum class ToolProvider : uint8_t { OpenAi, Anthropic, Mcp, OpenAiResponses };

// From openai (for Chat Completions), openai-responses, anthropic or mcp. Throws SandboxError.
VSHVM_API ToolProvider parseToolProvider(std::string_view name);
// The JSON object that the provider takes in its list of tools.
VSHVM_API std::string formatTool(const ToolDefinition &tool, ToolProvider provider);
// The same for the shell and the editor that the provider defines itself. Throws SandboxError if it has none.
VSHVM_API std::vector<std::string> builtInTools(ToolProvider provider);

// The four tools, bash first, in words that fit any sandbox.
VSHVM_API std::vector<ToolDefinition> toolDefinitions();
// A description for the bash tool that gives this session's directory, commands, policies, network and limits, and
// the mounts that are named here. It has 1,024 bytes at most, and never a hidden path, a host path or a credential.
VSHVM_API std::string describeSandbox(const Session &session, std::span<const Mount> mounts = {});
// Whether it names a tool. The file tools also answer to readFile, writeFile and listDirectory.
VSHVM_API bool isToolName(std::string_view name);
// Whether that tool waits for the session's other calls.
VSHVM_API bool toolRunsScripts(std::string_view name);

struct ToolOptions {
  size_t maxOutputLength = 30'000; // In characters, for each text of a result. 0 for no bound.
  std::optional<Limits> limits;    // For bash, in place of the session's.
};

// Both forms are valid UTF-8.
struct ToolResult {
  // For the model to read. From bash: both streams in the order of writing, and a line with the status and directory.
  std::string text;
  // An object, as the tool's outputSchema has it. After a mistake of the model's it has only `error`.
  std::string json;
  bool isError = false; // Such a mistake, or a status other than 0.
  // From bash, as in an ExecResult.
  std::vector<std::string> missing;
  Usage usage;
  std::vector<std::string> unsupported;
};

struct ToolUse {
  std::string name, arguments;
};

// From the JSON of a tool call, as any provider's API gives it. Both throw SandboxError if it is none.
VSHVM_API ToolUse readToolUse(std::string_view call);
// What that API wants back.
VSHVM_API std::string formatToolReply(std::string_view call, const ToolResult &result);

// One use of a tool, which runs as a Call does. An unknown name, bad arguments and a file that cannot be reached give
// a result with `isError`, for the model to correct. The file tools have only the rights that a script has, and do not
// wait for the session's other calls.
class VSHVM_API ToolCall {
public:
  // `json` is an object of the arguments.
  ToolCall(Session &session, std::string_view name, std::string_view json, const ToolOptions &options = {});

  // A file tool runs to its end, however long that takes.
  bool runFor(std::chrono::nanoseconds duration);
  // As Call::step. Under NoWaiting, a file tool is idle while a lazy file is on its way.
  std::optional<std::chrono::nanoseconds> step(std::chrono::nanoseconds duration);
  // Throws what one of the host's callbacks threw.
  ToolResult finish();
  // From any thread. It stops only scripts.
  void cancel() noexcept;

private:
  bool tryFileAction(bool mayRetry);

  size_t maxOutputLength_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::chrono::nanoseconds timeLimit_{};
  std::vector<Call> calls_;
  size_t endedCalls_ = 0;
  std::function<ToolResult(std::span<const ExecResult>)> report_;
  std::function<ToolResult()> fileAction_;
  ToolResult result_;
};

// Valid UTF-8 of about `maxLength` characters at most: the start and the end, around a line that says what was cut.
// Bytes that are not UTF-8 become U+FFFD. 0 is no bound.
VSHVM_API std::string keepHeadAndTail(std::string_view bytes, size_t maxLength);

} // namespace vshvm
