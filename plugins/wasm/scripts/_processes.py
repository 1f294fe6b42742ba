"""`subprocess`, on the sandbox's commands. A child runs to its end as soon as it has all its input."""

from __future__ import annotations

import errno
import io
import os
import shlex
import subprocess
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from types import GenericAlias
from typing import IO, Any

from sitecustomize import FIRST_ENVIRONMENT, absolute, ask

Stream = int | IO[Any] | None
TIMED_OUT = 124


def share(descriptor: int) -> int:
    os.fstat(descriptor)
    return int(ask("share", ""))


share_standard_stream = cache(share)


def redirection(number: int, stream: Stream) -> str:
    if stream == subprocess.PIPE or isinstance(getattr(stream, "buffer", stream), Pipe):
        return ""
    if stream == subprocess.DEVNULL:
        return f" {number}<>/dev/null"
    if stream == subprocess.STDOUT:
        return f" {number}>&1"
    own = number if stream is None else stream if isinstance(stream, int) else stream.fileno()
    return f" {number}>&{share_standard_stream(own) if own <= 2 else share(own)}"


def settings(environment: Mapping[Any, Any]) -> str:
    """The lines that turn the environment that Python started with into this one."""
    wanted = {os.fsencode(name): os.fsencode(value) for name, value in environment.items()}
    lines = [f"unset -v {os.fsdecode(name)}\n" for name in FIRST_ENVIRONMENT.keys() - wanted.keys() if is_name(name)]
    for name, value in wanted.items():
        if is_name(name) and FIRST_ENVIRONMENT.get(name) != value:
            lines.append(f"export {os.fsdecode(name)}={shlex.quote(os.fsdecode(value))}\n")
    return "".join(lines)


def is_name(name: bytes) -> bool:
    return name.isascii() and name.decode().isidentifier()


def find_program(name: str, folder: str, environment: Mapping[Any, Any]) -> None:
    places = [os.path.join(folder, each, name) for each in ([""] if "/" in name else os.get_exec_path(environment))]
    if not any(os.access(place, os.X_OK) and not os.path.isdir(place) for place in places):
        code = errno.EACCES if any(map(os.path.exists, places)) else errno.ENOENT
        raise OSError(code, os.strerror(code), name)


class Pipe(io.BytesIO):
    """It calls `run` before anyone can tell that the child has not run yet."""

    def __init__(self, run: Callable[[], object]) -> None:
        self.run = run


class Input(Pipe):
    def close(self) -> None:
        self.run()
        super().close()


class Output(Pipe):
    def read(self, size: int | None = -1) -> bytes:
        return self.run() or super().read(size)

    read1 = read

    def readline(self, size: int | None = -1) -> bytes:
        return self.run() or super().readline(size)

    def readlines(self, size: int | None = -1) -> list[bytes]:
        return self.run() or super().readlines(size)

    def __next__(self) -> bytes:
        return self.run() or super().__next__()


class Popen:
    __class_getitem__ = classmethod(GenericAlias)
    next_timeout: float | None = None  # run() would give it only after the child has ended.

    def __init__(
        self,
        args: str | Sequence[str],
        bufsize: int = -1,
        executable: str | None = None,
        stdin: Stream = None,
        stdout: Stream = None,
        stderr: Stream = None,
        *,
        shell: bool = False,
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        universal_newlines: bool | None = None,
        text: bool | None = None,
        encoding: str | None = None,
        errors: str | None = None,
        **_: object,
    ) -> None:
        self.args, self.returncode, self.pid = args, None, os.getpid() + 1
        self._timeout, Popen.next_timeout = Popen.next_timeout, None
        words = [os.fsdecode(word) for word in ([args] if isinstance(args, str | bytes | os.PathLike) else args)]
        self._words = ["/bin/sh", "-c", *words] if shell else words
        self._words[0] = os.fsdecode(executable or self._words[0])
        folder, environment = absolute(cwd or "."), os.environ if env is None else env
        os.stat(cwd or ".")
        find_program(self._words[0], folder, environment)
        self._start = f"cd -P -- {shlex.quote(folder)} || exit\n{settings(environment)}"
        streams = stdin, stdout, stderr
        self._redirections = "".join(redirection(number, stream) for number, stream in enumerate(streams))
        self._pipes = [Input(self._run), Output(self._run), Output(self._run)]
        is_text = text or universal_newlines or encoding or errors
        self.stdin, self.stdout, self.stderr = (
            None
            if stream != subprocess.PIPE
            else io.TextIOWrapper(pipe, encoding, errors, write_through=True)
            if is_text
            else pipe
            for stream, pipe in zip(streams, self._pipes, strict=True)
        )
        if isinstance(given := getattr(stdin, "buffer", stdin), Pipe):  # Another child's output.
            self._pipes[0].write(given.read())
        if not self.stdin:
            self._run()

    def _run(self) -> None:
        if self.returncode is not None:
            return
        words = self._words if self._timeout is None else ["timeout", f"{max(self._timeout, 1e-3):f}", *self._words]
        script = f"{self._start}exec -- {shlex.join(words)}{self._redirections}"
        status, size, output = ask("run", script, self._pipes[0].getvalue()).split(b" ", 2)
        self.returncode = int(status)
        for pipe, content in zip(self._pipes[1:], (output[: int(size)], output[int(size) :]), strict=True):
            if not pipe.closed:
                pipe.write(content)
                pipe.seek(0)

    def wait(self, timeout: float | None = None) -> int | None:
        self._run()
        if self._timeout is not None and self.returncode == TIMED_OUT:
            limit, self._timeout = self._timeout, None
            raise subprocess.TimeoutExpired(self.args, limit)
        return self.returncode

    def communicate(self, input: str | bytes | None = None, timeout: float | None = None) -> tuple[Any, Any]:
        if input:
            self.stdin.write(input)
        self.wait()
        return self.stdout and self.stdout.read(), self.stderr and self.stderr.read()

    def poll(self) -> int | None:
        return self.returncode

    def send_signal(self, signal: int) -> None:
        self.returncode = -signal if self.returncode is None else self.returncode

    def terminate(self) -> None:
        self.send_signal(15)

    def kill(self) -> None:
        self.send_signal(9)

    def __enter__(self) -> Popen:
        return self

    def __exit__(self, *_: object) -> None:
        self._run()


def with_timeout(function: Callable[..., Any]) -> Callable[..., Any]:
    def start(*arguments: object, timeout: float | None = None, **options: object) -> Any:  # noqa: ANN401
        Popen.next_timeout = timeout
        return function(*arguments, **options)

    return start


run, call = with_timeout(subprocess.run), with_timeout(subprocess.call)
