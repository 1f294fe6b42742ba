#include <vshvm/sandbox.h>

#include <gtest/gtest.h>

#include <future>
#include <thread>

namespace vshvm {
namespace {

using namespace std::chrono_literals;

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

TEST(Sessions, ShareFilesAndNothingElse) {
  Sandbox sandbox({.env = {{"SECRET", "1"}}});
  Session other = sandbox.session({.env = {{"OWN", "2"}}, .cwd = "/work"});
  sandbox.exec("v=1; f() { :; }; echo shared >/tmp/f; sleep 100 &");
  EXPECT_EQ(other.exec("echo $v$SECRET$OWN $PWD $(</tmp/f); type -t f; pgrep sleep").out, "2 /work shared\n");
  EXPECT_NE(other.exec("echo $$").out, sandbox.exec("echo $$").out);
}

TEST(Sessions, OverlapAndMeetAtAFifo) {
  Sandbox sandbox;
  sandbox.exec("mkfifo /tmp/there /tmp/back");
  Session other = sandbox.session();
  auto reply = std::async([&] { return other.exec("read x </tmp/there; echo got $x >/tmp/back").status; });
  EXPECT_EQ(sandbox.exec("echo it >/tmp/there; cat /tmp/back").out, "got it\n");
  EXPECT_EQ(reply.get(), 0);
}

TEST(Sessions, LoseNothingWhenTheyWriteAtOnce) {
  Sandbox sandbox({.files = {{"/n", "0"}}});
  {
    std::vector<std::jthread> threads;
    threads.reserve(3);
    for (int i = 0; i < 3; ++i)
      threads.emplace_back([session = sandbox.session()]() mutable {
        session.exec("for i in {1..50}; do echo x >>/log; flock /lock sh -c 'echo $(($(cat /n) + 1)) >/n'; done");
      });
  }
  EXPECT_EQ(sandbox.exec("cat /n; wc -l </log").out, "150\n150\n");
}

TEST(Sessions, ABusyOneDoesNotHoldUpAnother) {
  Sandbox sandbox;
  Session other = sandbox.session();
  auto busy = std::async([&] { return other.exec("touch /started; until [ -e /done ]; do :; done").status; });
  EXPECT_EQ(sandbox.exec("until [ -e /started ]; do :; done; touch /done").status, 0);
  EXPECT_EQ(busy.get(), 0);
}

TEST(Sessions, OutliveTheirSandboxAndGiveBackTheirMemory) {
  Session survivor = Sandbox({.files = {{"/f", "kept"}}}).session();
  const uint64_t before = survivor.exec(":").usage.memory;
  for (int round = 0; round < 200; ++round)
    survivor.session().exec("a=($(seq 100)); echo x | grep 'x*y'; sleep 9 &");
  EXPECT_LT(survivor.exec(":").usage.memory, before + 20000);
  EXPECT_EQ(survivor.exec("cat /f").out, "kept");
}

TEST(Calls, RunInTheOrderTheyWereStarted) {
  Sandbox sandbox;
  Call first = sandbox.start("sleep 0.02; s+=a"), second = sandbox.start("s+=b; echo $s");
  EXPECT_FALSE(second.runFor(1ms));
  auto later = std::async([&] { return second.finish().out; });
  first.finish();
  EXPECT_EQ(later.get(), "ab\n");
}

TEST(Calls, PauseAndGoOnElsewhere) {
  Sandbox sandbox;
  Call call = sandbox.start("until [ -e go ]; do :; done; cat; echo $1",
                            {.input = std::string("in\n"), .arguments = {std::string("arg")}});
  EXPECT_FALSE(call.runFor(1ms));
  sandbox.files().write("go", "");
  EXPECT_EQ(std::async([&] { return call.finish().out; }).get(), "in\narg\n");
}

TEST(Calls, AreCancelledWhereverTheyAre) {
  for (const char *script : {"while :; do :; done", "sleep 100", "trap '' INT TERM; yes | sort", "echo '9^9^9' | bc"}) {
    Sandbox sandbox;
    Call call = sandbox.start(std::string("v=kept; echo so far; ") + script);
    const std::jthread canceller([&] {
      std::this_thread::sleep_for(20ms);
      call.cancel();
    });
    const ExecResult result = call.finish();
    EXPECT_EQ(result.limit, "cancelled") << script;
    EXPECT_EQ(result.status, 130);
    EXPECT_EQ(result.out + sandbox.exec("echo $v").out, "so far\nkept\n");
  }
}

TEST(Calls, ThatAreCancelledOrDroppedWhileQueuedNeverRun) {
  Sandbox sandbox;
  Call first = sandbox.start("sleep 100"), second = sandbox.start("touch ran");
  sandbox.start("touch ran");
  EXPECT_FALSE(first.runFor(1ms));
  sandbox.cancel();
  EXPECT_EQ(second.finish().limit, "cancelled");
  EXPECT_EQ(first.finish().limit, "cancelled");
  EXPECT_EQ(sandbox.exec("ls").out, "");
}

TEST(Calls, WithADirectoryOrEnvironmentLeaveTheSessionAlone) {
  Sandbox sandbox;
  sandbox.exec("v=old; f() { echo $v $X $PWD; }");
  const ExecResult result = sandbox.exec("f; export v=new; cd /etc; touch /made",
                                         {.cwd = "/tmp", .env = {{"X", "1"}}, .wantsEnvironment = true});
  EXPECT_EQ(result.out, "old 1 /tmp\n");
  EXPECT_EQ(result.cwd, "/etc");
  EXPECT_EQ(result.environment.at("v"), "new");
  EXPECT_EQ(sandbox.exec("f; ls /made").out, "old /home/user\n/made\n");
  EXPECT_THROW(sandbox.exec(":", {.cwd = "/missing"}), FileError);
  EXPECT_THROW(sandbox.exec(":", {.env = {{"a=b", ""}}}), SandboxError);
}

TEST(Calls, HaveLimitsAndCombinedOutputOfTheirOwn) {
  Sandbox sandbox;
  EXPECT_EQ(sandbox.exec(":;:;:", {.limits = Limits{.commands = 2}}).limit, "commands");
  EXPECT_EQ(sandbox.exec("echo 1; echo 2 >&2; echo 3", {.wantsCombined = true}).combined, "1\n2\n3\n");
}

TEST(Calls, RefuseACallbackThatWouldWaitForItself) {
  Sandbox sandbox;
  const OutputStream reenter = [&](std::string_view) { return sandbox.exec(":"), true; };
  EXPECT_THROW(sandbox.exec("echo", {.onStdout = reenter}), SandboxError);
  const OutputStream save = [&](std::string_view bytes) { return sandbox.files().append("/copy", bytes), true; };
  sandbox.exec("seq 20000", {.onStdout = save});
  EXPECT_EQ(sandbox.exec("seq 20000 | cmp - /copy").status, 0);
}

TEST(Jobs, AreListedPolledAndKilled) {
  Sandbox sandbox;
  sandbox.exec("{ sleep 0.01; echo later; exit 3; } & { sleep 100; echo never; } &");
  std::string out;
  while (sandbox.jobs()[0].state == JobInfo::State::Running)
    out += sandbox.poll(5ms).out;
  EXPECT_EQ(out, "later\n");
  EXPECT_EQ(sandbox.jobs()[0].status, 3);
  EXPECT_PRED2(has, sandbox.jobs()[1].command, "sleep 100");
  sandbox.kill(2);
  EXPECT_EQ(sandbox.jobs()[1].status, 143);
  EXPECT_EQ(sandbox.exec("pgrep sleep").out, "");
  EXPECT_THROW(sandbox.kill(7), SandboxError);
}

TEST(Jobs, ThatAreBusyOutlastAPoll) {
  Sandbox sandbox({.limits = {.time = 200ms}});
  sandbox.exec("while :; do :; done &");
  EXPECT_EQ(sandbox.poll().limit, "");
  EXPECT_EQ(sandbox.poll(1h).limit, "");
  EXPECT_EQ(sandbox.jobs()[0].state, JobInfo::State::Running);
}

TEST(Scripts, GiveWhatTheirTextGives) {
  for (const char *text : {"f() { case $1 in a*) echo 'a constant that is not inline';; esac; }; f ab",
                           "echo 1\nshopt -s extglob\ncase b in !(a)) echo $LINENO;; esac", "echo 1\nif"}) {
    Sandbox sandbox;
    const ExecResult compiled = sandbox.exec(Script(text)), plain = Sandbox().exec(text);
    EXPECT_EQ(std::tie(compiled.out, compiled.err, compiled.status), std::tie(plain.out, plain.err, plain.status));
    EXPECT_FALSE(compiled.out.empty());
  }
  std::string deep;
  for (int level = 0; level < 5000; ++level)
    deep += "{ ";
  EXPECT_THROW(Script{deep}, SandboxError);
}

TEST(Seeds, DecideEveryByteAndAllTheWork) {
  const char *script = "for j in a b; do for i in {1..30000}; do ((i % 1000)) || echo $j; done & done; wait; sleep 3\n"
                       "echo $RANDOM $SRANDOM $EPOCHREALTIME; mktemp; shuf -i 1-9; od -N8 /dev/urandom; ls -l "
                       "--full-time / /tmp; time :";
  const auto run = [&](uint64_t seed) {
    const ExecResult result = Sandbox({.seed = seed}).exec(script);
    return std::tuple(result.out, result.err, result.usage.work);
  };
  EXPECT_EQ(run(1), run(1));
  EXPECT_NE(run(1), run(2));
  EXPECT_EQ(Sandbox({.seed = 1}).exec("sleep 86400; date +%F").out, "2025-01-02\n");
}

TEST(Policies, HoldHoweverACommandIsReached) {
  Sandbox sandbox({.files = {{"f", ""}}, .policy = Policy{.deniedCommands = {"rm", "awk", "kill"}}});
  for (const char *script :
       {"rm f", "/bin/rm f", "env rm f", "echo f | xargs rm", "find f -exec rm {} +", "exec rm f",
        "cp /bin/rm x; ./x f", "ln -s /bin/rm y; ./y f", "printf '#!/bin/rm f' >s; chmod +x s; ./s", "bash -c 'rm f'",
        "gawk 1 f", "kill -l", "builtin kill -l"}) {
    EXPECT_PRED2(has, sandbox.fork().exec(script).err, "not allowed by the sandbox's policy") << script;
  }
}

TEST(Policies, OnlyNarrow) {
  Sandbox sandbox(
      {.policy = Policy{.allowedCommands = {{"cat", "ls"}}},
       .profiles = {{"reader", {.paths = {.rules = {{"/", PathAccess::Read}}}, .allowedCommands = {{"cat", "rm"}}}}}});
  Session reader = sandbox.session({.profile = "reader"});
  EXPECT_EQ(reader.exec("for c in cat ls rm; do $c; echo $?; done").out, "0\n126\n126\n");
  EXPECT_EQ(
      reader.session({.policy = Policy{.paths = {.rules = {{"/", PathAccess::ReadWrite}}}}}).exec("echo >f").status, 1);
  EXPECT_EQ(sandbox.exec("echo >f; ls").out, "f\n");
  EXPECT_THROW(sandbox.session({.profile = "writer"}), SandboxError);
}

TEST(Policies, AskTheirHookOfProgramsAndBuiltins) {
  std::string seen;
  const CommandHook hook = [&](std::span<const std::string_view> words) -> std::optional<std::string> {
    seen.append(words[0]) += ' ';
    return words[0] == "cat" ? std::optional("that is private") : std::nullopt;
  };
  const ExecResult result = Sandbox({.policy = Policy{.beforeCommand = hook}})
                                .exec("f() { local a=(1); [ 1 = 1 ]; }; f; env cat secret; echo $?");
  EXPECT_EQ(seen, "local [ env cat echo ");
  EXPECT_EQ(result.err + result.out, "cat: that is private\n126\n");
}

} // namespace
} // namespace vshvm
