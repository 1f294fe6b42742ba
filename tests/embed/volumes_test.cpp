#include "tests/embed/files_helpers.h"

#include <vshvm/tools.h>
#include <vshvm/volume.h>

namespace vshvm {
namespace {

struct Volumes : testing::Test {
  Sandbox open() const { return Sandbox({.mounts = {volume.mount()}}); }
  std::string once(std::string_view script) const {
    Sandbox sandbox = open();
    return run(sandbox, script);
  }
  // The second runs to its end in the middle of the first, which has written by then and commits last.
  std::string interleave(const std::string &first, const std::string &second) const {
    Sandbox sandbox = open();
    sandbox.addCommand({.name = "meanwhile", .run = [&](const CommandContext &) { return once(second), 0; }});
    return run(sandbox, first + "\nmeanwhile");
  }

  const TemporaryDirectory folder;
  const Volume volume{folder.path + "/volume"};
};

TEST_F(Volumes, RandomChangesLastJustAsTheyDoInMemory) {
  const std::string describe = kDescribeTree + std::string("; find . -printf '%p %n\\n' | sort");
  for (unsigned seed = 0; seed < 24; ++seed) {
    std::mt19937 random(seed);
    const Volume own = volume.container(std::to_string(seed));
    Sandbox memory, stored({.mounts = {own.mount()}});
    // Another container's commit makes this one do its edits again.
    const auto disturb = [&](const CommandContext &) { return seed % 2 && !once("echo >> log").empty(); };
    stored.addCommand({.name = "disturb", .run = disturb});
    for (int call = 0; call < 12; ++call) {
      std::string script = call ? "" : kStartingTree;
      for (int step = 0; step < 8; ++step)
        script += '\n' + randomChange(random, /*makesHardLinks=*/true);
      ASSERT_EQ(run(stored, script + "\ndisturb"), run(memory, script)) << script;
    }
    Sandbox reopened({.mounts = {own.mount()}});
    ASSERT_EQ(run(reopened, describe), run(memory, describe)) << seed;
  }
  volume.check();
}

TEST_F(Volumes, RandomWritesAcrossBlocksKeepEveryByte) {
  for (const unsigned seed : {1, 2}) {
    std::mt19937 random(seed);
    Sandbox memory, stored = open();
    for (int call = 0; call < 40; ++call) {
      std::string script = call ? "" : ": > f\n";
      for (unsigned steps = random() % 5; steps-- > 0;) {
        const std::string place = std::to_string(random() % 2 ? random() % 150'000 : random() % 5 * 32768);
        const std::string bytes = "seq " + std::to_string(random() % 12'000);
        const std::string changes[] = {"truncate -s " + place + " f", bytes + " >> f",
                                       bytes + " | dd of=f oflag=seek_bytes conv=notrunc status=none seek=" + place};
        script += changes[random() % std::size(changes)] + "; cksum f\n";
      }
      ASSERT_EQ(run(stored, script), run(memory, script));
      ASSERT_EQ(once("cksum f"), run(memory, "cksum f")) << script;
    }
  }
}

TEST_F(Volumes, ALargeCallAndItsTimesLast) {
  const std::string sum = once("seq 2000000 | tee f | md5sum; touch -d @1000000000.123456789 f; truncate -s 3G hole");
  EXPECT_EQ(once("md5sum < f; stat -c '%.9Y' f; stat -c %s hole"), sum + "1000000000.123456789\n3221225472\n");
}

TEST_F(Volumes, ContainersCannotSeeEachOther) {
  once("echo secret > f");
  Sandbox other({.mounts = {volume.container("other").mount("/v")}});
  EXPECT_EQ(run(other, "ls -A /v /v/..//v; echo 1 > /v/g"), "/v:\n\n/v/..//v:\n");
  ASSERT_EQ(volume.containers().size(), 2U);
  EXPECT_EQ(volume.containers()[0].bytes, 7U);
  volume.container("other").destroy();
  once("mkdir takes-its-number");
  EXPECT_THROW(other.exec("ls /v"), SandboxError);
  EXPECT_EQ(once("cat f"), "secret\n");
}

TEST_F(Volumes, NobodySeesPartOfACall) {
  interleave("echo 1 > a", "ls > seen");
  EXPECT_EQ(once("cat seen; ls"), "seen\na\nseen\n");
}

TEST_F(Volumes, CallsThatOverlapLoseNothing) {
  interleave("mkdir -p d; echo first >> d/log; echo a > f", "mkdir -p d; echo second >> d/log; echo longer > f");
  EXPECT_EQ(once("cat d/log f"), "second\nfirst\na\n");
  interleave("echo new > d/n; rm -f f", "rm -r d f");
  EXPECT_EQ(once("cat d/*"), "new\n");
  interleave("rm -r d", "echo kept > d/k");
  EXPECT_EQ(once("cat d/*"), "kept\n");
  once("mkdir x y");
  EXPECT_THROW(interleave("mv x y", "mv y x"), SandboxError);
  EXPECT_EQ(once("find x y 2>/dev/null"), "x\nx/y\n");
}

TEST_F(Volumes, AConflictKeepsNothingOfTheCallAndSaysSo) {
  EXPECT_THROW(interleave("echo > other; echo > name", "mkdir name"), SandboxError);
  EXPECT_EQ(once("ls -F"), "name/\n");
}

TEST_F(Volumes, AForkOnlyReads) {
  Sandbox original = open();
  original.exec("echo 1 > f");
  Sandbox fork = original.fork();
  EXPECT_EQ(run(fork, "echo 2 >> f; cat f"), "1\n2\n");
  EXPECT_EQ(once("cat f"), "1\n");
}

TEST_F(Volumes, AChildProcessCannotUseItsParents) {
  const auto tryInChild = [&] {
    try {
      once("echo > f");
    } catch (const SandboxError &error) {
      std::cerr << error.what();
    }
    _exit(0);
  };
  EXPECT_EXIT(tryInChild(), testing::ExitedWithCode(0), "opened before fork");
  EXPECT_EQ(once("ls"), "");
}

TEST_F(Volumes, AChildProcessCanOpenItAgain) {
  auto holder = std::make_unique<Sandbox>(open());
  run(*holder, "exec 9> lock; flock 9");
  const auto useInChild = [&] {
    holder.reset();
    {
      Sandbox own({.mounts = {Volume(folder.path + "/volume").mount()}});
      std::cerr << run(own, "echo child >> log; flock -n lock true || echo still locked");
    }
    _exit(0);
  };
  once("echo before >> log");
  EXPECT_EXIT(useInChild(), testing::ExitedWithCode(0), "still locked");
  EXPECT_EQ(folder.run("ls"), "volume\nvolume-shm\nvolume-wal\n");
  EXPECT_EQ(once("echo after >> log; cat log"), "before\nchild\nafter\n");
  volume.check();
}

TEST_F(Volumes, ALockLastsFromCallToCallWhileItsFileIsOpen) {
  const std::string probe = "flock -n lock cat f || echo locked";
  Sandbox holder = open();
  run(holder, "exec 9> lock; flock 9; echo 1 > f");
  EXPECT_EQ(once(probe), "locked\n");
  run(holder, "echo 2 > f; echo 9 >&9; exec 9>&-");
  EXPECT_EQ(once(probe + "; cat lock"), "2\n9\n");
  {
    Session other = holder.session();
    run(other, "exec 9> lock; flock 9");
    EXPECT_EQ(once(probe), "locked\n");
  }
  EXPECT_EQ(once(probe), "2\n");
}

TEST_F(Volumes, OfManyLocksOnlyThoseStillOpenOutlastTheCall) {
  Sandbox holder = open();
  run(holder, "exec 8> shared 9> own; flock -s 8; for i in {1..1100}; do flock f$i true; done; flock 9");
  EXPECT_EQ(once("for f in f1 f1100 own shared; do flock -n $f echo $f; flock -ns $f echo -s $f; done; true"),
            "f1\n-s f1\nf1100\n-s f1100\n-s shared\n");
}

TEST_F(Volumes, AReaderOfFormat1FollowsAnothersMigration) {
  folder.run("gzip -dc " VSHVM_SOURCE_DIR "/tests/cli/format-1.volume.gz > old");
  Sandbox reader({.mounts = {Volume(folder.path + "/old", "kept").mount("/v", MountMode::ReadOnly)}});
  EXPECT_EQ(run(reader, "cat /v/hard"), "one\n");
  Sandbox({.mounts = {Volume(folder.path + "/old", "kept").mount()}}).exec("echo two >> hard");
  EXPECT_EQ(run(reader, "cat /v/hard"), "one\ntwo\n");
}

TEST_F(Volumes, AnOpenFileLastsThroughAMergeButNotItsReplacement) {
  Sandbox sandbox = open();
  sandbox.addCommand({.name = "meanwhile", .run = [&](const CommandContext &) { return once("echo b >> log"), 0; }});
  run(sandbox, "exec 3>> log; echo a >&3; meanwhile");
  EXPECT_EQ(run(sandbox, "echo c >&3; cat log"), "b\na\nc\n");
  once("rm log; echo new > log");
  EXPECT_NE(run(sandbox, "echo d >&3").find("Stale file handle"), std::string::npos);
  EXPECT_EQ(once("cat log"), "new\n");
}

TEST_F(Volumes, ACallFailsIfAnotherSessionsCommitLostItsWrites) {
  once("echo 1 > f");
  Sandbox sandbox = open();
  Session other = sandbox.session();
  const auto conflict = [&](std::string_view) {
    once("echo 2 > f");
    EXPECT_THROW(other.exec("printf x 1<> f"), SandboxError);
    return true;
  };
  EXPECT_THROW(sandbox.exec("echo > lost; echo now; sleep .03; echo > later", {.onStdout = conflict}), SandboxError);
  EXPECT_EQ(run(sandbox, "ls; cat f"), "f\n2\n");
}

TEST_F(Volumes, WhatACallHasReadIsRememberedOverAnotherSessionsCommit) {
  const std::string count = "n=$(cat count); echo now; sleep .03; echo $((n + 1)) > count";
  once("echo 0 > count");
  Sandbox sandbox = open();
  Session other = sandbox.session();
  std::string meanwhile = "echo >> log";
  const auto interrupt = [&](std::string_view) {
    other.exec("echo >> log");
    once(meanwhile);
    return true;
  };
  sandbox.exec(count, {.onStdout = interrupt});
  meanwhile = "echo 5 > count";
  EXPECT_THROW(sandbox.exec(count, {.onStdout = interrupt}), SandboxError);
  EXPECT_EQ(run(sandbox, "cat count; echo 6 > count"), "5\n");
}

TEST_F(Volumes, WhatOneCallWritesIsLimited) {
  Sandbox sandbox({.mounts = {Volume(folder.path + "/small", "a", {.callBytes = 100'000}).mount()}});
  EXPECT_NE(run(sandbox, "while seq 1000 > f; do :; done").find("quota"), std::string::npos);
  EXPECT_EQ(run(sandbox, "echo a > f; cat f"), "a\n");
}

TEST_F(Volumes, AModelIsToldOfThem) {
  const Mount mounts[] = {volume.mount()};
  EXPECT_NE(describeSandbox(open(), mounts).find("so keep notes, in: /home/user"), std::string::npos);
}

} // namespace
} // namespace vshvm
