"""What a script sees of the host's standard streams, and what happens when they fail."""

import json
import os
import pty
import subprocess
import tempfile
import unittest
from pathlib import Path

from program import VSHVM, vshvm

KIND = """stat -L -c %F /dev/stdin; for t in p f c; do [ -$t /dev/stdin ] && echo $t; done
[ -t 0 ] && echo t; [ /dev/stdin -ef /dev/null ] && echo null; true"""


def output_of(program, script, stdin):
    command = ["bash", "-c", script] if program == "bash" else [VSHVM, "run", "-c", script]
    done = subprocess.run(command, stdin=stdin, capture_output=True, timeout=60, check=False)
    return done.returncode, done.stdout


class Input(unittest.TestCase):
    def setUp(self):
        self.file = Path(self.enterContext(tempfile.TemporaryDirectory())) / "in"
        self.file.write_text("".join(f"line {n}\n" for n in range(30000)))

    def test_its_kind_is_the_hosts(self):
        terminal, pipe = pty.openpty(), os.pipe()
        files = [os.open(path, os.O_RDONLY) for path in ("/dev/null", "/dev/zero", self.file)]
        for descriptor in (*terminal, *pipe, *files):
            self.addCleanup(os.close, descriptor)
        for descriptor in (terminal[1], pipe[0], *files):
            self.assertEqual(output_of("vshvm", KIND, descriptor), output_of("bash", KIND, descriptor))

    def test_rg_searches_the_directory_unless_there_is_input(self):
        script = "echo line 7 >f; rg -x 'line 7'"
        for path, found in [("/dev/null", b"f:line 7\n"), ("/dev/zero", b"f:line 7\n"), (self.file, b"line 7\n")]:
            with open(path, "rb") as file:
                self.assertEqual(output_of("vshvm", script, file), (0, found))
        self.assertEqual(vshvm("run", "-c", script), (1, "", ""))

    def test_a_file_is_left_where_bash_leaves_it(self):
        for script in [
            ":",
            "read a; read b; echo $b",
            "read -n3 a; (read b); echo $(head -n1)",
            "head -n 20000 | tail -1",
            "head -c 70000 | wc -c; read a; echo $a",
            "mapfile -n 2 a; echo ${a[1]}",
            "sed 2q",
            "grep -m1 'line 9'",
            "dd bs=5 skip=2 count=1 status=none",
            "read a; head -1 /dev/stdin; read b; echo $b",
            "read a </dev/stdin; echo $a; stat -Lc %s /dev/stdin; wc -c /dev/stdin",
            "read a; wc -c; cat >/dev/null",
            "tail -n1",
            "cat | md5sum",
            "exec 3<&0 </dev/null; read -u3 a; exit 3",
        ]:
            results = []
            for program in ("bash", "vshvm"):
                with self.file.open("rb", buffering=0) as file:
                    file.seek(7)
                    results.append((output_of(program, script, file), file.tell()))
            self.assertEqual(results[1], results[0], script)

    def test_a_file_cannot_be_changed(self):
        before = self.file.read_bytes()
        with self.file.open("r+b") as file:
            self.assertEqual(output_of("vshvm", "echo x >/dev/stdin || echo x >&0", file)[0], 1)
        self.assertEqual(self.file.read_bytes(), before)

    def test_a_failed_read_is_reported(self):
        directory = os.open(self.file.parent, os.O_RDONLY)
        self.addCleanup(os.close, directory)
        self.assertEqual(output_of("vshvm", "cat", directory), (126, b""))

    def test_a_case_has_a_pipe_only_where_it_gives_input(self):
        steps = ["stat -Lc %F /dev/stdin"] * 2
        cases = "".join(json.dumps({"steps": steps, **fields}) + "\n" for fields in ({}, {"stdin": ""}))
        answers = map(json.loads, vshvm("batch", "-q", stdin=cases.encode())[1].splitlines())
        kinds = [result["stdout"].split()[0] for answer in answers for result in answer["results"]]
        self.assertEqual(kinds, ["character", "character", "fifo", "character"])


class Output(unittest.TestCase):
    def redirected(self, redirection, *arguments, stdin=b""):
        command = ["bash", "-c", f'exec "$@" {redirection}', "-", VSHVM, *arguments]
        done = subprocess.run(command, input=stdin, capture_output=True, timeout=60, check=False)
        return done.returncode, done.stderr.decode()

    def test_every_subcommand_reports_a_failed_write(self):
        volume = Path(self.enterContext(tempfile.TemporaryDirectory())) / "v"
        vshvm("run", "--volume", volume, "-c", "touch f")
        for arguments, stdin in [
            (["run", "-c", "seq 10"], b""),
            (["run", "-c", "seq 1000000; true"], b""),
            (["run", "--diff", "-c", "touch f"], b""),
            (["batch", "-q"], b'{"script": ":"}'),
            (["report", "-"], b'{"id": 1, "results": []}\n'),
            (["mcp"], b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n'),
            (["volume", "list", volume], b""),
            (["volume", "list", f"{volume}:default"], b""),
            (["disasm", "-c", ":"], b""),
            (["plugin", "list"], b""),
            (["commands"], b""),
            (["run", "--help"], b""),
            (["--version"], b""),
        ]:
            for redirection, cause in [(">/dev/full", "No space left on device"), (">&-", "Bad file descriptor")]:
                status, err = self.redirected(redirection, *arguments, stdin=stdin)
                self.assertEqual(status, 1, arguments)
                self.assertIn(f"vshvm: write error: {cause}", err, arguments)

    def test_standard_error_and_named_files_too(self):
        self.assertEqual(self.redirected("2>/dev/full", "run", "-c", "echo a >&2")[0], 1)
        self.assertEqual(self.redirected("2>/dev/full", "run", "--profile", "-c", ":")[0], 1)
        for option in ("--save", "--trace"):
            self.assertEqual(vshvm("run", option, "/dev/full", "-c", ":")[0], 1)

    def test_the_script_sees_the_cause_and_goes_on(self):
        status, err = self.redirected(">/dev/full", "run", "-c", "yes; echo after $? >&2; exit 4")
        self.assertEqual(status, 4)
        self.assertRegex(err, "^yes: .*No space left on device\nafter 1\n")

    def test_a_reader_that_has_gone_is_as_in_bash(self):
        reading, writing = os.pipe()
        os.close(reading)
        self.addCleanup(os.close, writing)
        for script, status in [("seq 10", 141), ("yes", 141), ("yes; true", 0)]:
            done = subprocess.run([VSHVM, "run", "-c", script], stdout=writing, stderr=subprocess.PIPE, check=False)
            self.assertEqual((done.returncode, done.stderr), (status, b""), script)
