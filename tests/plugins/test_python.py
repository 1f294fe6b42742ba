"""python3, beside the host's."""

from installed import STORE, Installed
from program import VSHVM
from screen import Screen


class Python(Installed):
    plugins = ("python", "sqlite3")

    def test_it_agrees_with_the_real_one(self):
        self.assert_same(
            r"""seq 3 | python3 -c 'import sys, json; print(json.dumps([int(l) for l in sys.stdin]))'
            mkdir -p d/tmp; cd d; echo 'x = "é"' >m.py; printf '#!/usr/bin/env python3\nimport m, sys; print(m.x, sys.argv)' >s; chmod +x s
            ./s a 'b c'; V=1 python3 -B - <<'EOF'
import csv, hashlib, os, pathlib, re, sys
print(os.getcwd(), os.environ["V"], sys.stdin.isatty(), hashlib.sha256(b"").hexdigest(), re.sub("a+", "b", "caat"))
os.makedirs("tmp/a/b"); pathlib.Path("tmp/f").write_text("1,2\n"); os.rename("tmp/f", "tmp/g"); os.symlink("g", "tmp/l")
with open("tmp/g", "a") as file: file.write("3,4\n")
with open("tmp/l", "r+b") as file: file.seek(-2, 2); file.write(b"5"); os.unlink("tmp/l"); print(file.tell(), file.read())
os.utime("tmp/g", (1, 2)); os.rmdir("tmp/a/b"); os.chdir("tmp")
print(list(csv.reader(open("g"))), sorted(os.listdir()), os.stat("g").st_mtime, os.path.abspath(".."))
for action in lambda: open("no/f", "w"), lambda: os.mkdir("a"), lambda: open("a"), lambda: os.rmdir("g"), lambda: open("g", "x"):
    try: action()
    except OSError as error: print(type(error).__name__)
def f(): f()
try: f()
except RecursionError: sys.exit(3)
EOF
            echo $?; echo 'raise ValueError(1)' >e.py; python3 e.py; echo $?"""
        )

    def test_files_have_permissions(self):
        self.assert_same(
            r"""printf '#!/bin/sh\necho ran\n' >s; echo a >f; python3 -W ignore - <<'EOF'
import fileinput, os, pathlib, shutil, tarfile, tempfile
os.chmod("s", 0o750); os.mkdir("d", 0o700); os.close(os.open("d/k", os.O_CREAT, 0o600))
print(oct(os.stat("s").st_mode), os.access("s", os.X_OK), os.access("f", os.X_OK), os.access("no", os.F_OK), shutil.which("nope"))
shutil.copy("s", "d"); shutil.copytree("d", "e"); shutil.make_archive("t", "gztar", "e"); tarfile.open("t.tar.gz").extractall("x")
shutil.rmtree("d"); print(sorted(pathlib.Path("x").rglob("*")), os.path.samefile("f", "./f"), os.path.exists("/usr/bin/env"))
with tempfile.NamedTemporaryFile() as file: print(oct(os.fstat(file.fileno()).st_mode))
for line in fileinput.input("f", inplace=True): print(line.upper(), end="")
EOF
            ./s; cat f; stat -c '%a %n' e e/* x/* f"""
        )

    def test_what_is_left_open_is_finished_at_the_exit(self):
        self.assert_same(
            """python3 -c 'f = lambda: 0; file = open("o", "w"); file.write("a")'; cat o
            python3 -c 'import os; last = type("T", (), {"__del__": lambda _, write=os.write: write(1, b"b")})()' """
        )

    def test_subprocesses(self):
        self.assert_same(
            r"""python3 -u - <<'EOF'
import os, subprocess as s
print(s.run(["echo", "a b"], capture_output=True, text=True), s.check_output("echo x >&2", shell=True, stderr=s.STDOUT))
print(s.run(["tr", "a", "b"], input="aa", text=True, stdout=s.PIPE).stdout, os.system("exit 3"), os.popen("echo p").read())
s.run("pwd; echo $X $HOME", shell=True, cwd="/tmp", env={"X": "'$(id)"}); os.environ["Y"] = "1"; s.run(["printenv", "Y"])
with open("o", "w") as file: s.run(["seq", "2"], stdout=file)
s.run(["cat"], stdin=open("o"))
first = s.Popen(["seq", "3"], stdout=s.PIPE); print(s.Popen(["tac"], stdin=first.stdout, stdout=s.PIPE).communicate(), first.wait())
with s.Popen(["sort"], stdin=s.PIPE, stdout=s.PIPE, text=True) as child: child.stdin.write("b\na\n"); child.stdin.close(); print(list(child.stdout))
for words, options in (["nope"], {}), (["false"], {"check": 1}), (["sleep", "9"], {"timeout": .1}), (["ls"], {"cwd": "no"}), (["./o"], {}):
    try: s.run(words, **options)
    except Exception as error: print(type(error).__name__)
EOF
            { read; python3 -c 'import os; os.system("cat; echo 3 >&2"); print(4)'; } <o >p 2>&1; cat p"""
        )

    def test_everyday_modules(self):
        self.assert_same(
            r"""echo '{"b": 1, "a": [2]}' | python3 -m json.tool --sort-keys; python3 --version | cut -c1-9; python3 - <<'EOF'
import asyncio, datetime, decimal, functools, gzip, hashlib, hmac, json, logging, random, sqlite3, time
from concurrent.futures import ThreadPoolExecutor
async def late(n): await asyncio.sleep(n / 100); return n
async def main(): print(await asyncio.gather(late(2), late(1)), await asyncio.to_thread(len, "ab"))
asyncio.run(main())
with ThreadPoolExecutor(4) as pool: print(list(pool.map(abs, [-1, 2])))
@functools.cache
def deep(n): return n and deep(n - 1) + 1
try: json.loads("[" * 99999)
except RecursionError: print(deep(450), time.process_time() < 60)
print(hashlib.pbkdf2_hmac("sha256", b"p" * 99, b"s", 9, 40), hashlib.pbkdf2_hmac("sha1", b"", b"", 1), hmac.digest(b"k", b"m", "md5"))
random.seed(1); print(random.random(), datetime.datetime.fromtimestamp(1e9), decimal.Decimal(1) / 3, gzip.decompress(gzip.compress(b"a")))
with sqlite3.connect("db") as database: database.execute("create table t as select 1")
print(sqlite3.connect("db").execute("select * from t").fetchall()); logging.warning("w")
EOF
            printf 'import unittest\r\nclass T(unittest.TestCase):\r\n  def test(self): self.assertEqual([1], [2])\r\n' >test_x.py
            python3 -B -m unittest 2>&1 | grep -v '^Ran\|\^'; echo 'def f(:' >bad.py; python3 bad.py; echo $?"""
        )

    def test_threads_processes_and_sockets(self):
        self.assert_same(
            r"""python3 - <<'EOF'
import asyncio, bz2, fcntl, lzma, mmap, multiprocessing, os, signal, socket, threading, time, zoneinfo, datetime
async def echo(reader, writer): writer.write(await reader.readline()); writer.close()
async def main():
    server = await asyncio.start_server(echo, "127.0.0.1", 0)
    reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
    writer.write(b"a\n"); print(await reader.read())
    print(await (await asyncio.create_subprocess_shell("echo b", stdout=-1)).communicate())
asyncio.run(main())
with multiprocessing.Pool(2) as pool: print(pool.map(abs, [-1, -2]))
def deep(n): return n and sum(map(deep, [n - 1])) + 1
thread = threading.Thread(target=lambda: print(deep(450))); thread.start(); thread.join()
signal.signal(signal.SIGALRM, lambda *_: 1 / 0); signal.setitimer(signal.ITIMER_REAL, 0.01)
try: time.sleep(9)
except ZeroDivisionError: print(bz2.compress(b"a"), lzma.compress(b"a"), datetime.datetime.fromtimestamp(1e9, zoneinfo.ZoneInfo("Europe/Paris")))
with open("f", "w+b", 0) as file: file.write(b"abc"); fcntl.flock(file, fcntl.LOCK_EX); mmap.mmap(file.fileno(), 0)[1] = 120
EOF
            cat f"""
        )

    def test_it_shares_a_database_with_the_command(self):
        script = r"""sqlite3 db 'pragma journal_mode = wal; create table t as select 1'; python3 - <<'EOF'
import sqlite3, subprocess
def ask(text): done = subprocess.run(["sqlite3", "db", text], capture_output=True, text=True); print(done.stdout.split(), "locked" in done.stderr)
database = sqlite3.connect("db"); database.execute("insert into t values (2)")
ask("select * from t"); ask("insert into t values (0)"); database.commit(); ask("insert into t values (3); select * from t")
print(database.execute("select sum(\"1\") from t").fetchall())
EOF"""
        self.assertEqual(self.sandboxed(script), (0, "wal\n['1'] False\n[] True\n['1', '2', '3'] False\n[(6,)]\n", ""))

    def test_ctrl_c_is_a_keyboard_interrupt(self):
        with Screen(["env", f"XDG_DATA_HOME={STORE}", VSHVM]) as screen:
            screen.enter("python3", ">>>")
            screen.enter("n = 6 * 7; print('be' + 'gun'); exec('while True: pass')", "begun")
            screen.press("C-c")
            screen.expect("KeyboardInterrupt")
            screen.enter("n", "42")
            screen.press("C-d")
            screen.await_prompt()

    def test_its_prompt_has_editing_and_a_history_of_its_own(self):
        with Screen(["env", f"XDG_DATA_HOME={STORE}", VSHVM]) as screen:
            screen.enter("python3 -q", ">>>")
            screen.type("6 * 7")
            screen.press("Left", "1", "Enter")
            screen.expect(">>> 6 * 17\n102\n")
            screen.enter("if 1:\r\tprint('in' + 'side')\r", "...     print('in' + 'side')\n...\ninside\n")
            screen.type("dropped")
            screen.press("Home")
            screen.expect(">>> dropped")
            screen.press("C-c")
            screen.expect(">>> dropped^C\nKeyboardInterrupt\n>>>")
            screen.press("C-d")
            screen.await_prompt()
            screen.type("python3 -q; python3 -c 'import sys; print(repr(sys.stdin.readline()))'\r")
            screen.expect("\n>>>\n", at_end=True)
            screen.press("Up", "Up", "Up", "End", "0", "Enter")
            screen.expect(">>> 6 * 170\n1020\n>>>")
            # What it reads with no prompt is data, as for cat.
            screen.press("C-d", "Up", "Enter")
            screen.expect("'\\x1b[A\\n'")

    def test_what_was_typed_stays_on_the_screen_when_it_is_killed(self):
        with Screen(["env", f"XDG_DATA_HOME={STORE}", VSHVM]) as screen:
            screen.enter("python3 -q; echo gone", ">>>")
            screen.enter("import os, signal; signal.signal(signal.SIGWINCH, lambda *_: os._exit(0))", "SIG_DFL")
            screen.type("half")
            screen.expect(">>> half")
            screen.resize(90, 24)
            screen.expect(">>> halfgone\n")

    def test_signals_reach_the_main_thread_and_outlast_exec(self):
        self.assert_same("""cat >threaded.py <<'END'
import signal, sys, threading, time
for _ in range(3): threading.Thread(target=time.sleep, args=[99], daemon=True).start()
signal.signal(signal.SIGTERM, lambda *_: sys.exit(3))
open("ready", "w").close(); start = time.monotonic()
try: time.sleep(20)
finally: print(time.monotonic() - start < 15)
END
            python3 threaded.py & until [ -e ready ]; do sleep 0.05; done; sleep 0.1; kill $!; wait $!; echo $?
            becomes() { python3 -c 'import os, signal, sys
signal.setitimer(0, 1); os.fork() or os._exit(5); os.execvp(sys.argv[1], sys.argv[1:])' "$@"; echo $?; }
            { becomes sleep 20; becomes true; } 2>/dev/null
            becomes python3 -c 'import os, signal; signal.alarm(0); print(os.wait()[1] >> 8); os.system("sleep 1.1")'""")

    def test_forks_may_read_one_descriptor_at_their_own_places(self):
        self.assert_same("""seq 400000 >f; python3 -c '
import os
file, whole, place = os.open("f", 0), open("f", "rb").read(), 7 if os.fork() else 999
print(all(os.pread(file, 2_000_000, place) == whole[place:][:2_000_000] for _ in range(20)), flush=True)
place == 7 and os.wait()'""")

    def test_endless_recursion_through_c_is_an_exception(self):
        for code in (
            "f = functools.cache(lambda: f()); f()",
            "f = lambda: sum(f() for _ in [1]); f()",
            "f = lambda _: sorted([1], key=f); f(1)",
        ):
            with self.subTest(code):
                err = self.sandboxed(f"python3 -c 'import functools, sys; sys.setrecursionlimit(10**6); {code}'")[2]
                self.assertRegex(err, "\nRecursionError.*\n$")

    def test_hidden_paths_and_read_only_mounts(self):
        start = "python3 -c 'import os, subprocess, sys; path = sys.argv[1]; "
        self.assert_confined(start + "print(open(path).read())'", start + "os.truncate(path, 0)'")
        self.assert_confined(start + 'subprocess.run(["cat", path], check=True)\'', start + "os.chmod(path, 0o777)'")

    def test_its_children_obey_the_policy_and_the_limits(self):
        configuration = self.folder() / "config.toml"
        configuration.write_text('disabled_commands = ["seq"]')
        status, out, _ = self.sandboxed(
            "python3 -c 'import os; print(os.system(\"seq 1\") > 0)'", f"--config={configuration}"
        )
        self.assertEqual((status, out), (0, "True\n"))
        self.assert_ends_at("memory=99M", "python3 -c 'import os; os.popen(\"yes\").read()'")

    def test_it_streams_and_sleeps_on_the_sandbox_s_clock(self):
        script = "yes | python3 -c 'for line in open(0): print(line)' 2>/dev/null | head -1"
        self.assertEqual(self.sandboxed(script), (0, "y\n", ""))
        script = "python -c 'import os, time; time.sleep(86400); print(time.strftime(\"%F\"), os.urandom(4).hex())'"
        first = self.sandboxed(script, "--seed=1")
        self.assertRegex(first[1], r"^2025-01-02 \w{8}\n$")
        self.assertEqual(first, self.sandboxed(script, "--seed=1"))

    def test_runaway(self):
        self.assert_ends_at("time=0.5", "python3 -c 'while True: pass'")
        self.assert_ends_at("memory=64M", "python3 -c 'x = []\nwhile True: x.append(bytes(99999))'")
        self.assert_ends_at("memory=64M", "for i in {1..20}; do sleep 9 | python3 & done; wait")

    def test_a_method_caller_in_a_cycle_is_collected(self):
        script = """python3 -c 'import gc, operator
gc.disable(); caller = operator.methodcaller("f", box := [])
box.append(caller); gc.collect(0); first = operator.methodcaller("f", caller); box.append(first); del caller, first, box
gc.collect(); print("collected")'"""
        self.assertEqual(self.sandboxed(script), (0, "collected\n", ""))
