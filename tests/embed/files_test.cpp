#include "embed/files/tree_snapshot.h"
#include "embed/host_caller.h"
#include "tests/embed/files_helpers.h"

#include <thread>

namespace vshvm {
namespace {

using namespace std::string_literals;

TEST(FileTree, ReadsAndWrites) {
  Sandbox sandbox;
  const FileTree files = sandbox.files();
  files.write("a/b/f", "one\0"s, 0400);
  files.append("a/b/f", "two");
  files.writeAt("a/b/f", 9, "!");
  EXPECT_EQ(files.read("/home/user/a/b/f"), "one\0two\0\0!"s);
  files.truncate("a/b/f", 6);
  EXPECT_EQ(files.readAt("a/b/f", 4, 100), "tw");
  files.symlink("b/f", "a/l");
  files.link("a/b/f", "a/h");
  files.setTimes("a/l", {}, FileTime(std::chrono::seconds(60)));
  EXPECT_EQ(run(sandbox, "stat -c '%a %h %Y' a/h"), "400 2 60\n");
  EXPECT_EQ(files.lstat("a/l").kind, FileKind::Symlink);
  EXPECT_EQ(files.stat("a/l").size, 6);
  EXPECT_EQ(files.readLink("a/l") + files.realPath("a/l"), "b/f/home/user/a/b/f");
  files.rename("a/h", "a/g");
  EXPECT_EQ(files.list("a"), (std::vector<FileEntry>{{"b", FileKind::Directory}, {"g"}, {"l", FileKind::Symlink}}));
  EXPECT_EQ(errorOf([&] { files.remove("a"); }), ENOTEMPTY);
  EXPECT_EQ(errorOf([&] { files.read("a"); }), EISDIR);
  EXPECT_EQ(errorOf([&] { files.read("/dev/zero"); }), EINVAL);
  EXPECT_EQ(errorOf([&] { files.removeAll("a/.."); }), EINVAL);
  files.removeAll("a");
  files.removeAll("a");
  EXPECT_FALSE(files.exists("a"));
  EXPECT_EQ(errorOf([&] { files.stat("a"); }), ENOENT);
}

TEST(FileTree, NamesAndBytesCountAgainstTheLimits) {
  Limits limits;
  limits.fileBytes = 10000;
  limits.fileCount = 3;
  Sandbox sandbox({.limits = limits});
  EXPECT_EQ(sandbox.exec("for i in {1..9}; do mkdir d; seq 2000 >d/f; ln d/f g; echo 1<>g; rm -r d g; done").limit, "");
  EXPECT_NE(sandbox.exec("seq 2000 >f; cp f g").limit, "");
  EXPECT_NE(sandbox.exec("rm -f f g; rmdir /tmp; touch a b c d").limit, "");
  EXPECT_EQ(run(sandbox, "ls"), "a\nb\nc\n");
}

TEST(LazyFiles, AreFetchedOnceAndOnlyWhenNeeded) {
  Sandbox sandbox;
  int fetches = 0;
  const auto fetch = [&](const FileReply &reply) { reply.send("fetch " + std::to_string(++fetches) + "\n"); };
  sandbox.files().addLazy("d/sized", fetch, {.size = 8});
  for (const char *name : {"unsized", "removed", "replaced"})
    sandbox.files().addLazy(name, fetch);
  Sandbox fork = sandbox.fork();
  EXPECT_EQ(run(sandbox, "[ -f unsized ] && ls u* && rm removed && : >replaced && mv d e; stat -c %s e/sized"),
            "unsized\n8\n");
  EXPECT_EQ(fetches, 0);
  EXPECT_EQ(run(sandbox, "echo more >>e/sized; cat e/sized; stat -c %s unsized"), "fetch 1\nmore\n8\n");
  EXPECT_EQ(run(fork, "cat d/sized unsized"), "fetch 1\nfetch 2\n");
}

TEST(LazyFiles, OnlyTheReadersWait) {
  Sandbox sandbox;
  std::optional<FileReply> pending;
  std::thread answerer;
  sandbox.files().addLazy("slow", [&](FileReply reply) { pending = std::move(reply); });
  const ExecResult first = sandbox.exec("cat slow >a & cat slow >b & timeout 0.01 cat slow; echo $?");
  EXPECT_EQ(first.out, "124\n");
  answerer = std::thread([&] { pending->send("late\n"); });
  EXPECT_EQ(run(sandbox, "wait; cat a b"), "late\nlate\n");
  answerer.join();
}

TEST(LazyFiles, AFailureIsAnErrorAndTheNextReaderTriesAgain) {
  Sandbox sandbox;
  int attempt = 0;
  sandbox.files().addLazy("f",
                          [&](const FileReply &reply) {
                            if (++attempt == 1)
                              reply.fail(ETIMEDOUT);
                            else if (attempt == 3)
                              throw std::logic_error("a bug");
                            else if (attempt == 4)
                              reply.send("longer than was said");
                          },
                          {.size = 1});
  EXPECT_EQ(run(sandbox, "cat f f"), "cat: f: Connection timed out\ncat: f: Input/output error\n");
  EXPECT_THROW(sandbox.exec("cat f"), std::logic_error);
  EXPECT_EQ(run(sandbox, "wc -c f"), "20 f\n");
}

TEST(PathPolicies, AHiddenPathLooksTheSameWhetherOrNotItExists) {
  const std::string setUp = "mkdir -p w/d other; echo x >w/f; ln -s ../w/d/secret other/link;";
  const std::string secrets = "mkdir -p w/d/secret/deep; echo key | tee w/.env >w/d/secret/key; ln w/f w/d/secret/f";
  const std::string probes = R"(
    ls -aR w; find w -printf '%p %n\n'; du -a w; tree -a w; shopt -s dotglob globstar; echo w/** w/.env* w/*/secret/*
    grep -r key .; cat w/.env other/link/key w/d/secret/../../f; cd w/d/secret; stat -L -c %h /dev/fd/3 3<w/f
    ln w/.env h; ln -s w/.env s; cat s; realpath -e s; tar cf - w | tar tf -; cp -a w /tmp/copy; ls -AR /tmp/copy
    echo >w/.env; mkdir w/d/secret; mv w/f w/.env; mv w v; mv w/d e; mv w /tmp; rmdir w/d; mkdir e; mv -T e w/d
    chmod -R 700 w; rm -r w; ls -AR w)";
  const Policy policy{.paths = {.hidden = {"/m/w/.env", "/m/w/d/secret/"}}};
  for (const bool isMounted : {false, true}) {
    std::string seen[2];
    for (const bool hasSecrets : {false, true}) {
      const TemporaryDirectory host;
      Sandbox sandbox({.cwd = "/m", .mounts = {{"/m", isMounted ? host.path : "", MountMode::ReadWrite}}});
      ASSERT_EQ(run(sandbox, setUp + (hasSecrets ? secrets : "")), "");
      Session session = sandbox.session({.cwd = "/m", .policy = policy});
      seen[hasSecrets] = run(session, probes);
      if (hasSecrets) {
        EXPECT_EQ(run(sandbox, "cat w/.env w/d/secret/key; stat -c %a w/.env"), "key\nkey\n644\n");
      }
    }
    EXPECT_EQ(seen[0], seen[1]);
    EXPECT_NE(seen[1].find("cat: w/.env: No such file or directory"), std::string::npos);
  }
}

TEST(PathPolicies, ARuleHoldsHoweverThePlaceIsReached) {
  Sandbox sandbox;
  run(sandbox, "mkdir -p /p/ro/rw /p/x; echo 'echo ran' | tee /p/ro/f /p/x/s >/tmp/s; chmod +x /p/x/s /tmp/s");
  const PathPolicy paths{{{"/", PathAccess::ReadWrite},
                          {"/p/ro", PathAccess::Read},
                          {"/p/ro/rw", PathAccess::ReadWrite},
                          {"/p/x", PathAccess::ReadWriteExecute}}};
  Session session = sandbox.session({.cwd = "/tmp", .policy = Policy{paths}});
  for (const char *script : {"echo >/p/ro/f", "ln -s /p/ro l; rm l/f", "cd /p/ro/rw; touch ../g", "chmod 0 /p/ro/f",
                             "echo 3</p/ro/f >/dev/fd/3", "touch /p/x/../ro/f"})
    EXPECT_TRUE(run(session, script).ends_with(": Read-only file system\n")) << script;
  EXPECT_EQ(run(session, "cd /tmp; ln /p/ro/f h; mv /p /q; ./s; cp /bin/ls .; ./ls; [ -x s ] || /p/x/s; : >/p/ro/rw/f"),
            "ln: failed to create hard link 'h' => '/p/ro/f': Invalid cross-device link\n"
            "mv: cannot move '/p' to '/q': Device or resource busy\n"
            "bash: line 1: ./s: Permission denied\nbash: line 1: ./ls: Permission denied\nran\n");
}

TEST(PathPolicies, ASecondPolicyOnlyNarrows) {
  Sandbox sandbox;
  run(sandbox, "mkdir -p /p/a; echo x >/p/target; ln -s target /p/link; exec 3</home/user 4>/tmp/f 4</tmp/f");
  sandbox.restrict({{{{"/p", PathAccess::Read}}, {"/p/link"}}});
  sandbox.restrict({{{{"/", PathAccess::Read}, {"/p/a", PathAccess::ReadWriteExecute}}}});
  EXPECT_EQ(run(sandbox, "ls /p; { : >/p/a/f || : >/tmp/g || : >/dev/fd/4; } 2>/dev/null || echo refused"),
            "a\nrefused\n");
  EXPECT_THROW(sandbox.restrict({{.hidden = {"relative"}}}), SandboxError);
}

std::string describe(const std::vector<FileChange> &changes) {
  std::string text;
  for (const FileChange &change : changes)
    text += "+~-"[static_cast<int>(change.action)] + change.path + " ";
  return text;
}

TEST(Changes, ListsWhatDiffersAndNothingElse) {
  const TemporaryDirectory host(kStartingTree);
  Sandbox sandbox({.cwd = "/m", .mounts = {{"/m", host.path}}});
  run(sandbox, "echo x >/tmp/f; ln /tmp/f /home/user/g");
  sandbox.files().addLazy("/tmp/lazy", [](const FileReply &reply) { reply.send("read"); });
  const Sandbox before = sandbox.fork();
  run(sandbox, "grep -r x . /tmp; touch c; cp a/b /tmp/t; mv /tmp/t a/b; mkdir e; rmdir e");
  host.run(": >a/by-the-host");
  EXPECT_EQ(describe(sandbox.diff(before)), "");
  run(sandbox, "echo >>/tmp/f; chmod 600 c; mv a/a z; rm b/c; mkdir b/c");
  EXPECT_EQ(describe(sandbox.diff(before)),
            "~/home/user/g -/m/a/a -/m/a/a/c -/m/b/c +/m/b/c ~/m/c +/m/z +/m/z/c ~/tmp/f ");
  EXPECT_EQ(
      describe(Sandbox({.files = {{"/tmp/a", "1"}, {"/tmp/b", "2"}}}).diff(Sandbox({.files = {{"/tmp/b", "2"}}}))),
      "+/tmp/a ");
}

// A patch cannot make or remove an empty directory.
void expectPatchApplies(const std::string &start, const std::string &script,
                        std::initializer_list<const char *> tools) {
  const std::string describeFiles = "find . -depth -type d -empty -delete;"s + kDescribeTree;
  for (const char *tool : tools) {
    const TemporaryDirectory host("mkdir tree; cd tree; " + start);
    Sandbox sandbox({.cwd = "/m", .mounts = {{"/m", host.path + "/tree"}, {"/out", host.path, MountMode::ReadWrite}}});
    const Sandbox before = sandbox.fork();
    run(sandbox, script);
    const std::string patch = sandbox.patch(before, "/m/"), expected = run(sandbox, describeFiles);
    sandbox.files().write("/out/patch", patch);
    EXPECT_EQ(host.run("cd tree; "s + tool + " <../patch;" + describeFiles), expected) << tool << "\n" << patch;
  }
}

constexpr const char *kGitApply = "GIT_CEILING_DIRECTORIES=$OLDPWD git apply --whitespace=nowarn";

TEST(Changes, APatchNamesWhatGitIgnores) {
  Sandbox sandbox({.files = {{".git/HEAD", ""}, {".gitignore", "*.log\n"}}});
  const Sandbox before = sandbox.fork();
  run(sandbox, "echo x | tee a.log b");
  EXPECT_TRUE(sandbox.patch(before, "/home/user").starts_with("# the patch leaves out what git ignores: a.log\ndiff "));
}

TEST(Changes, GitAndPatchApplyThePatch) {
  expectPatchApplies(
      R"(seq 100 >text; printf 'a\0b\nc' >binary; printf 'a\r\nb\r\n' >crlf; touch empty filled mode
                        seq 3 | tee emptied gone 'a b' becomes-link >both; ln -s text link; ln -s text unlinked)",
      R"(sed -i '5d;9s/$/x/;50a new' text; printf end >>text; printf '\0\377\n' >>binary; sed -i s/b/c/ crlf
                        rm empty gone unlinked; echo x >filled; : >emptied; chmod +x mode both; echo 4 | tee -a both >>'a b'
                        ln -sfn crlf link; ln -sf text becomes-link; mkdir -p d/e; : >d/new-empty; ln -s ../text d/l
                        for name in 'x y' $'t\tab' $'new\nline' 'q"\' é -; do echo odd >"d/e/$name"; done)",
      {kGitApply, "patch -s -p1"});
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    std::string script = "echo >>c\n";
    for (int step = 0; step < 60; ++step)
      script += randomChange(random, false) + "\n";
    expectPatchApplies(kStartingTree, script, {kGitApply});
  }
}

TEST(TreeSnapshots, HoldEverythingAndGrantNothing) {
  const TemporaryDirectory shown(kStartingTree), writable(": >private");
  Sandbox sandbox({.mounts = {{"/m", shown.path}, {"/rw", writable.path, MountMode::ReadWrite}, {"/rw/d/memory"}}});
  sandbox.files().addLazy("lazy", [](const FileReply &reply) { reply.send("fetched"); });
  sandbox.files().remove("/usr/bin/tac");
  run(sandbox, "truncate -s 1T sparse; echo end >>sparse; mkfifo p; echo x >f; ln f /tmp/g; ln -s f l; chmod 4711 f\n"
               "cp /bin/seq copy; touch -d @-5.25 f; rm /m/c; : >/rw/d/memory/kept");
  Sandbox restored = Sandbox::restore(sandbox.snapshot());
  const std::string probe = "stat -c '%N %F %i %a %h %s %b %x %y %z %U' * /tmp/g /dev/*l; tail -c4 sparse; ./copy 1\n"
                            "cat lazy; tac; (cd /m;"s +
                            kDescribeTree + ")";
  const std::string expected = run(sandbox, probe);
  shown.run("rm -r *");
  EXPECT_EQ(run(restored, probe), expected);
  EXPECT_EQ(run(restored, ": >/rw/new; echo y >>f; cat /tmp/g; find /rw"),
            "x\ny\n/rw\n/rw/d\n/rw/d/memory\n/rw/d/memory/kept\n/rw/new\n");
  EXPECT_EQ(writable.run("ls"), "private\n");
}

struct Tree {
  explicit Tree(Args commands) : commands(commands), fileSystem(baseFor(commands)) {}

  // A base is never freed, so these stay reachable.
  static const FileSystem &baseFor(Args commands) {
    static auto &bases = *new std::map<const void *, const FileSystem *>;
    const FileSystem *&base = bases[commands.data()];
    return *(base = base ? base : new FileSystem(FileSystem::makeBase(commands, 0)));
  }
  std::string save() const {
    SnapshotWriter body, whole;
    saveFiles(fileSystem, commands, body);
    body.appendTo(whole);
    return whole.bytes;
  }
  void load(std::string_view bytes) {
    SnapshotReader reader(bytes);
    reader.readPool();
    loadFiles(fileSystem, commands, reader, /*hasOwners=*/true);
  }

