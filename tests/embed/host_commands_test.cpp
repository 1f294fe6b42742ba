#include <vshvm/sandbox.h>

#include <gtest/gtest.h>

#include <future>
#include <sys/wait.h>
#include <unistd.h>

namespace vshvm {
namespace {

using namespace std::chrono_literals;
using Context = const CommandContext &;

Sandbox with(std::function<int(Context)> run, SandboxOptions options = {}) {
  options.commands.push_back({.name = "host", .run = std::move(run)});
  return Sandbox(options);
}

int copyInput(Context context) {
  for (std::string bytes; !(bytes = context.read()).empty();)
    context.write(bytes);
  return 0;
}

TEST(HostCommands, ThatRunWhenTheHostForksDoNotHoldUpTheChild) {
  std::promise<void> started, released;
  std::optional<Sandbox> sandbox = with([&](Context) {
    started.set_value();
    released.get_future().wait();
    return 7;
  });
  sandbox->exec("host & sleep 0.01");
  started.get_future().wait();
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    int status = 1;
    try {
      sandbox->exec("wait");
    } catch (const SandboxError &) {
      status = 0;
    }
    sandbox.reset();
    _exit(status + Sandbox().exec("true").status);
  }
  int status = -1;
  waitpid(child, &status, 0);
  released.set_value();
  EXPECT_EQ(status, 0);
  EXPECT_EQ(sandbox->exec("wait $!").status, 7);
}

TEST(HostCommands, StreamThroughPipes) {
  Sandbox sandbox = with(copyInput);
  EXPECT_EQ(sandbox.exec("seq 100000 | host | host | cmp - <(seq 100000)").status, 0);
  EXPECT_EQ(sandbox.fork().exec("yes | host | head -2; echo ${PIPESTATUS[1]}; type host").out,
            "y\ny\n141\nhost is /usr/bin/host\n");
}

TEST(HostCommands, KeepTheOrderOfTheirTwoStreams) {
  Sandbox sandbox = with([](Context context) {
    for (const std::string &word : context.operands())
      word == "e" ? context.writeError(word) : context.write(word);
    return 7;
  });
  EXPECT_EQ(sandbox.exec("host a e -b e e c 2>&1; echo $?").out, "ae-beec7\n");
}

TEST(HostCommands, SeeTheirProcessAndItsPolicy) {
  const auto run = [](Context context) {
    context.files().write("made", context.cwd() + ' ' + context.env().at("X"));
    const ExecResult piped = context.run({"tr", "a", "b"}, {.input = " aa"});
    const ExecResult script = context.exec("echo ' '$Y $PWD; exit 4", {.cwd = "/etc", .env = {{"Y", "y"}}});
    context.files().append("made", piped.out + script.out);
    EXPECT_EQ(context.run({"missing"}).status, 127);
    context.files().read("/secret");
    return 0;
  };
  Sandbox sandbox = with(run, {.files = {{"/secret", ""}}, .policy = Policy{.paths = {.hidden = {"/secret"}}}});
  const ExecResult result = sandbox.exec("cd /tmp; X=1 host; echo $?; cat made");
  EXPECT_EQ(result.out, "1\n/tmp 1 bb y /etc\n");
  EXPECT_EQ(result.err, "host: cannot read '/secret': No such file or directory\n");
}

TEST(HostCommands, FinishLaterWhileOtherJobsRun) {
  std::promise<void> released;
  Sandbox sandbox = with([&](Context) { return released.get_future().wait(), 5; });
  EXPECT_EQ(sandbox.exec("host & seq 3 | tail -1").out, "3\n");
  released.set_value();
  EXPECT_EQ(sandbox.exec("wait $!").status, 5);
}

TEST(HostCommands, AreEndedByKillsAndLimits) {
  std::atomic<int> ended = 0;
  const auto run = [&](Context context) {
    EXPECT_THROW(context.sleep(1h), CommandEnded);
    ended += context.hasEnded();
    return 0;
  };
  {
    Sandbox sandbox = with(run);
    EXPECT_EQ(sandbox.exec("timeout 0.01 host").status, 124);
    EXPECT_EQ(sandbox.exec("host", {.limits = Limits{.time = 50ms}}).limit, "time");
  }
  EXPECT_EQ(ended, 2);
}

TEST(HostCommands, HaveOptionsSubcommandsAndHelp) {
  const auto show = [](Context context) {
    context.write(context.option("tag").value_or("none") + (context.option("f") ? " forced " : " ") +
                  context.operands().at(0) + '\n');
    return 0;
  };
  Sandbox sandbox;
  sandbox.addCommand(
      {.name = "notes",
       .summary = "Keep notes.",
       .subcommands = {
           {"add", "TEXT", "Add one.", {{'t', "tag", "NAME", "file it so"}, {'f', "", "", "insist"}}, {}, show}}});
  EXPECT_EQ(sandbox.exec("notes add a; notes add b -ft x; notes add --ta=y -- -c").out, "none a\nx forced b\ny -c\n");
  EXPECT_EQ(sandbox.exec("notes add -z; notes drop").err,
            "notes add: invalid option -- 'z'\nTry 'notes add --help' for more information.\n"
            "notes: unknown subcommand 'drop'\nTry 'notes --help' for more information.\n");
  EXPECT_EQ(sandbox.exec("man notes | grep add; notes add --help | grep -e -t").out,
            "  add             Add one.\n  -t, --tag=NAME              file it so\n");
  EXPECT_THROW(sandbox.addCommand({.name = "a/b", .run = show}), SandboxError);
}

TEST(HostCommands, ReplaceOthersInTheirSandboxAlone) {
  Sandbox sandbox;
  Sandbox earlier = sandbox.fork();
  sandbox.addCommand({.name = "whoami", .run = [](Context context) { return context.write("me\n"), 0; }});
  EXPECT_EQ(sandbox.exec("whoami").out + earlier.exec("whoami").out, "me\nuser\n");
}

} // namespace
} // namespace vshvm
