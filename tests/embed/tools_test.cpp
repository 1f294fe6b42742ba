#include "host/json_document.h"
#include "text/utf8.h"

#include <gtest/gtest.h>
#include <vshvm/tools.h>

#include <random>

namespace vshvm {
namespace {

ToolResult use(Session &session, std::string_view name, std::string_view arguments, const ToolOptions &options = {}) {
  return ToolCall(session, name, arguments, options).finish();
}

bool has(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

TEST(Tools, EveryFormOfEveryDefinitionIsJson) {
  for (const ToolDefinition &tool : toolDefinitions()) {
    for (const char *provider : {"openai", "openai-responses", "anthropic", "mcp"}) {
      JsonDocument document;
      const std::string json = formatTool(tool, parseToolProvider(provider));
      const JsonNode &root = document.parse(json);
      EXPECT_EQ((root.find("function") ? *root.find("function") : root).find("name")->text, tool.name);
    }
  }
}

TEST(Tools, BashKeepsItsStateAndReportsALimit) {
  Sandbox sandbox;
  EXPECT_EQ(use(sandbox, "bash", R"({"command": "cd /tmp; x=1; cat"})").text, "[exit status 0, in /tmp]");
  const ToolResult result = use(sandbox, "bash", R"({"command": "echo $x; yes"})", {.limits = Limits{.output = 2}});
  EXPECT_TRUE(result.isError);
  EXPECT_TRUE(result.text.starts_with("1\nvshvm: output limit")) << result.text;
  EXPECT_TRUE(has(result.json, R"("limit":"output")"));
}

TEST(Tools, FileToolsRefuseATilde) {
  Sandbox sandbox;
  EXPECT_TRUE(has(use(sandbox, "write_file", R"({"path": "~/a", "content": ""})").text, "give the whole path"));
  EXPECT_FALSE(use(sandbox, "write_file", R"({"path": "~a", "content": ""})").isError);
  EXPECT_EQ(sandbox.exec("ls").out, "~a\n");
}

TEST(Tools, FileToolsHaveOnlyAScriptsRights) {
  Sandbox sandbox({.files = {{"/secret", "s"}, {"/data/a", "a"}, {"/data/b", std::string("\0", 1)}},
                   .policy = Policy{.paths = {.rules = {{"/data", PathAccess::Read}}, .hidden = {"/secret"}}}});
  EXPECT_EQ(use(sandbox, "read_file", R"({"path": "/data/a"})").json, R"({"content":"a"})");
  EXPECT_TRUE(has(use(sandbox, "read_file", R"({"path": "/data/b"})").text, "binary file of 1 bytes"));
  EXPECT_TRUE(use(sandbox, "read_file", R"({"path": "/secret"})").isError);
  EXPECT_TRUE(use(sandbox, "write_file", R"({"path": "/data/a", "content": ""})").isError);
  EXPECT_TRUE(use(sandbox, "write_file", R"({"path": "/secret", "content": ""})").isError);
  EXPECT_TRUE(use(sandbox, "read_file", R"({"path": "/dev/zero"})").isError);
  EXPECT_FALSE(has(use(sandbox, "list_directory", R"({"path": "/"})").text, "secret"));
  EXPECT_FALSE(has(describeSandbox(sandbox), "secret"));
  EXPECT_EQ(sandbox.files().read("/data/a") + sandbox.files().read("/secret"), "as");
}

TEST(Tools, ALongListSaysWhatItLeavesOut) {
  Sandbox sandbox;
  sandbox.exec("mkdir a; touch {b..z}");
  const ToolResult result = use(sandbox, "list_directory", R"({"path": "."})", {.maxOutputLength = 5});
  EXPECT_EQ(result.text, "a/\nb\n[truncated: 24 more entries]\n");
  EXPECT_EQ(result.json, R"({"entries":["a","b"],"directories":["a"],"omitted":24})");
}

TEST(Tools, ARestartKeepsOnlyTheFilesAndWhatTheHostSetUp) {
  Sandbox sandbox({.env = {{"A", "host"}}, .cwd = "/work"});
  use(sandbox, "bash",
      R"({"command": "A=model; f() { :; }; touch kept; cd /tmp; umask 77; sleep 99 & exec >/dev/null"})");
  for (Sandbox fork = sandbox.fork(); Session * session : {&fork, &sandbox}) {
    EXPECT_FALSE(use(*session, "bash", R"({"restart": true})").isError);
    EXPECT_FALSE(session->hasJobs());
    EXPECT_EQ(session->exec("echo $A $PWD; ls; umask; declare -F").out, "host /work\nkept\n0022\n");
  }
  EXPECT_EQ(use(sandbox, "bash", R"({"restart": false})").text, "the argument 'command' is missing");
}

std::string edit(Session &session, const std::string &arguments) {
  return use(session, "str_replace_based_edit_tool", R"({"path": "f", )" + arguments + '}').text;
}

TEST(Tools, TheEditorChangesOnlyWhatItIsAskedTo) {
  Sandbox sandbox({.files = {{"f", "a\tb\r\n\xff\r\nc\r\nc"}}});
  EXPECT_TRUE(has(edit(sandbox, R"("command": "str_replace", "old_str": "c", "new_str": "")"), "lines 3, 4"));
  EXPECT_TRUE(has(edit(sandbox, R"("command": "str_replace", "old_str": "z")"), "does not occur"));
  EXPECT_TRUE(has(edit(sandbox, R"("command": "insert", "insert_line": 5, "insert_text": "")"), "to 4"));
  edit(sandbox, R"("command": "str_replace", "old_str": "c\nc", "new_str": "d\ne")");
  edit(sandbox, R"("command": "insert", "insert_line": 4, "insert_text": "last")");
  edit(sandbox, R"("command": "insert", "insert_line": 0, "insert_text": "first")");
  EXPECT_EQ(sandbox.files().read("f"), "first\r\na\tb\r\n\xff\r\nd\r\ne\r\nlast");
  EXPECT_EQ(edit(sandbox, R"("command": "view", "view_range": [5, -1])"), "     5\te\r\n     6\tlast");
  EXPECT_TRUE(has(edit(sandbox, R"("command": "view", "view_range": [7, 9])"), "from 1 to 6"));
}

TEST(Tools, TheEditorShowsTwoLevelsOfADirectory) {
  Sandbox sandbox({.files = {{"f/a/b/c", ""}, {"f/.git/x", ""}, {"f/z", ""}}});
  EXPECT_EQ(edit(sandbox, R"("command": "view")"), "Two levels of f, without hidden files:\nf/a/\nf/a/b/\nf/z\n");
}

std::string answer(Session &session, std::string_view call) {
  const ToolUse wanted = readToolUse(call);
  return formatToolReply(call, use(session, wanted.name, wanted.arguments));
}

TEST(Tools, EachFormOfCallGetsItsOwnReply) {
  Sandbox sandbox;
  EXPECT_EQ(answer(sandbox, R"({"type": "apply_patch_call", "call_id": "p",
                                "operation": {"type": "create_file", "path": "f", "diff": "+a\n"}})"),
            R"({"type":"apply_patch_call_output","call_id":"p","status":"completed",)"
            R"("output":"Success. Updated the following files:\nA f\n"})");
  EXPECT_EQ(answer(sandbox, R"({"type": "custom_tool_call", "call_id": "c", "name": "bash", "input": "cat f"})"),
            R"({"type":"custom_tool_call_output","call_id":"c","output":"a\n[exit status 0, in /home/user]"})");
  EXPECT_EQ(
      answer(sandbox, R"({"type": "shell_call", "call_id": "s", "action": {"commands": ["cat f; false", "pwd"],
                                "timeout_ms": null, "max_output_length": 99}})"),
      R"({"type":"shell_call_output","call_id":"s","output":[)"
      R"({"stdout":"a\n","stderr":"","outcome":{"type":"exit","exit_code":1}},)"
      R"({"stdout":"/home/user\n","stderr":"","outcome":{"type":"exit","exit_code":0}}],"max_output_length":99})");
  EXPECT_TRUE(has(answer(sandbox, R"({"type": "shell_call", "action": {"commands": ["sleep 99"], "timeout_ms": 5}})"),
                  R"({"type":"timeout"})"));
  EXPECT_TRUE(has(answer(sandbox, R"({"type": "shell_call", "action": {"commands": "ls"}})"), "a list of strings"));
  EXPECT_THROW(readToolUse(R"({"type": "computer_call", "call_id": "x"})"), SandboxError);
}

