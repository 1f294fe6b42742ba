"""`vshvm plugin`, on a store of its own, with GNU make as the guest."""

import io
import os
import signal
import subprocess
import tarfile
from unittest.mock import patch

from installed import Installed
from program import VSHVM, vshvm

RUN_MAKE = ("run", "-c", "echo 'x: ; @echo made' | make -f -")
# What the first release wrote for `vshvm plugin install git`.
OLD_MANIFEST = "vshvm plugin 1\ngit\ngit Keep track of changes to files.\n"


class Installing(Installed):
    plugins = ("make",)

    def setUp(self):
        self.pack = self.folder() / "make.vshpack"
        self.assertEqual(vshvm("plugin", "pack", self.pack, "make"), (0, "", ""))
        home = self.folder()
        self.enterContext(patch.dict(os.environ, XDG_DATA_HOME=str(home)))
        self.store = home / "vshvm/plugins"

    def names(self):
        return sorted(path.name for path in self.store.iterdir())

    def write_old(self, name):
        (self.store / name).mkdir(parents=True)
        (self.store / name / "manifest").write_text(OLD_MANIFEST.replace("git", name))

    def fake_python(self, script):
        folder = self.folder()
        (folder / "python3").write_text(f"#!/bin/sh\n{script}\n")
        (folder / "python3").chmod(0o755)
        return patch.dict(os.environ, PATH=f"{folder}:{os.environ['PATH']}")

    def test_a_pack_needs_no_tools(self):
        with patch.dict(os.environ, PATH="/nowhere", XDG_CACHE_HOME="/nowhere"):
            self.assertEqual(vshvm("plugin", "install", self.pack)[0], 0)
            self.assertEqual(vshvm(*RUN_MAKE), (0, "made\n", ""))
        self.assertEqual(vshvm("plugin", "install", "make"), (0, "", "make is already installed\n"))
        self.assertEqual(vshvm("plugin", "remove", "make"), (0, "", ""))
        self.assertEqual(self.names(), [])

    def test_bad_packs_change_nothing(self):
        def archive(files):
            made = io.BytesIO()
            with tarfile.open(fileobj=made, mode="w:gz") as tar:
                for name, text in files.items():
                    entry = tarfile.TarInfo(name)
                    entry.size = len(text)
                    tar.addfile(entry, io.BytesIO(text.encode()))
            return made.getvalue()

        vshvm("plugin", "install", self.pack)
        whole = self.pack.read_bytes()
        for contents, complaint in (
            (whole[: len(whole) // 2], "cannot unpack"),
            (b"text\n", "cannot unpack"),
            (archive({"other": ""}), "is not a pack"),
            (archive({".contents": "vshvm pack 2\nx86_64\nmake guest\n"}), "later release"),
            (archive({".contents": "vshvm pack 1\nriscv64\nmake guest\n"}), "is for riscv64"),
            (archive({".contents": "vshvm pack 1\nx86_64\n../make guest\n"}), "is damaged"),
            (archive({".contents": "vshvm pack 1\nx86_64\nmake guest\n", "make/other": ""}), "guest"),
        ):
            with self.subTest(complaint):
                self.pack.write_bytes(contents)
                status, _, err = vshvm("plugin", "install", self.pack)
                self.assertNotEqual(status, 0)
                self.assertIn(complaint, err)
                self.assertEqual((self.names(), vshvm(*RUN_MAKE)[1]), (["make"], "made\n"))

    def test_only_what_is_installed_is_packed(self):
        self.assertIn("'make' is not installed", vshvm("plugin", "pack", self.pack, "make")[2])
        self.assertIn("ends with .vshpack", vshvm("plugin", "pack", "make", "make")[2])

    def test_a_failed_or_killed_install_leaves_the_old_one(self):
        vshvm("plugin", "install", self.pack)
        with self.fake_python("echo no room >&2; exit 1"):
            self.assertEqual(vshvm("plugin", "install", "make"), (1, "", "no room\nvshvm: make was not installed\n"))
        self.assertEqual(self.names(), ["make"])
        with self.fake_python('mkdir "$4"; kill -KILL $PPID'):
            self.assertEqual(subprocess.run([VSHVM, "plugin", "install", "make"]).returncode, -signal.SIGKILL)
        self.assertEqual(vshvm(*RUN_MAKE)[1], "made\n")
        self.assertEqual(vshvm("plugin", "install", "make")[0], 0)
        self.assertEqual(self.names(), ["make"])

    def test_an_older_kind_of_plugin_asks_to_be_replaced(self):
        self.write_old("make")
        self.assertRegex(vshvm("plugin", "list")[1], r"\nmake +outdated")
        self.assertEqual(vshvm("run", "-c", "echo a"), (0, "a\n", ""))
        self.assertIn("run `vshvm plugin install make`", vshvm(*RUN_MAKE)[2])
        self.assertEqual(vshvm("plugin", "install", "make")[0], 0)
        self.assertEqual(vshvm(*RUN_MAKE), (0, "made\n", ""))

    def test_a_missing_command_names_its_plugin(self):
        status, _, err = vshvm("run", "-c", "nope; git status")
        self.assertEqual((status, err.count("plugin install")), (127, 1))
        self.assertRegex(err, "vshvm: note: git is in a plugin .* run `vshvm plugin install git`")

    def test_it_is_left_out_with_all_webassembly(self):
        vshvm("plugin", "install", self.pack)
        configuration = self.folder() / "config.toml"
        configuration.write_text("wasm = false")
        self.assertEqual(vshvm("run", "--config", configuration, "-c", "make")[0], 127)
