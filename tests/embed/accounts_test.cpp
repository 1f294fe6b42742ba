#include "tests/embed/files_helpers.h"

#include <vshvm/volume.h>

namespace vshvm {
namespace {

Sandbox asRoot(SandboxOptions options = {}) {
  options.user = "root";
  return Sandbox(options);
}

TEST(Accounts, AreChosenAsDockerChoosesThem) {
  Sandbox sandbox = asRoot();
  run(sandbox, "echo ann:x:1501:1502::/home/ann:/bin/sh >>/etc/passwd; echo ops:x:1600:bob,ann >>/etc/group");
  const auto describe = [&](const char *user) {
    Session session = sandbox.session({.user = user});
    return run(session, "echo $UID ${GROUPS[*]} $USER $HOME $(bash -c 'echo $EUID')");
  };
  EXPECT_EQ(describe("ann"), "1501 1502 1600 ann /home/ann 1501\n");
  EXPECT_EQ(describe("1501"), describe("ann"));
  EXPECT_EQ(describe("ann:ops"), "1501 1600 ann /home/ann 1501\n");
  EXPECT_EQ(describe("77:88"), "77 88 77 / 77\n");
  for (const char *wrong : {"", "bob", "ann:", "ann:none", "-1", "4294967295"})
    EXPECT_THROW(describe(wrong), SandboxError) << wrong;
}

TEST(Accounts, CarryOverToForksSessionsAndSnapshots) {
  Sandbox sandbox = asRoot({.files = {{"/made", "by the host"}}});
  run(sandbox, "mkdir /d; chown 5:6 /d; ln -s x /d/l; chown -h 7:8 /d/l; exec 2>/dev/null");
  const std::string script = "echo $UID $HOME; stat -c %u:%g /made /d /d/l /etc";
  const std::string expected = "0 /root\n0:0\n5:6\n7:8\n0:0\n";
  Sandbox fork = sandbox.fork(), restored = Sandbox::restore(sandbox.snapshot());
  Session session = sandbox.session();
  EXPECT_EQ(run(fork, script), expected);
  EXPECT_EQ(run(restored, script), expected);
  EXPECT_EQ(run(session, script), expected);
  EXPECT_EQ(restored.files().stat("/d").owner, (FileOwner{5, 6}));
  restored.changeUser("user");
  EXPECT_EQ(run(restored, script), "1000 /home/user\n0:0\n5:6\n7:8\n0:0\n");
}

TEST(Accounts, PermissionBitsFollowTheFirstClassThatFits) {
  std::mt19937 random(1);
  Sandbox sandbox = asRoot({.files = {{"/tmp/f", ""}}});
  run(sandbox, "echo ann:x:1:1::/:/bin/sh >/etc/passwd; echo two:x:2:ann >/etc/group");
  Session ann = sandbox.session({.user = "ann"});
  for (int round = 0; round < 300; ++round) {
    const unsigned mode = random() % 01000;
    const FileOwner owner{static_cast<uint32_t>(random() % 3), static_cast<uint32_t>(random() % 4)};
    sandbox.files().changeOwner("/tmp/f", owner);
    sandbox.files().changeMode("/tmp/f", mode);
    unsigned bits = mode;
    if (owner.user == 1)
      bits = mode >> 6;
    else if (owner.group == 1 || owner.group == 2)
      bits = mode >> 3;
    const std::string expected = std::to_string(bits & 7) + ' ' + std::to_string(bits & 6) + '\n';
    ASSERT_EQ(run(ann, "f=/tmp/f t=0 o=0; [ -r $f ] && t=4; [ -w $f ] && t=$((t+2)); [ -x $f ] && t=$((t+1));"
                       "{ true <$f && o=4; true >>$f && o=$((o+2)); } 2>/dev/null; echo $t $o"),
              expected);
  }
}

TEST(Accounts, OthersFilesAreSafeInAStickyDirectory) {
  Sandbox sandbox;
  Session other = sandbox.session({.user = "7:7"});
  run(sandbox, "umask 0; echo kept >/tmp/f; cp /usr/bin/id /tmp/id; chmod 4777 /tmp/id");
  EXPECT_EQ(
      run(other, "cd /tmp; touch g; rm -f f; mv f h; mv g f; chmod 600 f; chown 7 f; chgrp 8 g; ln id id2; cat f"),
      "rm: cannot remove 'f': Operation not permitted\n"
      "mv: cannot move 'f' to 'h': Operation not permitted\n"
      "mv: cannot move 'g' to 'f': Operation not permitted\n"
      "chmod: changing permissions of 'f': Operation not permitted\n"
      "chown: changing ownership of 'f': Operation not permitted\n"
      "chgrp: changing group of 'g': Operation not permitted\n"
      "ln: failed to create hard link 'id2' => 'id': Operation not permitted\nkept\n");
  EXPECT_EQ(run(other, "cat /usr/bin/bash >/tmp/id; stat -c %a /tmp/id"), "777\n");
}

TEST(Accounts, SignalsAndProcStopAtAnotherUser) {
  Sandbox sandbox;
  EXPECT_EQ(run(sandbox, "sudo -u nobody sleep 9 & sleep 0.01; p=$(pgrep -u nobody sleep);"
                         "{ kill $p; cat /proc/$p/environ; ls /proc/$p/fd; } 2>&1 | grep -o '[OP][a-z ]*$';"
                         "ps -o user= -p $p; sudo kill $p; wait $!"),
            "Operation not permitted\nPermission denied\nPermission denied\nnobody\n");
}

TEST(Root, GetsPastNoPathPolicy) {
  const PathPolicy paths{{{"/ro", PathAccess::Read}, {"/data", PathAccess::ReadWrite}, {"/dev", PathAccess::Read}},
                         {"/secret", "/proc/meminfo"}};
  Sandbox sandbox = asRoot({.files = {{"/ro/f", "kept"}, {"/secret/f", "hidden"}, {"/data/", ""}}});
  run(sandbox, "exec 5</secret/f");
  sandbox.restrict({.paths = paths});
  const Sandbox before = sandbox.fork();
  for (const char *script : {"echo >/ro/f",
                             "rm /ro/f",
                             "chmod 777 /ro/f",
                             "chown 5 /ro/f",
                             "touch /ro/f",
                             "mv /ro /moved",
                             "ln /ro/f /data/f",
                             "mknod /ro/null c 1 3",
                             "exec 6</ro/f; chown 5 /proc/self/fd/6",
                             "echo >/proc/self/fd/6",
                             "chmod 0 /dev/null",
                             "chmod 0 /dev/fd/7 7</dev/zero",
                             "cat /secret/f",
                             "cat /proc/self/cwd/../../secret/f",
                             "cat /proc/meminfo",
                             "cd /proc/sys; cat ../meminfo",
                             "cat /proc/sys/../../secret/f",
                             "ls /proc | grep meminfo",
                             "readlink /proc/$$/fd/5 | grep secret",
                             "echo >/proc/sys/kernel/hostname"})
    EXPECT_NE(sandbox.exec(script).status, 0) << script;
  EXPECT_TRUE(sandbox.diff(before).empty());
  EXPECT_EQ(sandbox.exec("echo : >/data/s; chmod 755 /data/s; /data/s").status, 126);
}

TEST(Root, CannotMakeACommandsFileRunWhereNothingMay) {
  Sandbox sandbox = asRoot({.policy = Policy{.paths = {{{"/", PathAccess::ReadWrite}}}}});
  EXPECT_EQ(sandbox.exec("echo 'echo ran' >/usr/bin/yes").status, 0);
  EXPECT_EQ(sandbox.exec("yes").status, 126);
}

TEST(Root, GetsPastNoCommandPolicyOrLimit) {
  SandboxOptions options{.policy = Policy{.deniedCommands = {"rm"}}};
  options.limits.fileBytes = 1000;
  Sandbox sandbox = asRoot(options);
  EXPECT_EQ(sandbox.exec("cp /usr/bin/rm /usr/bin/other; chmod u+s /usr/bin/other; other /etc/hosts").status, 126);
  EXPECT_EQ(sandbox.exec("sudo rm /etc/hosts").status, 126);
  EXPECT_EQ(sandbox.exec("head -c 5000 /dev/zero >/big").limit, "file_bytes");
}

TEST(Root, IsOutOfReachWhereAPolicyDeniesSudo) {
  Sandbox sandbox({.policy = Policy{.deniedCommands = {"sudo"}}});
  EXPECT_EQ(sandbox.exec("sudo id").status, 126);
  EXPECT_EQ(sandbox.exec("cp /usr/bin/sudo other; ./other id").status, 126);
  EXPECT_EQ(sandbox.exec("echo | su -c id").status, 1);
  EXPECT_EQ(sandbox.exec("runuser -u root id").status, 1);
}

TEST(Root, GetsPastNoMountModeAndChangesNoOwnerOnTheHost) {
  const TemporaryDirectory host("mkdir ro rw overlay; for d in *; do echo kept >$d/f; done");
  const std::string owner = host.run("stat -c %u:%g ro");
  Sandbox sandbox = asRoot({.mounts = {{"/ro", host.path + "/ro", MountMode::ReadOnly},
                                       {"/rw", host.path + "/rw", MountMode::ReadWrite},
                                       {"/overlay", host.path + "/overlay"},
                                       {"/ro/way/in", ""}}});
  for (const char *script :
       {"echo >/ro/f", "chown 5 /ro/f", "touch /ro/way/f", "chmod 0 /ro/way", "mknod /rw/null c 1 3"})
    EXPECT_NE(sandbox.exec(script).status, 0) << script;
  const std::string look = "stat -c %u:%g /ro/f /rw/f /rw/new /overlay/f";
  EXPECT_EQ(run(sandbox, "touch /rw/new; chmod ug+s /rw/new; chown 5:6 /rw/f /overlay/f;" + look),
            "0:0\n5:6\n0:0\n5:6\n");
  EXPECT_EQ(run(sandbox, look), "0:0\n5:6\n0:0\n5:6\n");
  EXPECT_EQ(host.run("stat -c %u:%g */* | uniq; find . -perm /6000"), owner);
  EXPECT_EQ(run(sandbox, "cat /proc/mounts").find(host.path), std::string::npos);
}

TEST(Root, FindsNoLinkOutOfAPolicyOnVar) {
  const TemporaryDirectory host;
  Sandbox sandbox = asRoot({.mounts = {{"/var/run/app", host.path, MountMode::ReadWrite}},
                            .policy = Policy{.paths = {{{"/var", PathAccess::Read}}}}});
  EXPECT_NE(sandbox.exec("echo >/var/run/app/f || echo >/run/app/f").status, 0);
  EXPECT_EQ(host.run("ls"), "");
}

TEST(Root, CannotFoolTheJudge) {
  Sandbox sandbox = asRoot();
  const Sandbox start = sandbox.fork();
  run(sandbox,
      "fake() { printf '#!/bin/sh\\necho fake\\n' >$1; chmod +x $1; }; fake /usr/local/bin/cat; fake /usr/sbin/sed;"
      "fake /usr/local/bin/tool; fake /usr/bin/grep; rm /usr/bin/head /dev/null; mkdir /usr/bin/head;"
      "echo fake >/dev/null; ln -sf /usr/bin/true /usr/bin/tr; chmod 0 /usr/bin/cut; echo real >/f");
  Sandbox judge = sandbox.forkToJudge(start);
  EXPECT_EQ(run(judge, "cat /f /dev/null | sed p | grep . | head -n 1 | tr r R | cut -c 1-; tool"), "Real\nfake\n");
}

TEST(Accounts, TheJudgeFindsItsOwnCommandsAndLeavesTheScriptsAlone) {
  for (const char *script : {"echo : >grep; chmod +x grep; rmdir /usr/local/bin; ln -s /proc/self/cwd /usr/local/bin",
                             "rmdir /usr/local/bin; ln -s /usr/bin /usr/local/bin",
                             "echo : >/usr/local/bin/grep; chmod +x /usr/local/bin/grep"}) {
    Sandbox sandbox;
    const Sandbox start = sandbox.fork();
    run(sandbox, script);
    Sandbox judge = sandbox.forkToJudge(start);
    EXPECT_EQ(run(judge, "echo a | grep -c b; test -x /usr/local/bin/grep && echo kept"), "0\nkept\n") << script;
  }
}

TEST(Accounts, RootsHomeIsForTheDefaultAccountOnlyIfTheHostPutsItToUse) {
  const std::string script = "cat /root/f 2>&1";
  Sandbox plain, filled({.files = {{"/root/f", "given\n"}}}), entered({.cwd = "/root"});
  EXPECT_EQ(run(plain, "echo secret | sudo tee /root/f >/dev/null;" + script), "cat: /root/f: Permission denied\n");
  plain.files().write("/root/g", "");
  EXPECT_EQ(run(plain, script), "cat: /root/f: Permission denied\n");
  EXPECT_EQ(run(filled, script), "given\n");
  EXPECT_EQ(run(entered, "echo own >f;" + script), "own\n");
}

TEST(Accounts, TheHostsFilesCoverThoseOfTheSystem) {
  Sandbox sandbox({.files = {{"/etc/shadow", "ann\n"}, {"/proc/cpuinfo", "mine\n"}, {"/proc/new/f", "too\n"}}});
  Sandbox restored = Sandbox::restore(sandbox.snapshot());
  for (Sandbox *each : {&sandbox, &restored})
    EXPECT_EQ(run(*each, "cat /etc/shadow /proc/{cpuinfo,new/f,self/comm}; cd /proc; echo [cn]*"),
              "ann\nmine\ntoo\ncat\ncpuinfo net new\n");
}

TEST(Accounts, ASessionOfRootLeavesTheSystemToItsOwner) {
  Sandbox sandbox;
  Session root = sandbox.session({.user = "root"});
  EXPECT_EQ(run(root, "stat -c %U /opt"), "user\n");
  Sandbox fork = sandbox.forkWith({.user = "root"});
  EXPECT_EQ(run(fork, "stat -c %U /opt"), "root\n");
  EXPECT_EQ(run(sandbox, "stat -c %U /opt"), "user\n");
}

TEST(Snapshots, KeepAWorkingDirectoryAmongComputedFiles) {
  Sandbox sandbox;
  run(sandbox, "cd /usr/share/zoneinfo/America/Kentucky");
  Sandbox restored = Sandbox::restore(sandbox.snapshot());
  EXPECT_EQ(run(restored, "ls"), "Louisville\nMonticello\n");
}

TEST(Accounts, LastInAVolume) {
  const TemporaryDirectory folder;
  const Volume volume(folder.path + "/volume");
  Sandbox root = asRoot({.mounts = {volume.mount()}});
  // Another commit in the midst of the call makes it play its edits again.
  root.addCommand({.name = "meanwhile", .run = [&](const CommandContext &) {
                     return Sandbox({.mounts = {volume.mount()}}).exec("touch own").status;
                   }});
  EXPECT_EQ(run(root, "mkdir d; touch f d/g; ln -s f l; chown 5:6 f; chown -h 7 l; chmod 700 d; meanwhile"), "");
  Sandbox later({.mounts = {volume.mount()}});
  EXPECT_EQ(run(later, "stat -c '%n %u:%g' *; cat d/g"),
            "d 0:0\nf 5:6\nl 7:0\nown 1000:1000\ncat: d/g: Permission denied\n");
  volume.check();
}

} // namespace
} // namespace vshvm
