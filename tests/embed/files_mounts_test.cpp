#include "tests/embed/files_helpers.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <thread>

namespace vshvm {
namespace {

using namespace std::string_literals;

Sandbox mounting(const TemporaryDirectory &host, MountMode mode, const std::string &inside = "") {
  return Sandbox({.cwd = "/m", .mounts = {{"/m", host.path + inside, mode}}});
}

// Keeps its files in another sandbox.
class StoreBackend : public FileBackend {
public:
  std::optional<FileInfo> stat(std::string_view path) override {
    std::optional<FileInfo> file;
    errorOf([&] { file = files.lstat(at(path)); });
    return file;
  }
  std::vector<FileEntry> list(std::string_view path) override {
    log += "list ";
    return files.list(at(path));
  }
  size_t read(std::string_view path, uint64_t offset, std::span<char> buffer) override {
    return files.readAt(at(path), offset, buffer.size()).copy(buffer.data(), buffer.size());
  }
  std::string readLink(std::string_view path) override { return files.readLink(at(path)); }
  void createFile(std::string_view path, unsigned mode) override { files.write(at(path), "", mode); }
  void makeDirectory(std::string_view path, unsigned mode) override { files.makeDirectory(at(path), mode); }
  void symlink(std::string_view target, std::string_view path) override { files.symlink(target, at(path)); }
  void link(std::string_view existing, std::string_view path) override { files.link(at(existing), at(path)); }
  void write(std::string_view path, uint64_t offset, std::string_view bytes) override {
    files.writeAt(at(path), offset, bytes);
  }
  void truncate(std::string_view path, uint64_t size) override { files.truncate(at(path), size); }
  void remove(std::string_view path) override { files.remove(at(path)); }
  void rename(std::string_view from, std::string_view to) override { files.rename(at(from), at(to)); }
  void changeMode(std::string_view path, unsigned mode) override { files.changeMode(at(path), mode); }
  void setTimes(std::string_view path, std::optional<FileTime> accessed, std::optional<FileTime> modified) override {
    files.setTimes(at(path), accessed, modified);
  }
  void begin() override { log += "begin "; }
  void commit() override { log += "commit "; }

  Sandbox store{{.cwd = "/store"}};
  FileTree files = store.files();
  std::string log;

private:
  static std::string at(std::string_view path) { return "/store/" + std::string(path); }
};

// It is empty, and acts whenever a file is looked for in it.
struct Meddler final : FileBackend {
  explicit Meddler(std::function<void()> action) : action(std::move(action)) {}

  std::optional<FileInfo> stat(std::string_view path) override {
    if (path.empty())
      return FileInfo{.kind = FileKind::Directory};
    action();
    return std::nullopt;
  }
  std::vector<FileEntry> list(std::string_view) override { return {}; }
  size_t read(std::string_view, uint64_t, std::span<char>) override { return 0; }

  std::function<void()> action;
};

Sandbox mounting(std::shared_ptr<FileBackend> backend, MountMode mode) {
  return Sandbox({.cwd = "/m", .mounts = {{.path = "/m", .mode = mode, .backend = std::move(backend)}}});
}

TEST(Mounts, EveryWritableKindBehavesAsMemoryDoes) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    std::mt19937 random(seed);
    const TemporaryDirectory untouched(kStartingTree), changed(kStartingTree);
    const std::string start = untouched.run(kDescribeTree);
    const auto backend = std::make_shared<StoreBackend>();
    Sandbox memory({.cwd = "/m"});
    run(memory, kStartingTree);
    run(backend->store, kStartingTree);
    Sandbox others[] = {mounting(untouched, MountMode::Overlay), mounting(changed, MountMode::ReadWrite),
                        mounting(backend, MountMode::ReadWrite)};
    for (int call = 0; call < 100; ++call) {
      std::string script;
      for (size_t count = 1 + random() % 6; count > 0; --count)
        script += randomChange(random, true) + "\n";
      script += call % 10 == 9 ? kDescribeTree : "";
      const std::string expected = run(memory, script);
      for (Sandbox &other : others)
        ASSERT_EQ(run(other, script), expected) << "kind " << &other - others << ", seed " << seed << ":\n" << script;
    }
    EXPECT_EQ(changed.run(kDescribeTree), run(memory, kDescribeTree));
    EXPECT_EQ(run(backend->store, kDescribeTree), run(memory, kDescribeTree));
    EXPECT_EQ(untouched.run(kDescribeTree), start);
  }
}

