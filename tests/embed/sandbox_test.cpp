#include <vshvm/sandbox.h>

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <thread>

namespace vshvm {
namespace {

TEST(Sandbox, ForksShareNoChanges) {
  Sandbox original;
  original.exec("v=1; a=(x y); f() { echo old; }; mkdir d; cd d; echo one >file");
  Sandbox fork = original.fork();
  fork.exec("v=2; a[0]=z; f() { echo new; }; echo two >>file; fresh=1");
  const char *probe = "echo $v ${a[@]} $(f) $(<file) $PWD $fresh";
  EXPECT_EQ(original.exec(probe).out, "1 x y old one /home/user/d\n");
  EXPECT_EQ(fork.exec(probe).out, "2 z y new one two /home/user/d 1\n");
}

TEST(Sandbox, ForksRunOnOtherThreads) {
  Sandbox original;
  original.exec(
      "s='a string that is too long to be inline'; f() { for i in {1..200}; do echo $s$1 | cat >>log; done; }");
  std::string outputs[4];
  {
    std::vector<std::jthread> threads;
    for (std::string &output : outputs)
      threads.emplace_back([&output, fork = original.fork()]() mutable { output = fork.exec("f x; wc -l <log").out; });
  }
  for (const std::string &output : outputs)
    EXPECT_EQ(output, "200\n");
}

TEST(Sandbox, JobsMoveBetweenThreads) {
  Sandbox sandbox;
  std::thread([&] { sandbox.exec("mkfifo p; { read x <p; echo got $x; } & cat </dev/null"); }).join();
  EXPECT_EQ(sandbox.exec("echo it >p; wait").out, "got it\n");
}

TEST(Sandbox, InputIsAPipeOnlyIfItIsGiven) {
  const char *probe = "[ -p /dev/stdin ] && echo pipe; [ /dev/stdin -ef /dev/null ] && echo >/dev/stdin && echo null";
  Sandbox sandbox;
  sandbox.addCommand({.name = "children", .run = [&](const CommandContext &context) {
                        context.write(context.exec(probe).out + context.exec(probe, {.input = ""}).out);
                        return 0;
                      }});
  EXPECT_EQ(sandbox.exec(probe).out, "null\n");
  EXPECT_EQ(sandbox.exec(probe, {.input = ""}).out, "pipe\n");
  EXPECT_EQ(sandbox.start(probe).finish().out, "null\n");
  EXPECT_EQ(sandbox.start(probe, {.input = ""}).finish().out, "pipe\n");
  EXPECT_EQ(sandbox.exec("echo | children").out, "null\npipe\n");
}

TEST(Sandbox, StreamsKeepTheirOrder) {
  std::string both;
  const OutputStream collect = [&](std::string_view bytes) { return both += bytes, true; };
  Sandbox().exec("echo 1; echo 2 >&2; cat", {.input = "3\n", .onStdout = collect, .onStderr = collect});
  EXPECT_EQ(both, "1\n2\n3\n");
}

TEST(Sandbox, ACallbackThatThrowsEndsOnlyTheCall) {
  Sandbox sandbox;
  const OutputStream refuse = [](std::string_view) -> bool { throw std::length_error("full"); };
  EXPECT_THROW(sandbox.exec("v=kept; yes | cat", {.onStdout = refuse}), std::length_error);
  EXPECT_EQ(sandbox.exec("echo $v").out, "kept\n");
}

TEST(Sandbox, FreedMemoryCanBeUsedAgain) {
  Sandbox sandbox({.limits = {.memory = 1 << 20}});
  for (int round = 0; round < 20000; ++round)
    ASSERT_EQ(sandbox.exec("f() { local a=($(seq 50)); echo ${a[@]} | tee f | wc -w; }; f & wait; rm f").out, "50\n");
}

TEST(Sandbox, BadLimitsAreRefused) {
  Limits limits;
  limits.set("memory", "2M");
  EXPECT_EQ(limits.memory, 2U << 20);
  EXPECT_THROW(limits.set("memory", "-1"), SandboxError);
  EXPECT_THROW(limits.set("speed", "1"), SandboxError);
}

TEST(Sandbox, ArraysBehaveLikeAnOrderedMap) {
  std::mt19937 random(1);
  Sandbox sandbox;
  sandbox.exec("declare -A m");
  std::map<uint64_t, uint64_t> model;
  for (int round = 0; round < 100; ++round) {
    std::string script, expected;
    for (int step = 0; step < 30; ++step) {
      const uint64_t key = random() % (random() % 4 ? 60 : 3000), value = random();
      const std::string at = '[' + std::to_string(key) + ']', is = '=' + std::to_string(value);
      if (random() % 3) {
        script.append("a").append(at).append(is).append(" m").append(at).append(is).append("\n");
        model[key] = value;
      } else {
        script.append("unset 'a").append(at).append("' 'm").append(at).append("'\n");
        model.erase(key);
      }
    }
    for (const auto &[key, value] : model)
      expected += std::to_string(key) + ' ' + std::to_string(value) + ' ' + std::to_string(value) + '\n';
    script += "for k in ${!a[@]}; do echo $k ${a[k]} ${m[$k]}; done; echo ${#m[@]}";
    ASSERT_EQ(sandbox.exec(script).out, expected + std::to_string(model.size()) + '\n');
  }
}

TEST(Disassembly, ShowsSourceLinesAndOperands) {
  EXPECT_EQ(Script("n=$((n + 1))\necho \"$n\"").disassemble(), R"(; 1: n=$((n + 1))
     0  NextCommand         0 1
     1  LoadNumber          n
     2  AddInteger          1
     3  Assign              n
; 2: echo "$n"
     4  NextCommand         13 2
     5  PushConstant        'echo'
     6  LoadVariable        n
     7  Call                echo
     8  Return
)");
}

} // namespace
} // namespace vshvm