TEST(Tools, AnOperationCannotReachAnotherFile) {
  Sandbox sandbox({.files = {{"other", ""}}});
  EXPECT_TRUE(
      use(sandbox, "apply_patch", R"({"type": "create_file", "path": "f", "diff": "+a\n*** Delete File: other"})")
          .isError);
  EXPECT_TRUE(use(sandbox, "apply_patch", R"({"type": "create_file", "path": "f\n*** Delete File: other", "diff": ""})")
                  .isError);
  EXPECT_TRUE(sandbox.files().exists("other"));
}

TEST(Tools, TheDescriptionFitsAndKeepsItsWarning) {
  SandboxOptions options{.mounts = {{"/real", testing::TempDir(), MountMode::ReadWrite}}};
  for (int number = 0; number < 300; ++number)
    options.commands.push_back({.name = "tool" + std::to_string(number),
                                .summary = std::string(400, 'x'),
                                .run = [](const CommandContext &) { return 0; }});
  const std::string text = describeSandbox(Sandbox(options), options.mounts);
  EXPECT_LE(text.size(), 1024);
  for (const char *part : {"changes are real, outside the sandbox, in: /real", "`set` options", "tool0", " more"})
    EXPECT_TRUE(has(text, part)) << part;
}

TEST(Tools, AnyBytesAreCutToValidTextWithinTheBound) {
  std::mt19937 random(9);
  const std::string_view pieces[] = {"a", "\n", "é", "😀", "\xff", "\xe2\x82", "\x80", "\xed\xa0\x80"};
  for (int round = 0; round < 2000; ++round) {
    std::string bytes = "<";
    for (size_t count = random() % 400; count > 0; --count)
      bytes += pieces[random() % std::size(pieces)];
    const size_t bound = 80 + random() % 300;
    const std::string whole = keepHeadAndTail(bytes += '>', 0), cut = keepHeadAndTail(bytes, bound);
    ASSERT_EQ(validUtf8PrefixLength(cut), cut.size());
    ASSERT_LE(countCharacters(cut), bound);
    ASSERT_TRUE(cut.front() == '<' && cut.back() == '>');
    ASSERT_EQ(cut == whole, countCharacters(whole) <= bound);
    ASSERT_EQ(cut != whole, has(cut, "[truncated: "));
  }
}

