"""The program as its users start it."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

from program import VSHVM, vshvm


def batch(*cases: object, options: tuple[str, ...] = ()) -> tuple[int, list[dict[str, Any]]]:
    lines = "".join((case if isinstance(case, str) else json.dumps(case)) + "\n" for case in cases)
    status, out, _ = vshvm("batch", *options, stdin=lines.encode())
    return status, [json.loads(line) for line in out.splitlines()]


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


class Batch(unittest.TestCase):
    def test_every_field(self) -> None:
        files = {"x": {"text": "cat; echo $V; pwd", "mode": "755"}, "/b": {"base64": "/w=="}, "/d/": ""}
        case = {"id": [1], "steps": ["./x", "cat /b; cd /d"], "files": files, "env": {"V": "é"}, "cwd": "/w"}
        first = {"stdout": "in\né\n/w\n", "stderr": "", "status": 0}
        results = [first, first | {"stdout": {"base64": "/w=="}}]
        self.assertEqual(batch(case | {"stdin": "in\n"}), (0, [{"id": [1], "results": results}]))

    def test_answers_keep_their_order(self) -> None:
        cases = [{"script": f"for ((i = {20000 * (n % 7 == 0)}; i--;)); do :; done; echo {n}"} for n in range(200)]
        _, answers = batch(*cases, options=("--jobs", "4"))
        self.assertEqual([answer["results"][0]["stdout"] for answer in answers], [f"{n}\n" for n in range(200)])

    def test_expect(self) -> None:
        right = {"script": "echo b; echo a; false", "expect": [{"stdout": "a\nb\n", "unordered": True, "status": 1}]}
        self.assertEqual(batch(right)[0], 0)
        status, [answer] = batch(right | {"expect": [{"stdout": "a\nb\n", "stderr": "", "status": 0}]})
        self.assertEqual((status, answer["passed"], answer["results"][0]["mismatch"]), (1, False, ["stdout", "status"]))

    def test_bad_lines_do_not_stop_the_rest(self) -> None:
        bad = ['{"script": ', "[]", {"id": "x"}, {"script": 1}, {"script": ":", "files": {"f": {"base64": "!"}}}]
        status, answers = batch(*bad, {"script": ":", "limits": {"nope": 1}}, "", {"script": ":"})
        self.assertEqual(status, 1)
        self.assertEqual([answer["id"] for answer in answers], [1, 2, "x", 4, 5, 6, 8])
        self.assertEqual([answer["error"][:7] for answer in answers[:-1]], [f"line {n}:" for n in range(1, 7)])
        self.assertEqual(answers[-1]["results"][0]["status"], 0)

    def test_byte_order_mark_and_crlf(self) -> None:
        line = b'{"script": "echo a"}'
        self.assertEqual(vshvm("batch", stdin=b"\xef\xbb\xbf" + line + b"\r\n\r\n"), vshvm("batch", stdin=line))

    def test_answers_before_the_input_ends(self) -> None:
        with subprocess.Popen([VSHVM, "batch"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
            assert process.stdin and process.stdout
            for number in (1, 2, 3):
                process.stdin.write(b'{"script": "sleep 1000"}\n')
                self.assertEqual(json.loads(process.stdout.readline())["id"], number)


class Listings(unittest.TestCase):
    def test_disasm_shows_the_source(self) -> None:
        self.assertIn("echo $((x + 1))", vshvm("disasm", "-", stdin=b"echo $((x + 1))\n")[1])

    def test_commands_marks_options_without_effect(self) -> None:
        tar = next(command for command in json.loads(vshvm("commands", "--json")[1]) if command["name"] == "tar")
        effects = {option["name"]: option["hasEffect"] for option in tar["options"]}
        self.assertEqual((effects["create"], effects["sparse"]), (True, False))
