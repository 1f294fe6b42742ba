import copy
import datetime
import errno
import gc
import http.server
import io
import itertools
import json
import pickle
import random
import signal
import subprocess
import sys
import tempfile
import threading
import unittest
import weakref
from pathlib import Path

import vshvm
from vshvm import Command, LazyFile, Mount, Option, Policy, Sandbox, SandboxError


def shout(context):
    """Write the input in capitals."""
    return context.read().upper()


class Calls(unittest.TestCase):
    def test_options_and_result(self):
        sandbox = Sandbox(files={"a": "1\n", "/d/": "", "b": b"\xff"}, env={"X": "é"}, cwd="/w")
        result = sandbox.exec('cat a b -; echo "$X $1" >&2; cd /d; nope; exit 3', stdin="in", args=[Path("p")])
        self.assertEqual((result.stdout, result.stdout_bytes), ("1\n\ufffdin", b"1\n\xffin"))
        self.assertEqual((result.stderr[:4], result.exit_code, result.limit), ("é p\n", 3, None))
        self.assertEqual((result.cwd, sandbox.cwd, result.missing), ("/d", "/d", ("nope",)))
        self.assertGreater(result.usage.work, 0)
        self.assertEqual(pickle.loads(pickle.dumps(result)), result)

    def test_a_call_in_a_copy_of_the_shell(self):
        sandbox = Sandbox()
        result = sandbox.exec("echo 1; echo 2 >&2; pwd", cwd="/tmp", env={"A": "b"}, combined=True, capture_env=True)
        self.assertEqual((result.output, result.env["A"]), ("1\n2\n/tmp\n", "b"))
        self.assertEqual((sandbox.cwd, "A" in sandbox.env), ("/home/user", False))

    def test_output_has_both_streams_by_default(self):
        self.assertEqual(Sandbox().exec("echo 1; echo 2 >&2; echo 3").output, "1\n3\n2\n")

    def test_files_as_a_case_has_them(self):
        files = {"run": {"text": "cat b", "mode": "750"}, "b": {"base64": "/w=="}, "d/": {"mode": "700"}}
        script = "./run; stat -c %a run b d"
        self.assertEqual(Sandbox(files=files).exec(script).stdout_bytes, b"\xff750\n644\n700\n")
        self.assertRaisesRegex(TypeError, "octal", Sandbox, files={"a": {"text": "", "mode": 0o644}})
        self.assertRaisesRegex(TypeError, "content", Sandbox, files={"a": {"txt": ""}})
        self.assertRaisesRegex(SandboxError, "base64", Sandbox, files={"a": {"base64": "!"}})

    def test_jobs_go_on_while_input_is_not_ready(self):
        class Answer(list):
            def wait_for_part(self, seconds):
                return bool(self)

        answer = Answer()
        options = {"stdin": answer, "on_stdout": answer.append, "capture": True}
        self.assertEqual(Sandbox().exec("(sleep 0.01; echo abc) & head -1 | rev", **options).stdout, "abc\ncba\n")

    def test_any_bytes_pass_through(self):
        sandbox, generator = Sandbox(), random.Random(1)
        for size in [0, 1, 100, 200_000]:
            data = generator.randbytes(size)
            self.assertEqual(sandbox.exec("tee f", stdin=bytearray(data)).stdout_bytes, data)
            self.assertEqual(sandbox.files.read_bytes("f"), data)
        sandbox.exec(r"mkdir d; echo x >d/$'\xff'")
        self.assertEqual(sandbox.files.read_text("d/" + sandbox.files.list("d")[0].name), "x\n")

    def test_streams(self):
        parts = []
        Sandbox().exec("head -2", stdin=itertools.repeat("y\n"), on_stdout=parts.append)
        self.assertEqual(b"".join(parts), b"y\ny\n")
        self.assertEqual([Sandbox().exec("[ -p /dev/stdin ]", stdin=each).exit_code for each in (None, "")], [1, 0])
        self.assertEqual(Sandbox().exec("wc -l", stdin=io.BytesIO(b"a\nb\n")).stdout, "2\n")
        self.assertEqual(Sandbox().exec("yes", on_stdout=lambda _: False).exit_code, 141)
        with self.assertRaises(ZeroDivisionError):
            Sandbox().exec("yes", on_stdout=lambda _: 1 / 0)

    def test_limits(self):
        sandbox = Sandbox(limits={"output": "1K"})
        self.assertEqual(sandbox.exec("yes", limits={"depth": 9}).limit, "output")
        self.assertEqual(sandbox.exec("sleep 9", timeout=1e-3).limit, "time")
        self.assertIsNone(sandbox.fork(limits=vshvm.NO_LIMITS).exec("seq 1000").limit)

    def test_mistakes_name_their_cause(self):
        for error, message, action in [
            (TypeError, "'file'", lambda: Sandbox(file={})),
            (TypeError, "'input'", lambda: Sandbox().exec(":", input="")),
            (TypeError, "the script", lambda: Sandbox().exec(["ls"])),
            (TypeError, "args", lambda: Sandbox().exec(":", args="abc")),
            (TypeError, "env", lambda: Sandbox(env={"A": 1})),
            (TypeError, "'cdw'", lambda: Sandbox().session(cdw="/")),
            (TypeError, "'f'", lambda: Sandbox(files={"f": 1})),
            (SandboxError, "clock", lambda: Sandbox(clock="fast")),
            (SandboxError, "unknown limit 'tim'", lambda: Sandbox(limits={"tim": 1})),
            (SandboxError, "mode", lambda: Sandbox(mounts=[Mount(None, "/m", "w")])),
            (SandboxError, "snapshot", lambda: Sandbox.restore(b"nonsense")),
            (FileNotFoundError, "none", lambda: Sandbox().files.read_text("none")),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message):
                action()

    def test_streamed_output_can_be_captured_too(self):
        seen = []
        self.assertEqual(Sandbox().exec("echo a", on_stdout=seen.append, capture=True).stdout, "a\n")
        self.assertEqual(seen, [b"a\n"])

    def test_jobs_and_closing(self):
        with Sandbox() as sandbox:
            sandbox.exec("sleep 100 & { sleep 0.01; echo late; } &")
            self.assertEqual(sandbox.kill(1).exit_code, 0)
            self.assertEqual(sandbox.poll(20).stdout, "late\n")
            self.assertEqual([(job.state, job.exit_code) for job in sandbox.jobs()], [("ended", 143), ("ended", 0)])
        with self.assertRaisesRegex(SandboxError, "closed"):
            sandbox.exec(":")

    def test_a_seed_and_a_compiled_script(self):
        script = pickle.loads(pickle.dumps(vshvm.Script("date +%F; echo $RANDOM")))
        start = datetime.datetime(2001, 2, 3, tzinfo=datetime.UTC)
        first, second = (Sandbox(seed=7, start_time=start).exec(script).stdout for _ in range(2))
        self.assertEqual((first[:10], first), ("2001-02-03", second))

    def test_profiler(self):
        profiler = vshvm.Profiler(timeline=True)
        Sandbox().exec("for i in 1 2 3; do\n  seq 9 | sort\ndone", profiler=profiler)
        self.assertEqual({entry.text: entry.runs for entry in profiler.commands()}["sort"], 3)
        self.assertIn((2, "seq 9 | sort"), [(entry.line, entry.text) for entry in profiler.lines()])
        self.assertIn("seq 9", [event["name"] for event in json.loads(profiler.chrome_trace())["traceEvents"]])
        with self.assertRaisesRegex(SandboxError, "in use"):
            Sandbox().exec("echo", profiler=profiler, on_stdout=lambda _: profiler.table())


