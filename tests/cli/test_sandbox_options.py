"""The options and the configuration that say what a sandbox is like."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from program import vshvm

CONFIGURATION = """
mounts = ["data:/data:ro"]
disabled_commands = ["rm"]

[limits]
time = 2.5
loop_iterations = "1K"

[profiles.blind]
hidden = ["/data/f"]
paths = { "/" = "r" }
"""


class SandboxOptions(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.data = self.folder / "vshvm/data"
        self.data.mkdir(parents=True)
        (self.data / "f").write_text("old\n")
        self.enterContext(mock.patch.dict(os.environ, XDG_CONFIG_HOME=str(self.folder)))

    def configure(self, text):
        (self.folder / "vshvm/config.toml").write_bytes(text.encode())

    def test_mount_modes(self):
        for mode, status, left in (("ro", 1, "old\n"), ("overlay", 0, "old\n"), ("rw", 0, "new\n")):
            self.assertEqual(vshvm("run", "--mount", f"{self.data}:/m:{mode}", "-c", "echo new >/m/f")[0], status)
            self.assertEqual((self.data / "f").read_text(), left)

    def test_a_mount_over_the_home_directory_is_where_scripts_start(self):
        self.assertEqual(vshvm("run", "--mount", f"{self.data}:/home/user", "-c", "cat f"), (0, "old\n", ""))

    def test_diff_gives_a_patch_for_the_mounted_folder(self):
        script = "echo said; echo new >>/m/f; mkdir /m/d; echo made >/m/d/g; touch /tmp/x"
        status, patch, err = vshvm("run", "--diff", "--mount", f"{self.data}:/m", "-c", script)
        self.assertEqual(
            (status, err), (0, "said\nvshvm: the patch leaves out changes outside /m, such as to /tmp/x\n")
        )
        self.assertEqual((self.data / "f").read_text(), "old\n")
        subprocess.run(["git", "apply"], cwd=self.data, input=patch.encode(), check=True)
        self.assertEqual((self.data / "f").read_text() + (self.data / "d/g").read_text(), "old\nnew\nmade\n")

    def test_save_and_load(self):
        state = self.folder / "state"
        vshvm("run", "--save", state, "-c", "cd /tmp; n=1; f() { echo $((++n)) >>log; }; f")
        vshvm("run", "--load", state, "--save", state, "-c", "f")
        self.assertEqual(vshvm("run", "--load", state, "-c", "cat log"), (0, "2\n3\n", ""))
        state.write_bytes(state.read_bytes()[:-1])
        self.assertIn("damaged", vshvm("run", "--load", state, "-c", ":")[2])
        self.assertEqual(vshvm("run", "--save", self.folder / "no/state", "-c", "echo ran")[:2], (2, ""))

    def test_a_snapshot_of_each_format_opens(self):
        script = 'declare -p s a m; greet you; alias; umask; pwd; cat link; stat -c "%a %h %s" run sparse'
        expected = (
            'declare -x s="text"\ndeclare -a a=([0]="x" [5]="y")\ndeclare -A m=([k]="v" )\n'
            "hello you\nalias ll='ls -l'\n0027\n/work\necho hi\n755 2 8\n644 1 1048576\n"
        )
        samples = Path(__file__).parents[1] / "embed"
        for name in ("format-1.snapshot", "format-2.snapshot", "format-3.snapshot"):
            self.assertEqual(vshvm("run", "--load", samples / name, "-c", script), (0, expected, ""))
        script = "stat -c %U:%G / run /usr/bin/ls; sudo id -un; cat /proc/self/comm; ls -d /var/tmp"
        for name in ("format-1.snapshot", "format-2.snapshot"):
            migrated = vshvm("run", "--load", samples / name, "-c", script)
            self.assertEqual(migrated, (0, "user:user\nuser:user\nroot:root\nroot\ncat\n/var/tmp\n", ""))
        script = "echo $UID; stat -c '%u:%g %F' sparse socket"
        owners = vshvm("run", "--load", samples / "format-3.snapshot", "-c", script)
        self.assertEqual(owners, (0, "0\n5:6 regular file\n0:0 socket\n", ""))
        script = "seq 1200 | cmp - one && cmp one two && echo $long ${part}"
        shared = vshvm("run", "--load", samples / "format-2.snapshot", "-c", script)
        self.assertEqual(shared, (0, "abcdefghijklmnopqrstuvwxyz cdefghijklmnopqrstuvwxyz\n", ""))

    def test_a_seed_repeats_a_run(self):
        runs = [vshvm("run", "--seed", seed, "-c", "cat; echo $RANDOM; date +%N", stdin=b"in") for seed in "112"]
        self.assertEqual(runs[0], runs[1])
        self.assertNotEqual(runs[0], runs[2])

    def test_flags_go_on_top_of_the_configuration(self):
        self.configure('seed = 1\nstart_time = 86400\ncwd = "/a"\n[env]\nA = "1"\nB = "2"\n')
        script = "echo $A$B $PWD; date +%F"
        self.assertEqual(vshvm("run", "-c", script), (0, "12 /a\n1970-01-02\n", ""))
        flags = ["--env", "B=x=y", "--cwd", "/b", "--start-time", "0"]
        self.assertEqual(vshvm("run", *flags, "-c", script), (0, "1x=y /b\n1970-01-01\n", ""))
        self.assertEqual(vshvm("run", "--no-config", "--clock", "skipping", "-c", "sleep 1000"), (0, "", ""))
        self.assertIn("--seed must be a whole number, not '1K'", vshvm("run", "--seed", "1K", "-c", ":")[2])

    def test_the_configuration_applies_however_it_was_saved(self):
        script = "cat /data/f; rm x; echo $?; for i in {1..2000}; do :; done"
        for text in (CONFIGURATION, "\ufeff" + CONFIGURATION.replace("\n", "\r\n")):
            self.configure(text)
            self.assertEqual(vshvm("run", "-c", script)[:2], (137, "old\n126\n"))
        self.assertEqual(vshvm("run", "--limit", "loop_iterations=unlimited", "-c", script)[0], 0)
        self.assertEqual(vshvm("run", "--no-config", "-c", script)[:2], (0, "1\n"))
        self.assertEqual(vshvm("run", "--use-profile", "blind", "-c", "ls /data; touch x")[:2], (1, ""))

    def test_a_mistake_in_the_configuration_names_its_line(self):
        for mistake, cause in (
            ("mount = []", "no option 'mount'; it has env,.* hidden,"),
            ("limits.time = 'soon'", "number of seconds"),
            ("limits.speed = 1", "unknown limit"),
            ("mounts = ['nowhere:/m']", "no directory"),
            ("hidden = '/a'", "hidden must be a list"),
            ("hidden = ['a']", "must be absolute"),
            ("profiles.p.paths = { '/' = 'w' }", "rwx"),
            ("network.urls = ['example.com']", "not a URL prefix"),
            ("plugins = ", "value"),
        ):
            self.configure(f"# A comment\n\n{mistake}\n")
            status, out, err = vshvm("run", "-c", "echo ran")
            self.assertEqual((status, out), (2, ""))
            self.assertRegex(err, f"config.toml: line 3: .*{cause}")

    def test_a_plugin_has_to_be_allowed(self):
        self.configure("allowed_plugins = []")
        self.assertIn("allowed_plugins", vshvm("run", "--plugin", "curl", "-c", ":")[2])