TEST(Mounts, TheyStayInStepWhenOthersInterfere) {
  std::mt19937 random(1);
  const TemporaryDirectory host(kStartingTree);
  Sandbox through = mounting(host, MountMode::ReadWrite), overlay = mounting(host, MountMode::Overlay);
  for (int call = 0; call < 600; ++call) {
    for (Sandbox *sandbox : {&through, &overlay})
      run(*sandbox,
          randomChange(random, true) + "; cat <&3; cd /m; " + randomChange(random, true) + "; ls -R; cd a; exec 3<c");
    if (call % 100 == 0) {
      host.run("rm -rf a b c; "s + kStartingTree);
      const std::string probe = "cd /m; "s + kDescribeTree;
      Sandbox restored = Sandbox::restore(overlay.snapshot());
      ASSERT_EQ(run(restored, probe), run(overlay, probe));
      ASSERT_EQ(run(through, probe), host.run(kDescribeTree));
    }
  }
}

TEST(Mounts, ReadOnlyRefusesEveryChange) {
  const TemporaryDirectory host("mkdir d; echo x >f");
  Sandbox sandbox = mounting(host, MountMode::ReadOnly);
  for (const char *script : {"echo >f", "echo >new", "mkdir e", "rm f", "rmdir d", "mv f g", "chmod 600 f", "touch f",
                             "ln f g", "ln -s f g", "exec 3<f; echo >/dev/fd/3", "chmod 600 /dev/fd/3", "mv f /tmp"})
    EXPECT_TRUE(run(sandbox, script).ends_with(": Read-only file system\n")) << script;
  EXPECT_EQ(run(sandbox, "[ -w f ] || ls; cat f /tmp/f"), "d\nf\nx\nx\n");
  EXPECT_EQ(errorOf([&] { sandbox.files().write("f", ""); }), EROFS);
}

TEST(Mounts, ChangesOnTheHostShowInTheNextCall) {
  for (const MountMode mode : {MountMode::ReadOnly, MountMode::ReadWrite, MountMode::Overlay}) {
    const TemporaryDirectory host("mkdir -p d/e; echo old >f; echo gone >d/e/g; echo kind >k");
    Sandbox sandbox = mounting(host, mode);
    EXPECT_EQ(run(sandbox, "cat f d/e/g k; ls"), "old\ngone\nkind\nd\nf\nk\n");
    host.run("echo longer >new; mv new f; rm -r d k; mkdir k; echo in >k/i; : >added");
    EXPECT_EQ(run(sandbox, "cat f k/i; [ -e d/e/g ] || ls"), "longer\nin\nadded\nf\nk\n");
  }
}

TEST(Mounts, AnOverlayKeepsItsChangesWhateverTheHostDoes) {
  const TemporaryDirectory host("mkdir d; echo a >d/f; echo b >removed; echo c >d/old; seq 1000000 >large");
  Sandbox sandbox = mounting(host, MountMode::Overlay);
  run(sandbox, "echo more >>d/f; rm removed; mv d/old d/new; echo end >>large");
  host.run("rm -r d; echo again >removed");
  EXPECT_EQ(run(sandbox, "ls; cat d/*; tail -n2 large"), "d\nlarge\na\nmore\nc\n1000000\nend\n");
}

