"""A run of the program that stops in the middle of its script, so that a test can act meanwhile."""

import subprocess
from pathlib import Path
from types import TracebackType
from typing import Self

from program import VSHVM

PAUSE = "pause() { echo paused; read -r _ <&8 || true; }; exec 8<&0\n"


class PausedCall:
    """Entering it waits until the script has called `pause`. Leaving it kills the program if it is still there."""

    def __init__(self, *options: str | Path, script: str) -> None:
        self.process = subprocess.Popen(
            [VSHVM, "run", *options, "-c", PAUSE + script],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
        )

    def __enter__(self) -> Self:
        assert self.process.stdout
        line = self.process.stdout.readline()
        assert line == b"paused\n", (line, self.finish())
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        with self.process:
            self.process.kill()

    def resume(self) -> None:
        assert self.process.stdin
        self.process.stdin.write(b"\n")

    def finish(self) -> tuple[int, str, str]:
        """The status, and what it wrote after the pause."""
        out, err = self.process.communicate(timeout=60)
        return self.process.returncode, out.decode(), err.decode()
