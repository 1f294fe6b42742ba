"""Where the time of calls goes."""

from typing import NamedTuple

from . import _native


class ProfileEntry(NamedTuple):
    text: str
    """A command's name, or the text of a line."""
    source: str
    line: int
    runs: int
    running: float
    waiting: float


class Profiler(_native.Profiler):
    """Adds up each call that has it as `profiler=`. `lines` turns off the shell's quick paths."""

    def __init__(self, *, lines: bool = True, timeline: bool = False) -> None:
        super().__init__(lines, timeline)

    def commands(self) -> list[ProfileEntry]:
        """The slowest first."""
        return [ProfileEntry(*fields) for fields in self._entries(False)]

    def lines(self) -> list[ProfileEntry]:
        return [ProfileEntry(*fields) for fields in self._entries(True)]