TEST(Mounts, TheyNestAndAreSeparateDevices) {
  const TemporaryDirectory outer("mkdir d"), inner;
  Sandbox sandbox = mounting(outer, MountMode::ReadOnly);
  sandbox.files().mount({"/m/d/new/rw", inner.path, MountMode::ReadWrite});
  sandbox.files().mount({"/m/d/new/rw/memory"});
  EXPECT_EQ(run(sandbox, "cd d/new/rw; mkdir -p /tmp/t/s; echo x >/tmp/t/f; ln /tmp/t/{f,g}; ln -s f /tmp/t/l\n"
                         "chmod 640 /tmp/t/f; touch -d @86400 /tmp/t/f; mv /tmp/t .; ls /tmp; : >memory/f\n"
                         "ln t/f memory/g; mv memory other; find . -xdev -type f; rm memory/f\n"
                         "rmdir memory"),
            "ln: failed to create hard link 'memory/g' => 't/f': Invalid cross-device link\n"
            "mv: cannot move 'memory' to 'other': Device or resource busy\n./t/f\n./t/g\n"
            "rmdir: failed to remove 'memory': Device or resource busy\n");
  EXPECT_EQ(inner.run("ls . t; stat -c '%a %h %Y' t/g; cat t/l"), ".:\nt\n\nt:\nf\ng\nl\ns\n640 2 86400\nx\n");
  EXPECT_EQ(outer.run("find"), ".\n./d\n");
  EXPECT_EQ(errorOf([&] { sandbox.files().rename("/m/d/new/rw/t", "/tmp/t"); }), EXDEV);
}

TEST(Mounts, TarAndRgCanStayOnOne) {
  Sandbox sandbox({.mounts = {{"/home/user/d/m"}}});
  EXPECT_EQ(run(sandbox, "echo x | tee d/a >d/m/b; tar cvf /tmp/t --one-file-system d; rg --one-file-system x d"),
            "d/\nd/a\nd/m/\ntar: d/m/: file is on a different filesystem; not dumped\nd/a:x\n");
}

TEST(Mounts, AFileIsNotCopiedOverAnotherNameOfItself) {
  const TemporaryDirectory host("echo kept >f; ln f g");
  Sandbox sandbox = mounting(host, MountMode::ReadWrite);
  sandbox.files().mount({"/again", host.path, MountMode::ReadWrite});
  EXPECT_EQ(run(sandbox, "cp f g; mv f /again/f; cat g"),
            "cp: 'f' and 'g' are the same file\nmv: 'f' and '/again/f' are the same file\nkept\n");
  sandbox.files().mount({"/overlay", host.path});
  EXPECT_EQ(run(sandbox, "cp /overlay/f f; mv /overlay/f f; echo more >>/overlay/f; cp /overlay/f f; cat f"),
            "cp: '/overlay/f' and 'f' are the same file\nmv: '/overlay/f' and 'f' are the same file\nkept\nmore\n");
}

TEST(Mounts, NothingHarmfulIsLeftOnTheHost) {
  const TemporaryDirectory host("echo x >old; chmod 4755 old");
  Sandbox sandbox = mounting(host, MountMode::ReadWrite);
  EXPECT_EQ(run(sandbox, "echo y >>old; install -m 6755 /dev/null new; mkdir -p a/b; ln -s ../.. a/b/up"), "");
  for (const char *script : {"mkfifo p", "ln -s /tmp l", "ln -s .. l", "ln -s a/b/up/.. l", "ln -s ../../x a/l",
                             "mv a/b/up a", "mv a/b b", "ln a/b/up l"})
    EXPECT_TRUE(run(sandbox, script).ends_with(": Operation not permitted\n")) << script;
  EXPECT_EQ(host.run("stat -c %a old new; find . -type l"), "755\n755\n./a/b/up\n");
  sandbox.files().mount(
      {.path = "/free", .hostPath = host.path, .mode = MountMode::ReadWrite, .allowsOutwardLinks = true});
  EXPECT_EQ(run(sandbox, "ln -s /tmp /free/l; readlink l"), "/tmp\n");
}

TEST(Mounts, SwappingADirectoryForALinkLeadsNowhere) {
  const TemporaryDirectory host("mkdir -p in/d out; echo public >in/d/f; echo secret >out/f; ln -s ../out in/l");
  Sandbox sandbox = mounting(host, MountMode::ReadWrite, "/in");
  std::atomic<bool> isDone = false;
  std::thread swapper([&, directory = host.path + "/in/d", link = host.path + "/in/l"] {
    while (!isDone)
      renameat2(AT_FDCWD, directory.c_str(), AT_FDCWD, link.c_str(), RENAME_EXCHANGE);
  });
  std::string seen;
  for (int call = 0; call < 500; ++call)
    seen += run(sandbox, "cat d/f; echo >>d/f; : >d/new; chmod 600 d/f; mv d/new d/moved; rm d/moved");
  isDone = true;
  swapper.join();
  EXPECT_NE(seen.find("public"), std::string::npos);
  EXPECT_EQ(seen.find("secret"), std::string::npos);
  EXPECT_EQ(host.run("ls out; stat -c %a out/f; cat out/f"), "f\n644\nsecret\n");
}

