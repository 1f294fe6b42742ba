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
    for (const char *provider : {"openai", "anthropic", "mcp"}) {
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
  EXPECT_EQ(result.json, R"({"entries":["a","b"],"omitted":24})");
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
