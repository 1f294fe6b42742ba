"""Python functions as commands. To a script they are programs in /usr/bin like any other."""

import concurrent.futures
import contextlib
import dataclasses
import inspect
import logging
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from . import _native
from ._host import Callbacks, CoroutineRunner, off_loop
from ._values import Data, Path, Words, name_of
from .errors import CommandEnded
from .files import Files
from .results import ExecResult


class _Invocation:
    args: list[str]
    """All that follows the name of the command or subcommand."""
    operands: list[str]
    options: dict[str, str]
    """By long name, or by letter if it has none: the last value given, which is empty for a flag."""
    all_options: list[tuple[str, str]]
    cwd: str
    env: dict[str, str]
    files: Files
    """As the process sees them: from its directory, and under its session's policy."""

    def __init__(self, native: _native.CommandContext, callbacks: Callbacks) -> None:
        self._native = native
        args, operands, self.all_options, self.cwd, self.env = native.invocation()
        self.args, self.operands = list(map(name_of, args)), list(map(name_of, operands))
        self.options = dict(self.all_options)
        self.files = Files(native.files(), callbacks, [])

    @property
    def has_ended(self) -> bool:
        """A command that works for long without using its context should look at this now and then."""
        return self._native.has_ended()


class Context(_Invocation):
    """One run of a command, on a thread of its own. Its methods block only that thread."""

    def __iter__(self) -> Iterator[bytes]:
        """Standard input, in parts as it arrives."""
        return iter(self._native.read, b"")

    def read(self) -> bytes:
        """All that is left of standard input."""
        return self._native.read_all()

    def read_text(self) -> str:
        return name_of(self.read())

    def write(self, data: Data) -> None:
        self._native.write(data)

    def write_error(self, data: Data) -> None:
        self._native.write_error(data)

    def exec(
        self, script: Data, *, stdin: Data | None = None, cwd: Path | None = None, env: Mapping[str, str] | None = None
    ) -> ExecResult:
        """Runs it as a child process."""
        return ExecResult(*self._native.exec(script, stdin, cwd, env or {}))

    def run(
        self, words: Words, *, stdin: Data | None = None, cwd: Path | None = None, env: Mapping[str, str] | None = None
    ) -> ExecResult:
        """Runs a program, with no shell to expand the words."""
        return ExecResult(*self._native.run(words, stdin, cwd, env or {}))

    def sleep(self, seconds: float) -> None:
        """On the sandbox's clock."""
        self._native.sleep(seconds)


class AsyncContext(_Invocation):
    """What an `async def` command gets. It is cancelled when the command is killed or its call ends."""

    def __init__(self, native: _native.CommandContext, callbacks: Callbacks) -> None:
        super().__init__(native, callbacks)
        self.sync = Context(native, callbacks)

    def __aiter__(self) -> "AsyncContext":
        return self

    async def __anext__(self) -> bytes:
        if part := await off_loop(self._native.read):
            return part
        raise StopAsyncIteration

    async def read(self) -> bytes:
        return await off_loop(self.sync.read)

    async def read_text(self) -> str:
        return await off_loop(self.sync.read_text)

    async def write(self, data: Data) -> None:
        await off_loop(self.sync.write, data)

    async def write_error(self, data: Data) -> None:
        await off_loop(self.sync.write_error, data)

    async def exec(self, script: Data, *, stdin: Data | None = None) -> ExecResult:
        return await off_loop(lambda: self.sync.exec(script, stdin=stdin))


Outcome: TypeAlias = int | Data | None
"""A status, or text to write with status 0."""
CommandFunction: TypeAlias = Callable[[Context], Outcome] | Callable[[AsyncContext], Awaitable[Outcome]]


@dataclass(frozen=True)
class Option:
    name: str = ""
    """Without the dashes."""
    letter: str = ""
    argument: str = ""
    """Its name in the help. Empty for a flag."""
    help: str = ""


@dataclass(frozen=True)
class Command:
    """What `run` raises is reported as "NAME: message", with status 1. Without options, all arguments are operands."""

    name: str
    run: CommandFunction | None = None
    usage: str = ""
    summary: str = ""
    options: Sequence[Option] = ()
    subcommands: Sequence["Command"] = ()


def commands_in(given: Mapping[str, CommandFunction] | Sequence[Command]) -> tuple[Command, ...]:
    if isinstance(given, Mapping):
        return tuple(Command(name, run, summary=_summary_of(run)) for name, run in given.items())
    return tuple(given)


def _summary_of(function: object) -> str:
    return (function.__doc__ or "").strip().partition("\n")[0] if inspect.isroutine(function) else ""


def _await_outcome(outcome: Awaitable[Outcome], native: _native.CommandContext, runner: CoroutineRunner) -> Outcome:
    future = runner.submit(outcome)
    while not concurrent.futures.wait([future], timeout=0.02).done:
        if native.has_ended() or future.cancelled():
            future.cancel()
            raise CommandEnded("cancelled")
    return future.result()


def _main_of(name: str, run: Callable[[Any], Any], callbacks: Callbacks) -> Callable[[_native.CommandContext], int]:
    is_async = inspect.iscoroutinefunction(run) or inspect.iscoroutinefunction(type(run).__call__)
    own = Callbacks(runner=callbacks.runner)  # For the lazy files that the command may add.

    def main(native: _native.CommandContext) -> int:
        try:
            outcome = run((AsyncContext if is_async else Context)(native, own))
            if inspect.isawaitable(outcome):
                outcome = _await_outcome(outcome, native, own.runner)
        except SystemExit as stop:  # As from argparse.
            outcome = stop.code if isinstance(stop.code, int | None) else _fail(native, str(stop.code))
        except BaseException as error:
            logging.getLogger("vshvm").debug("the command %s failed", name, exc_info=True)
            return _fail(native, f"{name}: {str(error) or type(error).__name__}")
        if isinstance(outcome, bool):
            return int(not outcome)
        if isinstance(outcome, int | None):
            return (outcome or 0) & 255
        if not isinstance(outcome, Data):
            return _fail(native, f"{name}: returned {type(outcome).__name__}, which is neither a status nor text")
        with contextlib.suppress(CommandEnded):
            native.write(outcome)
        return 0

    return main


def _fail(native: _native.CommandContext, message: str) -> int:
    with contextlib.suppress(CommandEnded):
        native.write_error(message + "\n")
    return 1


def native_command(command: Command, callbacks: Callbacks) -> Command:
    if command.run is not None and not callable(command.run):
        raise TypeError(f"the command {command.name!r} must be a function, not {type(command.run).__name__}")
    run: Any = command.run and callbacks.lend(_main_of(command.name, command.run, callbacks))
    subcommands = [native_command(each, callbacks) for each in command.subcommands]
    return dataclasses.replace(command, run=run, subcommands=subcommands)