TEST(Mounts, WhatIsWrittenToTheHostCountsAgainstTheLimits) {
  const TemporaryDirectory host("seq 100000 >large; touch $(seq 50)");
  Limits limits;
  limits.fileBytes = 100000;
  limits.fileCount = 20;
  Sandbox sandbox({.cwd = "/m", .mounts = {{"/m", host.path, MountMode::ReadWrite}}, .limits = limits});
  EXPECT_EQ(sandbox.exec("cat * >/dev/null; for i in {1..50}; do seq 10000 >f; rm f; done").limit, "");
  EXPECT_NE(sandbox.exec("yes >f").limit, "");
  EXPECT_LE(sandbox.files().stat("f").size, 100000);
  EXPECT_NE(sandbox.exec("rm f; truncate -s 1G f").limit, "");
  EXPECT_NE(sandbox.exec("touch new{1..30}").limit, "");
  EXPECT_EQ(host.run("ls | wc -l"), "70\n");
}

TEST(Mounts, AForkDoesNotWriteThrough) {
  const TemporaryDirectory host;
  Sandbox parent = mounting(host, MountMode::ReadWrite);
  run(parent, "echo parent >f");
  Sandbox fork = parent.fork();
  EXPECT_EQ(run(fork, "echo fork >>f; mkdir d; cat f"), "parent\nfork\n");
  run(parent, "echo again >>f");
  EXPECT_EQ(host.run("ls; cat f"), "f\nparent\nagain\n");
}

TEST(Mounts, FewHostDescriptorsAreUsed) {
  const TemporaryDirectory host("for i in $(seq 100); do mkdir $i; echo $i >$i/f; done");
  const auto countOpen = [] {
    int count = 0;
    for (int descriptor = 0; descriptor < 1024; ++descriptor)
      count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
  };
  Sandbox sandbox = mounting(host, MountMode::ReadWrite);
  const int idle = countOpen();
  int busy = 0;
  const auto note = [&](std::string_view) { return (busy = countOpen()) > 0; };
  sandbox.exec("for f in */f; do exec {n}<>$f; read -u $n; done; seq 100000", {.onStdout = note});
  EXPECT_TRUE(busy >= idle && busy <= idle + 32 + 14) << busy;
  EXPECT_LE(countOpen(), idle + 32);
  sandbox.exec("for ((i = 10; i <= n; ++i)); do exec {i}>&-; done");
  EXPECT_LE(countOpen(), idle);
}

TEST(Mounts, AnOpenFileStaysItselfFromCallToCallAndInAFork) {
  const TemporaryDirectory host("echo old >f; echo newer >g; ln f kept");
  Sandbox sandbox = mounting(host, MountMode::ReadWrite);
  run(sandbox, "exec 3<f 4>>f");
  Sandbox fork = sandbox.fork();
  host.run("mv g f");
  EXPECT_EQ(run(fork, "cat f - <&3"), "newer\nold\n");
  EXPECT_EQ(run(sandbox, "echo more >&4; cat f kept - <&3"), "newer\nold\nmore\nold\nmore\n");
}

TEST(Mounts, TheEmbeddersOwnLocksOutlastAScriptsUseOfTheFile) {
  const TemporaryDirectory host("echo x >db");
  const int own = open((host.path + "/db").c_str(), O_RDWR), observer = dup(own);
  struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  ASSERT_EQ(fcntl(own, F_SETLK, &range), 0);
  Sandbox sandbox = mounting(host, MountMode::ReadWrite);
  const auto countOpen = [&] { return host.run("ls -l /proc/$PPID/fd | grep -c /db$"); };
  std::string first;
  for (int call = 0; call < 10; ++call) {
    EXPECT_EQ(run(sandbox, "grep -r y .; echo x >>db; flock db true"), "");
    first = call == 0 ? countOpen() : first;
  }
  EXPECT_EQ(countOpen(), first);
  ASSERT_EQ(fcntl(observer, F_OFD_GETLK, &range), 0);
  EXPECT_EQ(range.l_pid, getpid());
  close(own);
  close(observer);
  run(sandbox, "true");
  EXPECT_EQ(countOpen(), "0\n");
}

