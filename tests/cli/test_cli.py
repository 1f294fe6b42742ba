"""The program as its users start it."""

import json
import tempfile
import unittest
from pathlib import Path

from program import vshvm


class Run(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_file(self, content: bytes) -> tuple[int, str, str]:
        (self.folder / "s.sh").write_bytes(content)
        return vshvm("run", self.folder / "s.sh", "-x")

    def test_streams_arguments_and_status(self) -> None:
        result = vshvm("run", "-c", 'cat; echo "$0 $*" >&2; exit 3', "name", "--help", "b", stdin=b"input\n")
        self.assertEqual(result, (3, "input\n", "name --help b\n"))

    def test_script_from_standard_input(self) -> None:
        self.assertEqual(vshvm("run", "-", "a", stdin=b"echo $1"), (0, "a\n", ""))

    def test_mount_keeps_writes_in_memory(self) -> None:
        (self.folder / "f").write_text("old\n")
        options = ["--mount", f"{self.folder}:/m", "--cwd", "/m", "--env", "X=a=b"]
        self.assertEqual(vshvm("run", *options, "-c", "echo $X >> f; cat f"), (0, "old\na=b\n", ""))
        self.assertEqual((self.folder / "f").read_text(), "old\n")

    def test_a_limit_is_named(self) -> None:
        status, _, err = vshvm("run", "--limit", "time=0.05", "-c", "while :; do :; done")
        self.assertNotEqual(status, 0)
        self.assertIn("time", err)

    def test_any_editor_gives_the_same_result(self) -> None:
        clean = b"#!/bin/bash\n\nif true; then\n  echo $1\nfi\n"
        for content in [clean, b"\xef\xbb\xbf" + clean, clean.replace(b"\n", b"\r\n"), clean.replace(b"\n", b"\r")]:
            self.assertEqual(self.run_file(content), (0, "-x\n", ""))

    def test_doubtful_files_get_a_message(self) -> None:
        self.assertIn("line 2 ends in CRLF", self.run_file(b":\necho\r\n")[2])
        self.assertIn("line 1 has a no-break space", self.run_file("echo\u00a0a".encode())[2])
        self.assertIn("UTF-16", self.run_file("echo".encode("utf-16"))[2])

    def test_bad_usage(self) -> None:
        for arguments, status, message in [
            (["nope"], 2, "unknown subcommand 'nope'"),
            (["run", "--nope"], 2, "unknown option '--nope'"),
            (["run", "--cwd"], 2, "option '--cwd' needs a value"),
            (["run", "--env", "X", "-c", ":"], 2, "expected --env NAME=VALUE"),
            (["run", "--limit", "nope=1", "-c", ":"], 2, "nope"),
            (["batch", "--jobs", "0"], 2, "--jobs needs a number"),
            (["run", f"{self.folder}/none"], 127, "No such file"),
            (["run", str(self.folder)], 126, "Is a directory"),
        ]:
            result = vshvm(*arguments)
            self.assertEqual(result[:2], (status, ""))
            self.assertIn(message, result[2])


class Profiles(unittest.TestCase):
    SCRIPT = "work() {\n  seq 300000 | sort -r | head -1\n}\nfor i in 1 2; do work; done\nsleep 0.01\n"

    def test_time_by_line_and_command(self) -> None:
        status, out, err = vshvm("run", "--profile", "-c", self.SCRIPT)
        self.assertEqual((status, out), (0, "99999\n99999\n"))
        self.assertRegex(
            err, r"(?s)Time by line.* 6  2: seq 300000 \| sort -r \| head -1\n.*Time by command.* 2  sort\n"
        )
        self.assertRegex(err, r"s +[\d.]+ m?s +1  5: sleep 0.01\n")

    def test_a_timeline_of_processes_and_pipes(self) -> None:
        path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "trace.json"
        self.assertEqual(vshvm("run", "--trace", path, "-c", "seq 3 | grep '\"' | cat")[0], 0)
        slices = [event for event in json.loads(path.read_text())["traceEvents"] if event["ph"] == "X"]
        statuses = {each["name"]: each["args"].get("status") for each in slices if each["cat"] == "process"}
        self.assertEqual((statuses["seq 3"], statuses['grep "']), (0, 1))
        self.assertEqual([each["args"] for each in slices if each["cat"] == "pipe"], [{"written": 6, "read": 6}])


class Listings(unittest.TestCase):
    def test_disasm_shows_the_source(self) -> None:
        self.assertIn("echo $((x + 1))", vshvm("disasm", "-", stdin=b"echo $((x + 1))\n")[1])

    def test_commands_marks_options_without_effect(self) -> None:
        tar = next(command for command in json.loads(vshvm("commands", "--json")[1]) if command["name"] == "tar")
        effects = {option["name"]: option["hasEffect"] for option in tar["options"]}
        self.assertEqual((effects["create"], effects["sparse"]), (True, False))
