"""A shell that is typed at and read from, with no terminal. Each command that has been typed in full is one call."""

import re
import threading
import time
from collections.abc import Iterator
from typing import Self

from .._host import in_thread
from ..containers import Container
from ..options import ExecOptions
from ..sandbox import Sandbox

INTERRUPT, END_OF_INPUT = "\x03", "\x04"
LINE = re.compile(f".*?[\n{END_OF_INPUT}]")
UNFINISHED = re.compile("unexpected end of file|unexpected EOF|delimited by end-of-file")
MOST_UNREAD_BYTES = 16 << 20


def _is_finished(script: str) -> bool:
    line = script[:-1]
    is_continued = (len(line) - len(line.rstrip("\\"))) % 2
    return not is_continued and not UNFINISHED.search(Sandbox().exec("bash -n", stdin=script).stderr)


class TypedShell:
    def __init__(self, container: Container, user: str | None, cwd: str | None) -> None:
        self._container, self._user, self._cwd = container, user, cwd
        self._changed = threading.Condition()
        self._typed = ""  # What neither the shell nor a command has read.
        self._script = ""  # The lines so far of a command that is not finished.
        self._output, self._dropped, self._last_output = bytearray(), 0, 0.0
        self._is_running = self._wants_input = False
        self._cancelled = threading.Event()
        self._session = container.session(user, self._show)
        if cwd:
            self._session.chdir(cwd)

    def type(self, text: str) -> None:
        with self._changed:
            if INTERRUPT in text:
                self._cancelled.set()
                self._typed, self._script, text = "", "", text.rpartition(INTERRUPT)[2]
            self._typed += text
            if text or self._cancelled.is_set():
                self._wants_input = False
            if not self._is_running and "\n" in self._typed:
                self._is_running = True
                in_thread(self._run_commands)
            self._changed.notify_all()

    def read(self, patience: float, pause: float, most_bytes: int) -> str:
        """Waits for a prompt, a wish for input or a pause in the output, but no longer than `patience`."""
        deadline = time.monotonic() + patience
        with self._changed:
            while self._is_running and not self._wants_input:
                end = min(deadline, self._last_output + pause) if self._output else deadline
                if not self._changed.wait(end - time.monotonic()):
                    break
            self._keep(most_bytes // 8)  # JSON can make six bytes of one.
            text = f"[{self._dropped} bytes left out]\n" if self._dropped else ""
            text += self._output.decode(errors="replace")
            self._output, self._dropped = bytearray(), 0
            return text if self._is_running else text + ("> " if self._script else "$ ")

    def restart(self) -> Self:
        self.close()
        return self.__class__(self._container, self._user, self._cwd)

    def close(self) -> None:
        self.type(INTERRUPT)
        self._session.close()

    def _show(self, data: bytes) -> None:
        with self._changed:
            if data:
                self._output += data
                self._keep(MOST_UNREAD_BYTES)
                self._last_output = time.monotonic()
                self._changed.notify_all()

    def _keep(self, size: int) -> None:
        excess = max(0, len(self._output) - size)
        del self._output[:excess]
        self._dropped += excess

    def _run_commands(self) -> None:
        while script := self._next_command():
            options: ExecOptions = {"stdin": self, "on_stdout": self._show, "on_stderr": self._show}
            try:
                self._container.call(self._session, script, options, self._cancelled)
            except Exception as error:  # Nobody waits for this thread, so the reader is told.
                self._show(f"vshvm: {error}\n".encode())

    def _next_command(self) -> str | None:
        with self._changed:
            self._cancelled, self._wants_input = threading.Event(), False
            while "\n" in self._typed:
                line, _, self._typed = self._typed.partition("\n")
                self._script += line.replace(END_OF_INPUT, "") + "\n"
                if _is_finished(self._script):
                    script, self._script = self._script, ""
                    return script
            self._is_running = False
            self._changed.notify_all()
            return None

    def __iter__(self) -> Iterator[str]:
        """As the standard input of the command that is running."""
        return iter(self._next_line, "")

    def wait_for_part(self, seconds: float) -> bool:
        with self._changed:
            # Only once the sandbox has nothing else to do has it passed on all that was written.
            if seconds and not self._cancelled.is_set() and not LINE.match(self._typed):
                self._wants_input = True
                self._changed.notify_all()
                self._changed.wait(seconds)
            return not self._cancelled.is_set() and bool(LINE.match(self._typed))

    def _next_line(self) -> str:
        with self._changed:
            line = found[0] if (found := LINE.match(self._typed)) else ""
            self._typed = self._typed[len(line) :]
            return line.removesuffix(END_OF_INPUT)