TEST(Calls, OneCanHideWhatEarlierJobsWrite) {
  Sandbox sandbox;
  sandbox.exec("mkfifo go; { read <go; echo earlier; } &");
  EXPECT_EQ(sandbox.exec("echo own; echo job & echo >go; wait", {.hideEarlierJobs = true}).out, "own\njob\n");
}

TEST(EventLoop, AStepReturnsInPlaceOfSleeping) {
  using namespace std::chrono_literals;
  Sandbox sandbox({.limits = {.time = 1h}});
  Call call = sandbox.start("echo a; sleep 1000");
  const std::optional<std::chrono::nanoseconds> idle = call.step(1h);
  ASSERT_TRUE(idle && *idle > 900s && *idle <= 1000s);
  {
    const NoWaiting noWaiting;
    EXPECT_THROW(sandbox.fork(), SandboxError);
  }
  call.cancel();
  EXPECT_FALSE(call.step(1h));
  EXPECT_EQ(call.finish().out, "a\n");
}

TEST(EventLoop, ACommandInItsProcessWaitsForTheHostAndUnwindsWhenKilled) {
  using namespace std::chrono_literals;
  for (const std::optional<uint64_t> seed : {std::optional<uint64_t>(), std::optional<uint64_t>(1)}) {
    bool isReady = false;
    std::optional<CommandContext> kept;
    const auto run = [&](const CommandContext &context) {
      kept = context;
      context.awaitInput();
      context.await([&] { return isReady; });
      context.write(std::to_string(context.readAll().size()));
      return 0;
    };
    Sandbox sandbox({.commands = {{.name = "count", .run = run, .runsInProcess = true}}, .seed = seed});
    Call cancelled = sandbox.start("count");
    ASSERT_TRUE(cancelled.step(1h));
    cancelled.cancel();
    EXPECT_EQ(cancelled.finish().limit, "cancelled");
    EXPECT_THROW(kept->write("late"), CommandEnded);

    Call call = sandbox.start("head -c 1000000 /dev/zero | count");
    ASSERT_TRUE(call.step(1h));
    isReady = true;
    kept->wake();
    ASSERT_FALSE(call.step(1h));
    EXPECT_EQ(call.finish().out, "1000000");
  }
}

} // namespace
} // namespace vshvm
