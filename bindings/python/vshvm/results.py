"""What calls give."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from . import _native


class Usage(NamedTuple):
    time: float
    work: int
    memory: int
    processes: int


@dataclass(slots=True, repr=False)
class ExecResult:
    """In the text forms, bytes that are not UTF-8 are U+FFFD."""

    stdout_bytes: bytes
    stderr_bytes: bytes
    exit_code: int
    limit: str | None
    """The name of the limit that ended the call, or "deadlock", "cancelled" or "internal_error"."""
    cwd: str
    missing: tuple[str, ...]
    """The first few commands and options that the script wanted and the sandbox lacks."""
    _combined: bytes
    env: dict[str, str] | None
    """With `capture_env=True`: what is exported at the end."""
    _usage: tuple[float, int, int, int]
    used_host_programs: bool = False
    """If so, the call may not repeat under a seed."""
    unsupported: tuple[str, ...] = ()
    """What the script wanted that real Linux has and the sandbox lacks. Unlike `missing`, it has no typos."""

    @property
    def stdout(self) -> str:
        return self.stdout_bytes.decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self.stderr_bytes.decode(errors="replace")

    @property
    def output_bytes(self) -> bytes:
        """Both streams: in the order of writing with `combined=True`, and otherwise stdout and then stderr."""
        return self._combined or self.stdout_bytes + self.stderr_bytes

    @property
    def output(self) -> str:
        return self.output_bytes.decode(errors="replace")

    @property
    def usage(self) -> Usage:
        return Usage(*self._usage)

    @property
    def hints(self) -> tuple[str, ...]:
        """For the sandbox's owner: which plugin or option would provide what was lacking."""
        return _native.hints_for(self.missing, self.unsupported)

    def __repr__(self) -> str:
        limit = f", limit={self.limit!r}" if self.limit else ""
        return f"ExecResult(stdout={self.stdout!r}, stderr={self.stderr!r}, exit_code={self.exit_code}{limit})"


@dataclass(frozen=True)
class ToolResult:
    text: str
    """For the model to read."""
    data: dict[str, Any]
    is_error: bool
    """A mistake of the model's, or a status other than 0."""
    missing: tuple[str, ...]
    usage: Usage
    unsupported: tuple[str, ...] = ()
    """These three are from bash, as in an ExecResult."""

    @property
    def hints(self) -> tuple[str, ...]:
        """For the sandbox's owner: which plugin or option would provide what was lacking."""
        return _native.hints_for(self.missing, self.unsupported)


@dataclass(frozen=True)
class Analysis:
    """What the text of a script shows. What a program does with its arguments is not looked into."""

    programs: list[str]
    builtins: list[str]
    reads: list[str]
    writes: list[str]
    """These two are the absolute paths of its redirections."""
    dynamic: list[str]
    """The parts that may run or open something that is decided at run time. With any, the rest may be incomplete."""
    missing: list[str]
    """The programs that the session lacks, or may not run."""
    syntax_error: str | None


@dataclass(frozen=True)
class Job:
    number: int
    pid: int
    command: str
    state: Literal["running", "stopped", "ended"]
    exit_code: int | None