  Args commands;
  FileSystem fileSystem;
  HostCaller host{0, kRootInode};
  Files files{fileSystem, host};
};

constexpr std::string_view kOldCommands[] = {"cat", "dropped", "ls", "rm"},
                           kNewCommands[] = {"added", "cat", "ls", "rm", "z"};

TEST(TreeSnapshots, KnowCommandsByName) {
  Tree old(kOldCommands), recent(kNewCommands);
  old.files.unlink("/bin/rm");
  old.files.link("/bin/cat", "/tmp/cat");
  recent.fileSystem.removeProgram("ls", 0);
  recent.load(old.save());
  std::string listing;
  const auto entries = recent.files.list("/bin");
  for (const DirectoryEntry &entry : *entries)
    listing += std::string(entry.name) + std::to_string(recent.files.stat("/bin/" + entry.name)->program);
  EXPECT_EQ(listing, "added1cat2z5");
  EXPECT_EQ(recent.files.stat("/tmp/cat")->program, 2);
}

TEST(TreeSnapshots, ADamagedOneIsRefusedOrGivesASoundTree) {
  Tree original(kOldCommands);
  original.files.makeDirectories("/tmp/a/b");
  original.fileSystem.write(original.files.open("/tmp/a/f", kOpenReplace)->id, 5000, "bytes", 0);
  original.files.link("/tmp/a/f", "/tmp/g");
  const std::string sound = original.save();
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string bytes = sound.substr(0, round % 10 ? sound.size() : random() % sound.size() + 1);
    for (size_t count = 1 + random() % 2; count > 0; --count)
      bytes[random() % bytes.size()] = static_cast<char>(random() % (round % 2 ? 256 : 40));
    Tree tree(kOldCommands);
    try {
      tree.load(bytes);
    } catch (const SandboxError &) {
      ++refused;
    }
    Tree again(kOldCommands);
    again.load(tree.save());
    again.files.rename("/tmp/a", "/home/a");
    again.files.unlink("/tmp/g");
    ASSERT_EQ(again.files.stat("/")->id, kRootInode);
  }
  EXPECT_TRUE(refused > 1000 && refused < 4900) << refused;
}

} // namespace
} // namespace vshvm