class Threads(unittest.TestCase):
    def test_other_threads_run_during_a_script(self):
        sandbox, results = Sandbox(), []
        thread = threading.Thread(target=lambda: results.append(sandbox.exec("touch on; while :; do :; done")))
        thread.start()
        while not sandbox.files.exists("on"):
            pass
        sandbox.cancel()
        thread.join()
        self.assertEqual(results[0].limit, "cancelled")

    def test_ctrl_c(self):
        for call in [
            "s.exec('while :; do :; done')",
            "s.poll(30)",
            "list(vshvm.batch([{'script': 'yes >/dev/null'}]))",
        ]:
            program = f"""
import vshvm, signal
s = vshvm.Sandbox()
s.exec('x=kept; sleep 100 &')
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.1)
try:
    {call}
except KeyboardInterrupt:
    print(s.exec('echo $x').stdout, end='', flush=True)
    raise
"""
            done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=25)
            self.assertEqual((done.stdout, done.returncode), ("kept\n", -signal.SIGINT))

    def test_python_exits_while_threads_are_in_sandboxes(self):
        program = """
import vshvm, threading, time
def spin(context):
    while True: time.sleep(0.001)
s = vshvm.Sandbox(commands={'spin': spin})
s.exec('spin', timeout=0.05)
def work():
    while True: vshvm.Sandbox(commands={'c': lambda _: 0}).exec('c; echo', on_stdout=len)
threading.Thread(target=work, daemon=True).start()
answers = vshvm.batch({'script': ':'} for _ in range(10**9))
next(answers)
"""
        done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=25)
        self.assertEqual((done.returncode, done.stderr), (0, ""))


