"""The terminal's WebSocket, and the page in Chromium."""

import json
import unittest

import javascript
from server import Server
from sources import BUILD
from websockets.exceptions import ConnectionClosedOK, InvalidStatus
from websockets.sync.client import connect


def read_until(socket, part):
    seen = b""
    while part not in seen:
        seen += socket.recv(timeout=30)
    return seen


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
        self.assertEqual(server.run("echo $x", "s")["stdout"], "typed\n")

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
    def test_in_chromium(self):
        with Server("--api-key", "s3cret") as server:
            address, screenshot = f"http://{server.address}/", BUILD / "web-terminal.png"
            self.assertEqual(javascript.run("node", "tests/servers/page.mjs", address, screenshot).returncode, 0)
