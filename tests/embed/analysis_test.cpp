#include <gtest/gtest.h>
#include <vshvm/sandbox.h>

#include <algorithm>
#include <random>

namespace vshvm {
namespace {

using Texts = std::vector<std::string>;

// Each runs what stands in place of the @.
constexpr std::string_view kPlaces[] = {
    "echo $(@)",
    "echo \"`@`\"",
    "cat <(@)",
    "x=$(@)",
    "a=(1 $(@))",
    ": ${u:-$(@)}",
    "cat <<<$(@)",
    "cat <<E\n$(@)\nE\n",
    "if @; then :; fi",
    "until @; do :; done",
    "[[ -z $(@) ]]",
    "case $(@) in *) ;; esac",
    "f() { @; }; f",
    "for x in $(@); do :; done",
    "true && { @; } | cat",
    "eval '@'",
    "bash -ec '@'",
    "trap '@' EXIT",
    "env -u X A=1 @",
    "timeout -s KILL 5 nice -n 1 @",
    "sudo -u user -- @",
    "command -p @",
    "echo | xargs -n1 @",
    "find /tmp -prune -exec @ {} \\;",
    "(exec -a name @)",
};

std::string filled(std::string_view place, std::string_view command) {
  return std::string(place).replace(place.find('@'), 1, command);
}

TEST(Analysis, FindsACommandWhereverItStands) {
  for (const std::string_view place : kPlaces) {
    Sandbox sandbox;
    const Analysis found = sandbox.analyze(filled(place, "touch ran"));
    EXPECT_EQ(std::ranges::count(found.programs, "touch"), 1) << place;
    EXPECT_EQ(found.dynamic, Texts()) << place;
    EXPECT_FALSE(sandbox.files().exists("ran"));
    sandbox.exec(filled(place, "touch ran"));
    EXPECT_TRUE(sandbox.files().exists("ran")) << place;
  }
}

TEST(Analysis, WhateverRunsIsNamedOrTheScriptIsDynamic) {
  std::mt19937 random(23);
  constexpr std::string_view kSpellings[] = {"touch ran", "t\\ouch ran", "$t ran", "/bin/tou?h ran", "{touch,ran}"};
  for (int round = 0; round < 1000; ++round) {
    std::string script(kSpellings[random() % std::size(kSpellings)]);
    for (size_t depth = random() % 4; depth > 0; --depth)
      script = filled(kPlaces[random() % std::size(kPlaces)], script);
    Sandbox sandbox({.env = {{"t", "touch"}}, .limits = {.work = 100'000}});
    const Analysis found = sandbox.analyze(script);
    sandbox.exec(script);
    if (sandbox.files().exists("ran")) {
      EXPECT_TRUE(std::ranges::count(found.programs, "touch") || !found.dynamic.empty()) << script;
    }
  }
}

TEST(Analysis, TextThatIsEvaluatedLaterIsDynamic) {
  const Sandbox sandbox;
  for (const char *script : {"eval \"$x\"",
                             ". f",
                             "curl u | sh",
                             "bash f",
                             "echo $((x))",
                             "echo ${a[i]}",
                             "echo ${!x}",
                             "echo ${x@P}",
                             "[[ $x -eq 1 ]]",
                             "PATH=. ls",
                             "env PATH=. ls",
                             "export BASH_ENV=f",
                             "declare -n r",
                             "read \"$x\"",
                             "printf -v 'a[x]' 1",
                             "xargs bash -c",
                             "xargs -I{} {}",
                             "find . $x",
                             "env -S x",
                             "echo >$f",
                             "echo >~/f",
                             "cd d; echo >f",
                             "flock f -c x",
                             "set -k",
                             "xargs --process-slot-var=PATH ls",
                             "printf %n PATH",
                             "set $x",
                             "bash -o histexpand -c ls",
                             "read -raPATH",
                             "coproc PATH { :; }"})
    EXPECT_FALSE(sandbox.analyze(script).dynamic.empty()) << script;
  for (const char *script :
       {"ls $x *.c ~", "[ -f \"$x\" ]", "export A=$b; read -r l", "echo $((1 + 2)) ${a[0]} ${a[@]}", "command -v gcc",
        "cd d; ls 2>/dev/null", "printf '%s' \"$x\"", "cat < <(ls) >&2", "[ \"$a\" = \"$b\" -a $# -gt 0 ]",
        "set -euo pipefail -- $x", "f() { local x=$1; local -a y=(1); }", "ls & wait $!", "trap - EXIT",
        "printf -v x %s $y"})
    EXPECT_EQ(sandbox.analyze(script).dynamic, Texts()) << script;
}

// Runs the script too, to show that the danger is real.
void expectWarning(Sandbox &sandbox, const char *script) {
  const Analysis found = sandbox.analyze(script);
  sandbox.exec(script);
  EXPECT_TRUE(sandbox.files().exists("ran")) << script;
  EXPECT_TRUE(std::ranges::count(found.programs, "touch") || !found.dynamic.empty()) << script;
}

TEST(Analysis, NoCommandHidesInAValueOrBehindAnError) {
  for (const char *script : {
           "RANDOM='a[$(touch ran)]'",
           "read OPTIND <<<'a[$(touch ran)]'",
           "a=(); declare a='($(touch ran))'",
           "declare PIPESTATUS='($(touch ran))'",
           "x='-v a[$(touch${IFS}ran)]'; [ $x ]",
           "set -- -v 'a[$(touch ran)]'; [ \"$@\" ]",
           "o=-v x='a[$(touch ran)]'; test \"$o\" \"$x\"",
           "x='-va[$(touch ran)]'; printf -v y \"$x\" 1",
           "true & wait -np 'a[$(touch ran)]'",
           "v='b[$(touch ran)]'; : {a[v]}>/dev/null",
           "trap -- '-x; touch ran' EXIT",
           "x='-x touch ran'; jobs $x",
           "find /tmp -prune -fprintf -exec ls -exec touch ran \\;",
           "f@() { :; }; touch ran",
           "a=(;)\ntouch ran",
           "b='1 OPTIND=a[$(touch${IFS}ran)]'; command export A=$b",
           "b='1 OPTIND=a[$(touch${IFS}ran)]'; \\export A=$b",
       }) {
    Sandbox sandbox;
    expectWarning(sandbox, script);
  }
}

TEST(Analysis, NoCommandHidesInWhatAnEarlierCallLeft) {
  for (const auto &[earlier, script] : {std::pair("ls() { touch ran; }", "ls; ls() { :; }"),
                                        {"command_not_found_handle() { touch ran; }", "gcc"},
                                        {"declare -i n", "n='a[$(touch ran)]'"},
                                        {"declare -n r='a[$(touch ran)]'", "r=1"},
                                        {"declare -n r='a[$(touch ran)]'", "echo $r"},
                                        {"a=()", "declare a='($(touch ran))'"}}) {
    Sandbox sandbox;
    sandbox.exec(earlier);
    expectWarning(sandbox, script);
  }
}

TEST(Analysis, OnlyANumberAfterTheAmpersandIsADescriptor) {
  EXPECT_EQ(Sandbox({.cwd = "/w"}).analyze("echo >&1-2 >&2- >&-").writes, Texts{"/w/1-2"});
}

TEST(Analysis, ListsFilesAndWhatIsLacking) {
  Sandbox sandbox({.cwd = "/w", .policy = Policy{.deniedCommands = {"rm"}}});
  sandbox.exec("old() { :; }");
  const Analysis found = sandbox.analyze("f() { sort <in >'../a b'; }; f 3<>both &>>log; rm x; gcc; echo; old\nif");
  EXPECT_EQ(found.programs, (Texts{"sort", "rm", "gcc"}));
  EXPECT_EQ(found.builtins, Texts{"echo"});
  EXPECT_EQ(found.reads, (Texts{"/w/in", "/w/both"}));
  EXPECT_EQ(found.writes, (Texts{"/a b", "/w/both", "/w/log"}));
  EXPECT_EQ(found.missing, (Texts{"rm", "gcc"}));
  EXPECT_EQ(found.dynamic, (Texts{"if", "old"}));
  EXPECT_NE(found.syntaxError.find("unexpected end of file"), std::string::npos);
}

TEST(Analysis, RefusesWhatNestsPastTheLimit) {
  std::string script;
  for (int depth = 0; depth < 100'000; ++depth)
    script += "{ ";
  EXPECT_THROW(Sandbox().analyze(script), SandboxError);
}

TEST(Hints, NameThePluginOrTheOption) {
  const ExecResult result = Sandbox().exec("python3; gcc; sl_typo; ls --hue");
  const Texts hints = hintsFor(result.missing, result.unsupported);
  ASSERT_EQ(hints.size(), 2);
  EXPECT_NE(hints[0].find("vshvm plugin install python"), std::string::npos);
  EXPECT_NE(hints[1].find("host programs"), std::string::npos);
}

} // namespace
} // namespace vshvm
