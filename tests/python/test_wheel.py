import importlib.metadata
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest.mock import patch

import vshvm

PROGRAM = Path(sys.executable).with_name("vshvm")


def output_of(*command):
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


class Wheel(unittest.TestCase):
    def test_it_has_the_program_and_its_plugins(self):
        self.assertEqual(output_of(PROGRAM, "--version"), f"vshvm {importlib.metadata.version('vshvm')}\n")
        self.assertEqual(output_of(PROGRAM, "run", "--no-config", "--plugin=curl", "-c", "echo loaded"), "loaded\n")
        self.assertEqual(vshvm.Sandbox(plugins=["curl"]).exec("echo loaded").stdout, "loaded\n")

    def test_it_has_the_host_for_webassembly(self):
        """Its engine is fetched later, so here it can only ask for that."""
        with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, XDG_DATA_HOME=folder):
            self.assertRaisesRegex(vshvm.SandboxError, "plugin install wasm", vshvm.Sandbox, plugins=["wasm"])

    def test_it_needs_only_the_c_library(self):
        for binary in (PROGRAM, vshvm._native.__file__, Path(vshvm.__file__).with_name("plugins") / "wasm.so"):
            needed = set(re.findall(r"\(NEEDED\).*\[(\w+)", output_of("readelf", "-d", binary)))
            self.assertLessEqual(needed, {"libc", "libm", "libgcc_s", "ld"})

    def test_it_is_typed(self):
        names = {path.name for path in importlib.metadata.files("vshvm")}
        self.assertLessEqual({"py.typed", "_native.pyi"}, names)

    def test_it_has_the_notices_of_what_is_linked_in(self):
        notices = Path(vshvm.__file__).with_name("licences")
        for name in ("boost", "nanobind", "nettle", "RE2", "robin-map"):
            self.assertRegex((notices / f"{name}.txt").read_text(), "(?i)copyright")