class State(unittest.TestCase):
    def test_fork_and_diff(self):
        before = Sandbox(files={"f": "a\n"})
        before.exec("x=1")
        after = copy.deepcopy(before)
        after.exec("echo $x >>f")
        self.assertEqual(after.diff(before), [("changed", "/home/user/f", "file")])
        self.assertIn(b"+++ b/f\n", after.patch(before, "/home/user"))
        self.assertEqual(before.files.read_text("f"), "a\n")

    def test_a_pickle_keeps_limits_policies_commands_and_mounted_files(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "f").write_text("host\n")
        sandbox = Sandbox(commands={"shout": shout}, limits={"output": 100}, mounts=[Mount(folder, "/m", "rw")])
        sandbox.exec("greet() { echo hi; }; cd /m")
        sandbox.restrict(Policy(denied_commands=["rm"]))
        loaded = pickle.loads(pickle.dumps(sandbox))
        self.assertEqual(loaded.exec("greet >>f; shout <f; rm f; echo $?").stdout, "HOST\nHI\n126\n")
        self.assertEqual((loaded.exec("yes").limit, (folder / "f").read_text()), ("output", "host\n"))

    def test_sessions_and_policies(self):
        reader = Policy(
            paths={"/": "r"}, hidden=["/secret"], before_command=lambda words: "no" if "x" in words else None
        )
        sandbox = Sandbox(files={"/secret": "s", "/open": "o"}, profiles={"reader": reader})
        session = sandbox.session(profile="reader", cwd="/", env={"A": "1"})
        result = session.exec("cat open secret; touch new; echo x; echo $A")
        self.assertEqual((result.stdout, result.stderr.count("\n")), ("o1\n", 3))
        self.assertEqual((session.guest_files.exists("secret"), session.files.exists("secret")), (False, True))

    def test_files(self):
        files = Sandbox().files
        files.write("d/f", "abc", 0o600)
        files.append("d/f", b"de")
        files.write_at("d/f", 1, "X")
        files.truncate("d/f", 4)
        files.symlink("f", "d/s")
        files.link("d/f", "d/h")
        files.rename("d/h", "d/g")
        files.utime("d/f", modified_ns=5)
        info = files.stat("d/s")
        self.assertEqual((info.size, info.mode, info.links, info.modified_ns), (4, 0o600, 2, 5))
        self.assertEqual((files.read_bytes("d/g", 1, 2), files.readlink("d/s")), (b"Xc", "f"))
        self.assertEqual(files.list("d"), [("f", "file"), ("g", "file"), ("s", "symlink")])
        self.assertRaises(OSError, files.remove, "d")
        files.remove("d", recursive=True)
        self.assertEqual(files.list(), [])