TEST(Mounts, AFileThatTheHostHasJustMadeOrRemovedCanBeWritten) {
  const TemporaryDirectory host("touch emptied extended");
  Sandbox sandbox = mounting(host, MountMode::ReadWrite);
  const char *changes[] = {"echo host >made", "rm emptied", "rm extended"};
  size_t next = 0;
  // Unlike a host command, this does not make the sandbox look again.
  sandbox.files().mount({.path = "/signal", .backend = std::make_shared<Meddler>([&] { host.run(changes[next++]); })});
  EXPECT_EQ(run(sandbox, "ls -l >/dev/null; [ -e /signal/1 ]; echo a >>made\n"
                         "ls -l >/dev/null; [ -e /signal/2 ]; echo b >emptied\n"
                         "ls -l >/dev/null; [ -e /signal/3 ]; echo c >>extended"),
            "");
  EXPECT_EQ(host.run("cat made emptied extended"), "host\na\nb\nc\n");
}

TEST(Mounts, ABackendsOpenFileIsNotTakenForItsSuccessor) {
  const auto backend = std::make_shared<StoreBackend>();
  Sandbox sandbox = mounting(backend, MountMode::ReadWrite);
  run(sandbox, "echo old >f; exec 3<>f");
  run(backend->store, "echo newer >g; mv g f");
  EXPECT_EQ(run(sandbox, "cat <&3; cat f >&3; cat f"),
            "cat: -: Stale file handle\ncat: write error: Stale file handle\nnewer\n");
}

TEST(Mounts, ABackendHasOneTransactionForEachCallThatUsesIt) {
  const auto backend = std::make_shared<StoreBackend>();
  Sandbox first = mounting(backend, MountMode::ReadWrite), second = mounting(backend, MountMode::ReadWrite);
  backend->log.clear();
  run(first, "echo 1 >>log; echo 2 >>log");
  EXPECT_EQ(backend->log, "begin commit ");
  run(second, "echo 3 >>log");
  EXPECT_EQ(run(first, "echo 4 >>log; cat log"), "1\n2\n3\n4\n");
  backend->log.clear();
  run(first, "cd /tmp; : >f");
  run(first, "ls");
  EXPECT_EQ(backend->log, "");
}

TEST(Mounts, ABackendsFailuresReachTheScriptOrTheHost) {
  struct Faulty final : FileBackend {
    std::optional<FileInfo> stat(std::string_view path) override {
      return FileInfo{.kind = path.empty() ? FileKind::Directory : FileKind::File, .size = 4};
    }
    std::vector<FileEntry> list(std::string_view) override { return {{"b"}, {".."}, {"x/y"}, {""}, {"a"}, {"b"}}; }
    size_t read(std::string_view path, uint64_t, std::span<char>) override {
      if (path == "a")
        throw FileError(ETIMEDOUT);
      if (path == "b")
        return 1000;
      throw std::logic_error("a bug");
    }
  };
  Sandbox sandbox = mounting(std::make_shared<Faulty>(), MountMode::ReadWrite);
  EXPECT_EQ(
      run(sandbox, "cat *; rm a"),
      "cat: a: Connection timed out\ncat: b: Input/output error\nrm: cannot remove 'a': Operation not supported\n");
  EXPECT_THROW(sandbox.exec("cat c"), std::logic_error);
  EXPECT_EQ(run(sandbox, "ls"), "a\nb\n");
}

TEST(Mounts, TheirTextFormIsParsed) {
  const Mount mount = Mount::parse("a:b/c:/work:rw");
  EXPECT_EQ(mount.hostPath + " " + mount.path, "a:b/c /work");
  EXPECT_EQ(mount.mode, MountMode::ReadWrite);
  EXPECT_EQ(Mount::parse(".:/ro").mode, MountMode::Overlay);
  for (const char *text : {"", "a", ":/b", "a:b", "a:/b:rx", "a:ro", "a:/b:ro:rw"})
    EXPECT_THROW(Mount::parse(text), SandboxError) << text;
}

} // namespace
} // namespace vshvm
