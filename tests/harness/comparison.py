"""For the tests of plugins: runs one script in a sandbox, and in the host's bash, where it meets the real program."""

import os
import subprocess
import tempfile
import unittest
from collections.abc import Mapping
from pathlib import Path

from program import vshvm

Outcome = tuple[int, str, str]


class Comparison(unittest.TestCase):
    maxDiff = None
    options: tuple[str, ...] = ()
    variables: Mapping[str, str] = {}

    def folder(self) -> Path:
        return Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()

    def sandboxed(self, script: str, *options: str) -> Outcome:
        settings = [f"--env={name}={value}" for name, value in self.variables.items()]
        return vshvm("run", *self.options, *settings, *options, "-c", script)

    def on_host(self, script: str, folder: Path) -> Outcome:
        variables = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8", "TZ": "UTC", **self.variables}
        done = subprocess.run(
            ["bash", "-c", script], cwd=folder, env=variables, input=b"", capture_output=True, check=False, timeout=60
        )
        return done.returncode, done.stdout.decode(), done.stderr.decode()

    def assert_same(self, script: str) -> None:
        folder = self.folder()
        status, out, err = self.sandboxed(script, f"--cwd={folder}", f"--env=HOME={folder}")
        expected = self.on_host(script, folder)
        self.assertEqual(f"{out}\n:: stderr\n{err}", f"{expected[1]}\n:: stderr\n{expected[2]}")
        self.assertEqual(status, expected[0])
        self.assertTrue(out or err)

    def assert_ends_at(self, limit: str, script: str) -> None:
        """The program itself ends only once the plugin's thread has."""
        status, _, err = self.sandboxed(script, f"--limit={limit}")
        self.assertIn(status, (124, 137), err)
        self.assertIn(limit.split("=")[0], err)

    def assert_confined(self, read: str, write: str) -> None:
        """Each is a command that takes a path. It works where that is allowed, and nowhere else."""
        host, configuration = self.folder(), self.folder() / "config.toml"
        configuration.write_text('hidden = ["/data/hidden"]')
        text = "[a]\nsecret = secret\n"
        for name in "hidden", "shown":
            (host / name).write_text(text)
        before = {path: path.stat().st_mode for path in host.iterdir()}

        def run(script: str, mode: str) -> Outcome:
            return self.sandboxed(script, f"--config={configuration}", f"--mount={host}:/data:{mode}")

        self.assertIn("secret", run(f"{read} /data/shown", "ro")[1].lower())
        status, out, _ = run(f"ln -s /data/hidden link; {read} /data/hidden || {{ {read} $PWD/link; }}", "ro")
        self.assertTrue(status and "secret" not in out.lower())
        self.assertNotEqual(run(f"{write} /data/shown", "ro")[0], 0)
        self.assertEqual(run(f"{write} /data/shown", "overlay")[0], 0)
        self.assertEqual({path: path.stat().st_mode for path in host.iterdir()}, before)
        self.assertEqual((host / "shown").read_text(), text)
