"""The SSH server, with OpenSSH's client."""

import os
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

from program import vshvm
from screen import Screen
from server import Server, eventually


class Ssh(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.options = ["--ssh-addr", "127.0.0.1:0", "--ssh-host-key", self.folder / "keys/host"]

    def start(self, *options):
        self.server = self.enterContext(Server(*self.options, *options))

    def command(self, user, *options):
        settings = [f"UserKnownHostsFile={self.folder}/known", "HostKeyAlias=vshvm", "StrictHostKeyChecking=accept-new"]
        settings += ["LogLevel=ERROR", "IdentitiesOnly=yes", "IdentityAgent=none", f"IdentityFile={self.folder}/none"]
        port = str(self.server.ports["ssh"])
        return ["ssh", "-F/dev/null", *[f"-o{each}" for each in settings], "-p", port, *options, f"{user}@127.0.0.1"]

    def ssh(self, user, *script, options=(), stdin=b"", password="none"):
        (asker := self.folder / "ask").write_text(f"#!/bin/sh\necho {password}\n")
        asker.chmod(0o700)
        env = os.environ | {"SSH_ASKPASS": str(asker), "SSH_ASKPASS_REQUIRE": "force"}
        done = subprocess.run(
            [*self.command(user, *options), *script], input=stdin, capture_output=True, env=env, timeout=60, check=False
        )
        return done.returncode, done.stdout, done.stderr

    def make_key(self, name, kind="ed25519"):
        subprocess.run(["ssh-keygen", "-q", "-t", kind, "-N", "", "-f", self.folder / name], check=True)
        return (self.folder / f"{name}.pub").read_text()

    def test_a_command_shares_the_session_with_http(self):
        self.start()
        self.server.run("x=http", "work")
        self.assertEqual(self.ssh("work", "echo $x; y=ssh; echo e >&2; exit 7"), (7, b"http\n", b"e\n"))
        self.assertEqual(self.server.run("echo $y", "work")["stdout"], "ssh\n")
        self.assertEqual(self.ssh("other", options=["-T"], stdin=b"echo [$x]\n"), (0, b"[]\n", b""))
        self.assertIn(b"session id", self.ssh("a/b", ":")[2])

    def test_input_is_a_pipe_only_if_there_is_some(self):
        self.start()
        self.assertEqual(self.ssh("a", "echo hit >f; rg hit", options=["-n"]), (0, b"f:hit\n", b""))
        self.assertEqual(self.ssh("a", "rg hit", stdin=b"hit 2\n"), (0, b"hit 2\n", b""))

    @unittest.skipUnless(os.geteuid() == 0, "only root can be another user")
    def test_without_a_key_another_user_is_refused(self):
        self.start()
        options = ["-n", "-oUserKnownHostsFile=/dev/null", "-oBatchMode=yes"]
        command = [*self.command("a", *options), "echo in"]
        done = subprocess.run(command, user=65534, cwd="/", capture_output=True, timeout=60, check=False)
        self.assertEqual((done.returncode, done.stdout), (255, b""))
        self.assertIn(b"Permission denied (", done.stderr)

    def test_much_data_goes_both_ways(self):
        self.start()
        data = random.Random(1).randbytes(10 << 20)
        self.assertTrue(self.ssh("a", "cat", stdin=data) == (0, data, b""))
        self.assertEqual(self.ssh("a", "head -c 1", stdin=data), (0, data[:1], b""))

    def test_a_client_that_goes_ends_its_command(self):
        self.start("--timeout", "unlimited")
        with subprocess.Popen(
            [*self.command("a", "-n"), "echo on; while :; do :; done"], stdout=subprocess.PIPE
        ) as client:
            client.stdout.readline()
            client.kill()
        self.assertEqual(self.server.run("echo free", "a")["stdout"], "free\n")

    def test_the_host_key_is_private_and_stays(self):
        for _ in range(2):
            self.start()
            self.assertEqual(self.ssh("a", "true"), (0, b"", b""))
        self.assertEqual((self.folder / "keys/host").stat().st_mode & 0o777, 0o600)

    def test_the_api_key_and_authorised_keys(self):
        lines = f"\ufeff# Ours\n\n{self.make_key('one')}{self.make_key('two', 'rsa')}"
        (self.folder / "authorized").write_text(lines, newline="\r\n")
        self.make_key("stranger")
        self.start("--api-key", "s3cret", "--ssh-authorized-keys", self.folder / "authorized")
        self.assertEqual([self.ssh("a", "true", password=each)[0] for each in ("s3cret", "s3cre")], [0, 255])
        statuses = [self.ssh("a", "true", options=["-i", self.folder / key])[0] for key in ("one", "two", "stranger")]
        self.assertEqual(statuses, [0, 0, 255])

    def test_unsafe_options_are_refused(self):
        (self.folder / "authorized").write_text('from="10.0.0.1" ' + self.make_key("one"))
        for options, cause in [
            (["--ssh-addr", "0.0.0.0:0"], "not a loopback address"),
            (["--ssh-authorized-keys", self.folder / "authorized"], "authorized:1:"),
            (["--ssh-host-key", self.folder / "authorized"], "not a private key"),
        ]:
            self.assertIn(cause, vshvm("serve", "--addr", "127.0.0.1:0", *self.options, *options)[2])

    def test_a_terminal(self):
        self.start()
        self.assertEqual(self.ssh("a", "[ -t 1 ] && echo yes; exit 3", options=["-tt"])[:2], (3, b"yes\r\n"))
        with Screen(self.command("a")) as screen:
            screen.enter("echo typed >f; echo go; sleep 1000", "\ngo")
            screen.press("C-c")
            screen.resize(61, 20)
            eventually(lambda: screen.enter("echo $? $(tput cols) end", " end\n") and " 61 end" in screen.text())
            self.assertIn("\n130 ", screen.text())
            screen.enter("exit 5", "[ended with 5]")
        self.assertEqual(self.server.run("cat f", "a")["stdout"], "typed\n")
