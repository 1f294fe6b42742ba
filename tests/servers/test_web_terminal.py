"""The terminal's WebSocket, and the page in Chromium and Firefox."""

import json
import re
import signal
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from socket import create_connection

import javascript
from server import Server, eventually
from websockets.exceptions import ConnectionClosedOK, InvalidStatus
from websockets.sync.client import connect


def read_until(socket, part):
    seen = b""
    while part not in seen:
        message = socket.recv(timeout=30)
        seen += message if isinstance(message, bytes) else message.encode()
    return seen


def greeting(socket):
    return json.loads(socket.recv(timeout=30))


def ask(socket, command):
    """The one line that it prints."""
    socket.send(f'echo "<$({command})"">"\r'.encode())
    return re.findall(r"<(.*)>\r\n", read_until(socket, b">\r\n").decode())[-1]


class Socket(unittest.TestCase):
    def open(self, server, query, **options):
        return self.enterContext(connect(f"ws://{server.address}/terminal?{query}", proxy=None, **options))

    def test_a_shell_on_a_session(self):
        server = self.enterContext(Server())
        socket = self.open(server, "session=s&columns=50&rows=10")
        socket.send(b"x=typed; tput cols\r")
        read_until(socket, b"50\r\n")
        socket.send(json.dumps({"columns": 70, "rows": 10}))
        socket.send(b"tput cols; exit 3\r")
        read_until(socket, b"70\r\n")
        self.assertEqual(json.loads(list(socket)[-1]), {"exit_code": 3})

    def test_each_terminal_has_its_own_shell_on_the_same_files(self):
        server = self.enterContext(Server())
        server.run("cd /tmp; x=run; f() { echo fn; }", "s")
        first, second = (self.open(server, f"session=s&terminal={name}") for name in "ab")
        self.assertEqual(ask(first, "echo $x $PWD $(f)"), "run /tmp fn")
        second.send(b"cd /var; x=b; echo made >/tmp/f\r")
        self.assertEqual(ask(second, "pwd"), "/var")
        self.assertEqual(ask(first, "echo $x $PWD $(<f)"), "run /tmp made")
        first.send(b"tail -f f\r")
        read_until(first, b"made")
        self.assertEqual(server.run("echo $x $PWD | tee -a f", "s")["stdout"], "run /tmp\n")
        read_until(first, b"run /tmp")
        self.assertEqual(ask(self.open(server, "session=s&terminal=c"), "echo $x"), "run")

    def test_a_reload_comes_back_to_its_shell_and_jobs(self):
        server = self.enterContext(Server())
        for query in ("session=named&terminal=a", "session=nameless"):
            socket = self.open(server, query)
            first = greeting(socket)
            self.assertTrue(first["is_new"])
            socket.send(b"x=kept; sleep 1000 &\r")
            ask(socket, ":")
            socket.close()
            self.assertEqual(greeting(self.open(server, query)), {**first, "is_new": False})
        self.assertEqual(ask(self.open(server, "session=named&terminal=a"), "echo $x $(jobs -p | wc -l)"), "kept 1")
        [job] = server.request("GET", "/session/named/jobs").json()
        self.assertEqual(server.request("DELETE", f"/session/named/jobs/{job['id']}").status, 200)

    def test_a_new_connection_takes_the_shell_from_one_that_is_stuck(self):
        server = self.enterContext(Server())
        old = self.open(server, "session=s&terminal=a")
        old.send(b"x=$((6 * 7)); echo $x; sleep 1000\r")
        read_until(old, b"42")
        self.assertEqual(ask(self.open(server, "session=s&terminal=a"), "echo $x"), "42")
        self.assertTrue(json.loads(list(old)[-1])["replaced"])

    def test_a_reload_does_not_wait_behind_a_new_terminal_that_waits_for_a_request(self):
        pool = self.enterContext(ThreadPoolExecutor())
        server = self.enterContext(Server("--timeout", "5m"))
        ask(self.open(server, "session=s&terminal=old"), ":")
        pool.submit(server.run, "touch /tmp/begun; until [ -e /tmp/go ]; do sleep 0.05; done; x=after", "s")
        eventually(lambda: server.request("GET", "/session/s/file?path=/tmp/begun").status == 200)
        new = self.open(server, "session=s&terminal=new")
        greeting(new)
        ask(self.open(server, "session=s&terminal=old"), "touch /tmp/go")
        self.assertEqual(ask(new, "echo $x"), "after")

    def test_a_terminal_starts_in_the_same_directory_even_if_that_was_renamed(self):
        server = self.enterContext(Server())
        server.run("mkdir d; cd d; echo same >f; mv ~/d ~/e; mkdir ~/d; echo other >~/d/f", "s")
        self.assertEqual(ask(self.open(server, "session=s"), "cat f"), "same")

    def test_a_shell_that_exits_gives_up_its_locks(self):
        server = self.enterContext(Server())
        socket = self.open(server, "session=s")
        socket.send(b"exec 9>lock; flock 9; exit\r")
        self.assertEqual(json.loads(list(socket)[-1]), {"exit_code": 0})
        eventually(lambda: server.run("flock -n lock true", "s")["exit_code"] == 0)

    def test_the_incarnation_changes_with_the_session_but_not_with_a_restart(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        with Server("--state-dir", folder) as server:
            socket = self.open(server, "session=s")
            first = greeting(socket)["incarnation"]
            ask(socket, ":")
            server.run(":", "plain")
            self.assertEqual(server.stop(), 0)
        with Server("--state-dir", folder) as server:
            self.assertEqual(greeting(self.open(server, "session=s"))["incarnation"], first)
            self.assertEqual(greeting(self.open(server, "session=plain"))["incarnation"], "")
            server.request("DELETE", "/session/s")
            server.run(":", "s")
            self.assertNotIn(greeting(self.open(server, "session=s"))["incarnation"], ("", first))

    def test_a_terminal_reaches_a_server_that_a_request_started(self):
        server = self.enterContext(Server())
        server.run("echo served | nc -lN 8000 >/dev/null &", "s")
        self.assertEqual(
            ask(self.open(server, "session=s"), "until nc localhost 8000 </dev/null; do :; done"), "served"
        )

    def test_the_rc_file_runs_once_for_all_shells(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "vshvm").mkdir()
        (folder / "vshvm/rc").write_text("x=rc; echo once >>log\n")
        server = self.enterContext(Server(env={"XDG_CONFIG_HOME": str(folder)}))
        for name in "ab":
            self.assertEqual(ask(self.open(server, f"session=s&terminal={name}"), "echo $x $(<log)"), "rc once")
        self.assertEqual(server.run("echo $x $(<log)", "s")["stdout"], "rc once\n")

    def test_a_large_paste_arrives_whole(self):
        server = self.enterContext(Server())
        socket = self.open(server, "session=s&window=100000")
        socket.send(b"cat >big; echo $((6 * 7))done\r")
        socket.send((b"x" * 99 + b"\r") * 30_000 + b"\x04")
        tail = b""
        while b"42done" not in tail:
            if isinstance(message := socket.recv(timeout=30), bytes):
                socket.send(json.dumps({"shown": len(message)}))
                tail = tail[-10:] + message
        self.assertEqual(server.run("wc -c <big", "s")["stdout"], "3000000\n")

    def test_a_silent_connection_is_pinged(self):
        server = self.enterContext(Server())
        raw = self.enterContext(create_connection(("127.0.0.1", server.ports["http"]), timeout=60))
        raw.sendall(
            b"GET /terminal HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
        )
        while (received := raw.recv(4096)) != b"\x89\x00":
            self.assertTrue(received)

    def test_a_crash_keeps_what_running_commands_wrote_and_each_shell(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        with Server("--state-dir", folder) as server:
            socket = self.open(server, "session=s&terminal=a")
            socket.send(b"x=mine; cd /tmp\r")
            ask(socket, ":")
            eventually(lambda: any(b"mine" in path.read_bytes() for path in folder.glob("*.snapshot")))
            socket.send(b"{ sleep 0.5; echo job$((1 + 1)) >a; } & sleep 0.5; echo fore$((1 + 1)) >b; cat\r")
            eventually(lambda: all(part in (folder / "s.snapshot").read_bytes() for part in (b"job2", b"fore2")))
            server.stop(signal.SIGKILL)
        with Server("--state-dir", folder) as server:
            self.assertEqual(ask(self.open(server, "session=s&terminal=a"), "echo $x $(cat a b)"), "mine job2 fore2")

    def test_output_waits_for_the_window(self):
        socket = self.open(self.enterContext(Server()), "window=1000")
        socket.send(b"yes\r")
        received = len(read_until(socket, b"y\r\ny"))
        with self.assertRaises(TimeoutError):
            while True:
                received += len(socket.recv(timeout=0.3))
                self.assertLess(received, 40_000)
        socket.send(json.dumps({"shown": received}))
        self.assertIn(b"y\r\n", socket.recv(timeout=30))

    def test_refusals(self):
        server = self.enterContext(Server("--api-key", "k"))
        key = {"subprotocols": ["vshvm", "key.6b"]}
        for options, status in [({}, 401), (key | {"origin": "https://other.example"}, 403)]:
            with self.assertRaises(InvalidStatus) as caught:
                self.open(server, "", **options)
            self.assertEqual(caught.exception.response.status_code, status)
        self.assertIn("session id", self.open(server, "session=a/b", **key).recv(timeout=30))

    def test_it_ends_with_its_session_and_with_the_server(self):
        server = self.enterContext(Server())
        first, second = (self.open(server, f"session={name}") for name in "ab")
        for socket in (first, second):
            socket.send(b"echo $((6 * 7)); sleep 1000\r")
            read_until(socket, b"42")
        server.request("DELETE", "/session/a")
        self.assertIn("destroyed", list(first)[-1])
        self.assertEqual(server.stop(), 0)
        with self.assertRaises(ConnectionClosedOK):
            read_until(second, b"never")


class Page(unittest.TestCase):
    def test_in_browsers(self):
        self.assertEqual(javascript.run("node", "--test-reporter=spec", "tests/servers/page.mjs").returncode, 0)
