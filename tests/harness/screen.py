"""A program on a real terminal: a tmux server of its own."""

import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from server import eventually


class Screen:
    def __init__(self, command: Sequence[str | Path]) -> None:
        self.folder = tempfile.TemporaryDirectory()
        script = shlex.join(map(str, command)) + '; echo "[ended with $?]"; sleep 600'
        self.tmux("new-session", "-d", "-x80", "-y24", "sh", "-c", script)
        self.await_prompt()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.tmux("kill-server")
        self.folder.cleanup()

    def tmux(self, *words: str) -> str:
        command = ["tmux", "-u", "-f/dev/null", "-S", f"{self.folder.name}/socket", *words]
        return subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout

    def text(self) -> str:
        return self.tmux("capture-pane", "-p").rstrip() + "\n"

    def expect(self, part: str, at_end: bool = False) -> str:
        shows = str.endswith if at_end else str.__contains__
        try:
            return eventually(lambda: text if shows(text := self.text(), part) else "", 15)
        except TimeoutError:
            raise AssertionError(f"no {part!r} on the screen:\n{self.text()}") from None

    def await_prompt(self) -> str:
        return self.expect("$\n", at_end=True)

    def type(self, text: str) -> None:
        self.tmux("send-keys", "-l", "--", text)

    def press(self, *keys: str) -> None:
        self.tmux("send-keys", *keys)

    def enter(self, line: str, expected: str) -> str:
        self.type(line + "\r")
        return self.expect(expected)

    def resize(self, columns: int, rows: int) -> None:
        self.tmux("resize-window", "-x", str(columns), "-y", str(rows))
        # tmux tells the program a moment later.
        command = ["stty", "-F", self.tmux("display-message", "-p", "#{pane_tty}").strip(), "size"]
        eventually(lambda: subprocess.check_output(command, text=True) == f"{rows} {columns}\n")
