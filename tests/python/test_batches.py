import decimal
import itertools
import json
import random
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path

import vshvm

PROGRAM = Path(sys.executable).with_name("vshvm")


def random_value(generator, depth=0):
    text = "".join(generator.choices('a"\\\n\0é😀\u2028', k=generator.randrange(5)))
    values = [text, True, generator.random() * 1e30, generator.randrange(-(10**25), 10**25), generator.randrange(9)]
    if depth < 3:
        values += [[random_value(generator, depth + 1), None], {text: random_value(generator, depth + 1)}, [], {}]
    return generator.choice(values)


class Batches(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_it_gives_what_the_program_gives(self):
        cases = [{"script": f"echo {n}; sleep 99", "expect": [{"stdout": "1\n"}]} for n in range(3000)] + [{"id": "x"}]
        path = self.folder / "cases.jsonl"
        path.write_text("".join(json.dumps(case) + "\n" for case in cases))
        printed = subprocess.run([PROGRAM, "batch", "--no-config", path], capture_output=True, check=False).stdout
        self.assertEqual(b"".join(vshvm.batch(path, raw=True)), printed)
        answers = vshvm.batch(cases, jobs=3)
        self.assertEqual(list(answers), [json.loads(line) for line in printed.splitlines()])
        self.assertEqual(answers.totals, vshvm.Totals(passed=1, failed=2999, invalid=1))

    def test_any_json_value_comes_back_as_an_id(self):
        generator = random.Random(1)
        ids = [random_value(generator) for _ in range(500)]
        self.assertEqual([answer["id"] for answer in vshvm.batch({"id": each, "script": ""} for each in ids)], ids)

    def test_values_that_json_lacks(self):
        odd = decimal.Decimal(1)
        cases = [{"script": "cat f", "files": {Path("f"): b"\xff"}, "note": odd}, {"script": odd}]
        good, bad = vshvm.batch(cases)
        self.assertEqual(good["results"][0]["stdout"], {"base64": "/w=="})
        self.assertRegex(bad["error"], 'line 2: "script" must be a string.*Decimal')

    def test_a_byte_order_mark_crlf_and_blank_lines(self):
        (self.folder / "c").write_bytes(b'\xef\xbb\xbf{"script": ""}\r\n\r\n{"script": ""}')
        self.assertEqual([(each["id"], "error" in each) for each in vshvm.batch(self.folder / "c")], [(1, 0), (3, 0)])
        (self.folder / "c").write_text('{"script": ""}', encoding="utf-16")
        self.assertRaisesRegex(vshvm.SandboxError, "UTF-16", list, vshvm.batch(self.folder / "c"))

    def test_it_streams_and_can_be_left(self):
        numbers = itertools.count()
        cases = ({"script": "while :; do :; done" if n == 5 else f"echo {n}"} for n in numbers)
        with vshvm.batch(cases, limits=vshvm.NO_LIMITS, jobs=1) as answers:
            self.assertEqual([answer["id"] for answer in itertools.islice(answers, 5)], [1, 2, 3, 4, 5])
        self.assertLess(next(numbers), 20_000)

    def test_one_slow_case_does_not_stall_the_others(self):
        """The first case waits for the last, and 60 MB of answers come between."""
        last = threading.Event()
        base = vshvm.Sandbox(commands={"first": lambda _: last.wait(25), "last": lambda _: last.set()})
        scripts = ["first", *(f"printf %100000d {n}" for n in range(600)), "last"]
        results = [each["results"][0] for each in vshvm.batch(({"script": s} for s in scripts), base=base, jobs=2)]
        self.assertEqual(results[0]["status"], 0)
        self.assertEqual([int(result["stdout"].strip()) for result in results[1:-1]], list(range(600)))

    def test_answers_come_before_the_error_of_the_input(self):
        answers = vshvm.batch({"script": f"echo {6 // n}"} for n in (2, 1, 0))
        self.assertEqual([next(answers)["results"][0]["stdout"] for _ in range(2)], ["3\n", "6\n"])
        self.assertRaises(ZeroDivisionError, next, answers)

    def test_each_kind_of_base(self):
        sandbox = vshvm.Sandbox(files={"f": "a\n"}, commands={"hello": lambda _: "hi\n"})
        (self.folder / "snapshot").write_bytes(sandbox.snapshot())
        (self.folder / "f").write_text("a\n")
        for base, more in [(sandbox, "hi\n"), (self.folder, ""), (self.folder / "snapshot", "")]:
            answers = vshvm.batch([{"script": "echo b >>f; cat f; hello"}] * 20, base=base)
            self.assertEqual({answer["results"][0]["stdout"] for answer in answers}, {"a\nb\n" + more})
