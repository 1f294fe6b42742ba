"""Helper threads change only the speed: output and work are the same with any number, and under each switch."""

import json
import os
import random
import resource
import subprocess
import tempfile
import unittest
from pathlib import Path

from program import VSHVM

# Each is large enough for some use of helpers, or for a quick path that only mounts have.
SCRIPTS = [
    "cat big",
    "cat big; echo between >&2; cat lines",
    "md5sum big lines; cksum <big",
    "paste big lines big | md5sum",
    "{ head -c 1500000 >/dev/null; tail -c 700000 big | wc -l; cat; } <big",
    "tac big; tac lines long",
    "sort big",
    "sort -r long",
    "sort -t, -k2,2 -k3,3nr lines",
    "cat lines long | sort -t, -k2 -k1,1g",
    "sort -s -t, -k2,2 lines; sort -u big",
    "gzip <big | gunzip; gzip -9 <lines | gunzip",
    "grep -v needle lines; grep -vc needle lines",
    "tr -d aeiou <big; tr -s a-c <lines",
    "grep -rn needle tree | sort",
    "grep -rl --include='*1' needle tree | sort; grep -rq needle tree; grep -rc needle tree/d1 | sort",
    "find tree | sort; find tree -maxdepth 2 -type d | sort",
    "find tree -name d2 -prune -o -size +2k -type f -print | sort",
]
OURS_ALONE = [
    "rg -n needle tree; rg --files tree; rg -g '*2' -c needle tree; du -s tree",
    "gzip <big | md5sum",
    "{ head -c 1000 >/dev/null; tac; cat; } <lines",
    "rm -r tree/d1; echo needle >tree/d2/new; grep -rl needle tree",
]


def make_files(folder):
    rng = random.Random(5)

    def line():
        words = rng.choices(["a", "bb", "aab", "cccc", "", "common-prefix-of-some-length"], k=rng.randint(0, 3))
        return f"{'needle' if rng.random() < 0.01 else rng.randrange(10**6)},{''.join(words)},{rng.randrange(99)}\n"

    (folder / "big").write_text("".join(line() for _ in range(200_000)) + "no newline")
    (folder / "lines").write_text("".join(line() for _ in range(90_000)))
    (folder / "long").write_text("\n".join("x" * size for size in (0, 65535, 65536, 300_000, 1, 0, 900_000, 65534)))
    directories = [folder / "tree"]
    for _ in range(150):
        directory = rng.choice(directories[-4:] + directories[:2]) / f"d{rng.randrange(4)}"
        directory.mkdir(parents=True, exist_ok=True)
        directories.append(directory)
        for number in range(rng.choice([0, 3, 12])):
            (directory / f"f{number}").write_text("".join(line() for _ in range(rng.choice([0, 5, 200] * 9 + [4000]))))
    (folder / "tree/d1").mkdir(exist_ok=True)
    (folder / "tree/d2").mkdir(exist_ok=True)
    (folder / "tree/d2/.ignore").write_text("f1\n")
    (folder / "tree/wide").mkdir()
    for number in range(700):
        (folder / "tree/wide" / f"{number:0120}").touch()


class Threads(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        make_files(cls.folder)
        cls.mount = ["--mount", f"{cls.folder}:/m", "--cwd", "/m"]

    def output_of(self, command, switch="", **options):
        """Both streams go to one regular file, which helpers may write to."""
        env = os.environ | {"VSHVM_SWITCH": switch, "LC_ALL": "C"}
        with tempfile.TemporaryFile() as file:
            done = subprocess.run(command, cwd=self.folder, env=env, stdout=file, stderr=file, check=False, **options)
            file.seek(0)
            return done.returncode, file.read()

    def test_output_is_the_same(self):
        for script in SCRIPTS + OURS_ALONE:
            reference = ["bash"] if script in SCRIPTS else [VSHVM, "run", *self.mount]
            expected = self.output_of([*reference, "-c", script], "plain")
            for threads, switch in (("1", ""), ("2", ""), ("5", ""), ("3", "tiny")):
                with self.subTest(script, threads=threads, switch=switch):
                    command = [VSHVM, "run", "--threads", threads, *self.mount, "-c", script]
                    self.assertTrue(self.output_of(command, switch) == expected)

    def test_work_is_the_same(self):
        cases = "".join(json.dumps({"script": f"{{ {each}; }} >/dev/null"}) + "\n" for each in SCRIPTS + OURS_ALONE)

        def work(threads):
            command = [VSHVM, "batch", "--usage", "--jobs", "1", "--seed", "1", "--threads", threads, *self.mount]
            answers = subprocess.run(command, input=cases, capture_output=True, text=True, check=True).stdout
            return [json.loads(answer)["results"][0]["usage"]["work"] for answer in answers.splitlines()]

        self.assertEqual(work("1"), work("4"))

    def test_what_was_read_ahead_does_not_hide_a_change(self):
        with tempfile.TemporaryDirectory() as folder:
            script = """seq 500000 >f; mkdir t; for n in {100..400}; do echo old >t/$n; done
                { head -c 1500000 >/dev/null; printf new | dd of=/again/f bs=1 seek=1700000 conv=notrunc status=none
                  grep -c new; } <f
                grep -rq new t; echo new >t/300; grep -rq new t; echo new >/again/t/302; grep -c new t/302"""
            mounts = ["--mount", f"{folder}:/m:rw", "--mount", f"{folder}:/again:rw", "--cwd", "/m"]
            self.assertEqual(self.output_of([VSHVM, "run", "--threads", "3", *mounts, "-c", script]), (0, b"1\n1\n"))

    def test_a_search_is_whole_when_descriptors_are_short(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24))

        def search(threads):
            command = [VSHVM, "run", "--threads", threads, *self.mount, "-c", "grep -rc needle tree"]
            return self.output_of(command, preexec_fn=limit)

        self.assertEqual(search("1")[0], 0)
        self.assertTrue(search("4") == search("1"))

    def test_caches_and_queues_leave_room_under_a_small_limit(self):
        files = 'for i in {1..20}; do { echo "# $i"; yes "[[ a == a?b ]]" | head -1500; } >s; . ./s; done; :'
        compressing = "for i in {1..12}; do cat big big | gzip >/dev/null & done; wait"
        for script, memory in (files, "4M"), (compressing, "128M"):
            command = [VSHVM, "run", "--limit", f"memory={memory}", *self.mount, "-c", script]
            self.assertEqual(self.output_of(command), (0, b""))

    def test_a_late_write_that_fails_is_reported(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (3 << 20, 3 << 20))

        with tempfile.TemporaryFile() as file:
            command = [VSHVM, "run", "--threads", "2", "-c", "seq 480000"]
            done = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, preexec_fn=limit, check=False)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"File too large", done.stderr)
