"""Starts `vshvm serve` on loopback, and talks to it."""

import http.client
import json
import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from program import VSHVM

T = TypeVar("T")


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self) -> Any:  # noqa: ANN401
        return json.loads(self.body)


def eventually(probe: Callable[[], T], seconds: float = 30) -> T:
    """The first true value that it gives."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError("it never came true")
        time.sleep(0.02)
    return value


class Server:
    def __init__(self, *options: str | Path, env: Mapping[str, str] | None = None) -> None:
        command = [VSHVM, "serve", "--addr", "127.0.0.1:0", *options]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env={**os.environ, **(env or {})})
        assert self.process.stderr
        self.log = ""
        self.ports: dict[str, int] = {}
        while "http" not in self.ports:
            self.log += (line := self.process.stderr.readline())
            if not line:
                raise RuntimeError(f"the server ended with {self.stop()}: {self.log}")
            if line.startswith("vshvm: listening on "):
                self.ports[line.split()[-1].split(":")[0]] = int(line.rsplit(":", 1)[1])
        self.address = f"127.0.0.1:{self.ports['http']}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(signal.SIGKILL)

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        if self.process.returncode is None:
            self.process.send_signal(how)
            self.log += self.process.communicate(timeout=60)[1]
        return self.process.returncode

    def request(self, method: str, path: str, body: object = None, headers: Mapping[str, str] | None = None) -> Answer:
        connection = http.client.HTTPConnection(self.address, timeout=60)
        try:
            data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
            connection.request(method, path, data, dict(headers or {}))
            answer = connection.getresponse()
            return Answer(answer.status, answer.headers, answer.read())
        finally:
            connection.close()

    def run(self, script: str, session: str | None = None, **fields: object) -> Any:  # noqa: ANN401
        headers = {"X-Session-ID": session} if session else {}
        return self.request("POST", "/run", {"script": script, **fields}, headers).json()