class Store(vshvm.FileBackend):
    def __init__(self, **files):
        self.files = files

    def stat(self, path):
        if path in self.files:
            return vshvm.FileInfo(size=len(self.files[path]), mode=0o644)
        return None if path else vshvm.FileInfo("directory")

    def list(self, path):
        return map(vshvm.FileEntry, self.files)

    def read(self, path, offset, size):
        if path == "locked":
            raise PermissionError(errno.EACCES, "")
        return self.files[path][offset : offset + size]

    def create(self, path, mode):
        self.files[path] = b""

    def write(self, path, offset, data):
        self.files[path] = self.files[path][:offset] + data

    def rename(self, old, new):
        self.files[new] = self.files.pop(old)


class Callbacks(unittest.TestCase):
    def test_commands(self):
        def lines(context):
            for number in itertools.count():
                context.write(f"{number}\n")

        def look(context):
            return context.files.read_text(context.args[0]) + context.env["A"] + context.run(["pwd"]).stdout

        commands = {"shout": shout, "lines": lines, "look": look, "bad": lambda _: 1 / 0, "quit": lambda _: sys.exit(4)}
        sandbox = Sandbox(commands=commands, files={"/tmp/f": "f"})
        result = sandbox.exec("lines | head -1; cd /tmp; A=a look f | shout; bad; echo $?; quit")
        self.assertEqual((result.stdout, result.stderr), ("0\nFA/TMP\n1\n", "bad: division by zero\n"))
        self.assertEqual(result.exit_code, 4)
        self.assertIn("in capitals", sandbox.exec("shout --help").stdout)

    def test_options_and_subcommands(self):
        get = Command(
            "get", lambda context: f"{context.options} {context.operands}", options=[Option("as", "a", "FORM")]
        )
        sandbox = Sandbox()
        sandbox.add_command(Command("store", subcommands=[get]))
        self.assertEqual(sandbox.exec("store get key -a json").stdout, "{'as': 'json'} ['key']")

    def test_lazy_files(self):
        fetches = []

        def fetch():
            fetches.append(1)
            return "text\n"

        files = {"f": LazyFile(fetch, size=5), "gone": Path("/no/such/file").read_bytes, "bug": lambda: 1 / 0}
        sandbox = Sandbox(files=files)
        self.assertEqual((sandbox.exec("stat -c %s f").stdout, fetches), ("5\n", []))
        self.assertEqual((sandbox.exec("cat f f").stdout, fetches), ("text\ntext\n", [1]))
        self.assertEqual(sandbox.exec("cat gone").stderr, "cat: gone: No such file or directory\n")
        self.assertRaises(ZeroDivisionError, sandbox.exec, "cat bug")

    def test_a_back_end(self):
        store = Store(a=b"one\n", locked=b"x")
        result = Sandbox(mounts=[Mount(store, "/s", "rw")], cwd="/s").exec("ls; rev a >b; mv b c; cat locked")
        self.assertEqual((result.stdout, result.stderr), ("a\nlocked\n", "cat: locked: Permission denied\n"))
        self.assertEqual(store.files["c"], b"eno\n")

    def test_functions_last_as_long_as_forks_and_no_longer(self):
        class Agent:
            def __init__(self):
                self.sandbox = Sandbox(commands={"name": self.name})

            def name(self, context):
                return "agent"

        agent = Agent()
        watched, fork = weakref.ref(agent), agent.sandbox.fork()
        del agent
        gc.collect()
        self.assertEqual(fork.exec("name").stdout, "agent")
        del fork
        gc.collect()
        self.assertIsNone(watched())

    def test_a_network_policy_loads_curl(self):
        class Echo(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.wfile.write(f"HTTP/1.0 200 OK\r\n\r\n{self.headers['Key']}".encode())

        with http.server.HTTPServer(("127.0.0.1", 0), Echo) as server:
            threading.Thread(target=server.handle_request, daemon=True).start()
            url = f"http://127.0.0.1:{server.server_port}/"
            network = vshvm.NetworkPolicy([url], credentials=[vshvm.Credential(url, "Key", "k")])
            result = Sandbox(policy=Policy(network=network)).exec(f"curl -sS {url}")
        self.assertEqual((result.stderr, result.exit_code, len(result.stdout) > 0), ("", 0, True))
