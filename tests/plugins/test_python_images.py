"""Python starts from a prepared image, and that must never change a result."""

import json

from installed import Installed
from program import vshvm

STATE = """cat >state.py <<'EOF'
import json, locale, os, re, signal, sys, time
print(sys.argv, sys.orig_argv, sys.executable, sys.prefix, sys.path, sys.flags, sys.dont_write_bytecode, sys.warnoptions)
print(sorted(sys.modules), sys.meta_path, len(sys.path_hooks), sorted(globals()), sorted(vars(sys)))
print([(each.encoding, each.errors, each.write_through) for each in (sys.stdin, sys.stdout, sys.stderr)])
print(sys.getfilesystemencoding(), locale.setlocale(locale.LC_ALL), time.tzname, time.ctime(0), os.getcwd())
print({name: value for name, value in os.environ.items() if name != "PYTHON_PLAIN"})
print([signal.getsignal(number) for number in (signal.SIGINT, signal.SIGPIPE, signal.SIGHUP)], json, re)
EOF
"""


class Images(Installed):
    plugins = ("python",)

    def assert_as_without_image(self, script):
        """No image serves if there is an unknown variable whose name starts with PYTHON."""
        outcome = self.sandboxed(script)
        self.assertEqual(outcome, self.sandboxed(script, "--env=PYTHON_PLAIN=1"))
        return outcome

    def test_options_and_variables(self):
        starts = [f"python3 {option} state.py a" for option in ("", "-I", "-S", "-sBu", "-EP", "-X utf8", "-O")]
        starts += [
            "python3 -m state",
            "python3 - <state.py",
            "python -c 'import state'",
            "trap '' INT HUP; python3 state.py",
        ]
        variables = ["LC_ALL=C", "LANG= LC_CTYPE=POSIX", "TZ=EST5EDT", "PYTHONPATH=/a:b", "PYTHONIOENCODING=latin1"]
        starts += [f"{variable} python3 state.py" for variable in variables]
        starts += ["python3 -m venv --without-pip v; v/bin/python state.py", "mkdir d; cd d; python3 ../state.py"]
        for start in starts:
            with self.subTest(start):
                self.assertEqual(self.assert_as_without_image(STATE + start)[::2], (0, ""))
        self.assertIn("unknown encoding: nope", self.sandboxed("PYTHONIOENCODING=nope python3 -c pass")[2])

    def test_a_zone_with_no_dates_has_a_winter(self):
        script = (
            "for zone in EST5EDT ABC5DEF; do TZ=$zone python3 -c 'import time; print(time.ctime(1705000000))'; done"
        )
        self.assertEqual(self.sandboxed(script), (0, "Thu Jan 11 14:06:40 2024\n" * 2, ""))

    def test_the_user_s_modules_and_changes_count(self):
        for script in (
            "echo 'print(\"mine\")' >json.py; python3 -c 'import json'",
            "echo 'print(\"mine\"); raise SystemExit' >enum.py; python3 -c 'import json'",
            "mkdir -p p/re; echo 'print(\"mine\")' >p/re/__init__.py; PYTHONPATH=p python3 -c 'import re'",
            "echo 'print(\"mine\"); raise SystemExit' >pluggy.py; python3 -m pytest",
            'python3 -c \'import sys; sys.modules["_json"] = None; import json; print(json.decoder.c_scanstring or "mine")\'',
            "python3 -c 'import re; real = re.compile; re.compile = lambda *a: print(\"mine\") or real(*a); import json'",
        ):
            with self.subTest(script):
                self.assertIn("mine", self.assert_as_without_image(script)[1])

    def test_each_process_has_its_own_hashes_and_random_numbers(self):
        script = """echo 'import random, re
def test(): print(hash("re"), hash(b"a"), random.random(), {"ASCII", "escape"} <= vars(re).keys())
if __name__ == "__main__": test()' >test_a.py; for i in 1 2; do python3 test_a.py; pytest -qs | head -1; done"""
        seeded = self.sandboxed(script, "--seed=1")
        self.assertEqual(seeded, self.sandboxed(script, "--seed=1"))
        for out in seeded[1], self.sandboxed(script)[1]:
            columns = zip(*map(str.split, out.splitlines()), strict=True)
            self.assertEqual([len(set(column)) for column in columns], [4, 4, 4, 1])
        out = self.sandboxed("for i in 1 2; do PYTHONHASHSEED=1 python3 -c 'print(hash(\"re\"))'; done | uniq")[1]
        self.assertEqual(len(out.split()), 1)

    def test_pytest_gives_the_same(self):
        files = """echo 'def test_a(tmp_path, pytestconfig): assert pytestconfig.invocation_params.dir.name == "x"
def test_b(): import csv, hashlib; assert [hashlib.md5().name] == [csv.excel.delimiter]' >test_a.py; mkdir d; """
        option = "echo 'def pytest_addoption(parser): parser.addoption(\"--mine\")' >conftest.py; "
        for command in (
            "pytest -v --tb=short --basetemp=/tmp/t",
            "cd d; python3 -m pytest -v --tb=line ..",
            "pytest --help",
            "python3 -m pytest --nope",
            "pytest -p no:cacheprovider --fixtures",
            "pytest --fixtures",
            "TOX_ENV_DIR=d pytest -q --tb=no; ls -A d",
            "PYTEST_ADDOPTS='-k b' pytest --tb=short",
            "printf '[pytest]\\naddopts = --nope' >pytest.ini; pytest",
            f"{option}pytest --mine=1 --tb=no; pytest --help | grep mine",
            "mkdir -p d/e; echo 'print(\"mine\")' >d/e/cmd.py; touch d/e/conftest.py; pytest -s d/e 2>&1 | grep -c mine",
        ):
            with self.subTest(command):
                _, out, err = self.assert_as_without_image(f"{files}({command}) 2>&1 | sed -E 's/[0-9.]+s//'")
                self.assertTrue(out and not err)

    def test_pytest_shows_the_same_lines_of_a_failure(self):
        script = """cat >test_a.py <<'EOF'
import pytest
def fail(*_): raise ValueError
def define():
    @fail
    def inner(): pass
@pytest.mark.parametrize("n", [
    1, 2])
def test_lines(n):
    try: assert n == 1, (
        "long")
    finally:
        define()
class Test:
    def test_last(self):
        fail(1,
             2)
EOF
printf 'import test_a\\nx = 1; y = 2\\n@test_a.fail\\n\\ndef f(): pass\\nz = 3' >test_b.py
pytest --continue-on-collection-errors | sed -E 's/ in [0-9.]+s|0x[0-9a-f]+//'"""
        self.assertIn("3 failed, 1 error", self.assert_as_without_image(script)[1])

    def test_a_process_finds_nothing_of_the_one_before(self):
        search = "import mmap; print(any(mmap.mmap(-1, 1 << 20, mmap.MAP_PRIVATE).read().strip(bytes(1))))"
        script = f"for i in 1 2 3; do python3 -c 'a = [b\"x\" * 9999 for _ in range(999)]'; python3 -c '{search}'; done"
        self.assertEqual(self.sandboxed(script), (0, "False\n" * 3, ""))

    def test_no_shared_pages_pass_to_the_next_process(self):
        """Closing the mapping raises the second one's charge past the limit."""
        script = """truncate -s 40M f; mapping='import mmap, os, time; f = open("f", "r+b"); m = mmap.mmap(f.fileno(), 0)'
python3 -c "$mapping; open('ready', 'w')
while not os.path.exists('go'): time.sleep(0.05)
print(m.find(b'MARK-'), file=open('seen', 'w'))" &
until [ -e ready ]; do sleep 0.05; done"""
        steps = [
            script,
            'python3 -c "$mapping; b = bytearray(120 << 20); print(1, flush=True); m.close()"',
            """python3 -c 'x = [b"MARK-%d" % i for i in range(100000)]'; touch go; wait; cat seen""",
        ]
        case = json.dumps({"steps": steps, "limits": {"memory": 256 << 20}}).encode()
        _, closing, next_one = json.loads(vshvm("batch", "-q", stdin=case)[1])["results"]
        self.assertEqual((closing["stdout"], closing["limit"], next_one["stdout"]), ("1\n", "memory", "-1\n"))

    def test_the_end_is_the_same(self):
        for code in (
            "class A:\n  def __del__(self): print(1)\na = A()",
            "def f():\n  try: yield\n  finally: print(1)\ng = f(); next(g)",
            "import atexit; atexit.register(print, 1)",
            'import os; f = os.fdopen(os.dup(1), "w"); f.write("1\\n")',
        ):
            with self.subTest(code):
                self.assertEqual(self.assert_as_without_image(f"python3 -c '{code}'")[1], "1\n")
        unclosed = """python3 -c 'import warnings; warnings.simplefilter("always"); f = open("/etc/passwd")'"""
        self.assertIn("unclosed file", self.assert_as_without_image(unclosed)[2])
        self.assertEqual(self.assert_as_without_image("python3 -c 'print(1)' >/dev/full")[0], 120)

    def test_thirty_at_once_fit_the_default_memory(self):
        script = "for i in {1..30}; do python3 -c 'import time; print(1); time.sleep(5)' & done | uniq -c"
        self.assertEqual(self.sandboxed(script, "--seed=1"), (0, "     30 1\n", ""))
