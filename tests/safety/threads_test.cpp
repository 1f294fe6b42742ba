// Everything that threads may share, used at once. These mean most under ThreadSanitizer.
#include <vshvm/sandbox.h>

#include <gtest/gtest.h>

#include <thread>

namespace vshvm {
namespace {

constexpr int kThreads = 4;

constexpr std::string_view kFiles =
    R"sh(mkdir -p tree/deep; seq 3000 >tree/deep/numbers; echo '{"a": [1, 2]}' >tree/data; echo 'sourced=$1' >library)sh";
constexpr std::string_view kShellState = R"sh(
text=$(printf 'é%.0s' {1..300})$(seq 100); ascii=$(seq 300); list=($ascii); declare -A map=([key]=$text); export text
shopt -s expand_aliases extglob; alias say=echo
use() {
  local copy=$text; copy+=$1; list[5]=$1; map[$1]=${ascii:500:3}; . ./library "$1"
  case $copy in +(é)1*) [[ $ascii =~ (29)(9) ]] ;; esac
  mkdir -p "tree/$1"; cp tree/deep/numbers "tree/$1"; echo more >>"tree/$1/numbers"
  say ${#copy} ${text:299:2} ${#list[@]} ${BASH_REMATCH[2]} $(grep -c '1.*9' "tree/$1/numbers") $(jq '.a[1]' tree/data) \
    $(awk 'END { print NR }' "tree/$1/numbers") $(bash -c 'echo ${#text}') $(TZ=Asia/Tokyo date -d @0 +%H)
  rm -r "tree/$1"
}
)sh";
constexpr std::string_view kExpected = "592 é1 300 9 327 2 3001 591 09\n";

template <class Body> void onEachThread(Body body) {
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int index = 0; index < kThreads; ++index)
    threads.emplace_back(body, std::string(1, static_cast<char>('a' + index)));
}

TEST(Threads, ForkOneSandboxWhileItRuns) {
  Sandbox original;
  original.exec(kFiles);
  original.exec(kShellState);
  const Script script("use \"$1\"");
  onEachThread([&](const std::string &name) {
    for (int round = 0; round < 5; ++round) {
      const ExecOptions options{.arguments = {name}};
      if (name == "a")
        EXPECT_EQ(original.exec(script, options).out, kExpected);
      else
        EXPECT_EQ(original.fork().fork().exec(script, options).out, kExpected);
    }
  });
}

TEST(Threads, RunSessionsOfOneSandbox) {
  const Sandbox sandbox;
  sandbox.session().exec(kFiles);
  onEachThread([&](const std::string &name) {
    Session session = sandbox.session();
    session.exec(kShellState);
    for (int round = 0; round < 5; ++round)
      EXPECT_EQ(session.exec("use \"$1\"", {.arguments = {name}}).out, kExpected);
  });
}

TEST(Threads, CancelSessionsThatOverlap) {
  const Sandbox sandbox;
  onEachThread([&](const std::string &name) {
    Session session = sandbox.session();
    for (const char *script : {"while :; do echo $1 >>log; done", "yes | cat | wc", "sleep 99", "yes | sort & wait"}) {
      Call call = session.start(script, {.arguments = {name}});
      const std::jthread canceller([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
        call.cancel();
      });
      EXPECT_EQ(call.finish().limit, "cancelled");
      EXPECT_EQ(session.exec("echo $((6 * 7))").out, "42\n");
    }
  });
}

} // namespace
} // namespace vshvm
