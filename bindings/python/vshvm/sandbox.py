"""Sandboxes and their sessions."""

import dataclasses
import json
import signal
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NoReturn, Self, TypeAlias, Unpack

from . import _native
from ._host import Callbacks, CoroutineRunner, in_thread
from ._native import Session as NativeSession
from ._native import ToolCall
from ._values import Data, Path, name_of
from .commands import Command, CommandFunction, commands_in, native_command
from .errors import SandboxError
from .files import KINDS, FileChange, Files, native_mount
from .options import ExecOptions, Limits, Policy, SandboxOptions
from .results import ExecResult, Job, ToolResult

ToolFormat: TypeAlias = Literal["openai", "anthropic", "mcp"]
ToolArguments: TypeAlias = str | Mapping[str, Any]
MAX_TOOL_OUTPUT = 30_000


class Script(_native.Script):
    """Compiled once, to run in any number of sandboxes on any threads."""

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self.text,)


@dataclass
class _World:
    """What the sessions of one sandbox share, and a snapshot lacks."""

    options: SandboxOptions
    commands: tuple[Command, ...]
    callbacks: Callbacks

    def fork(self) -> "_World":
        return _World(self.options, self.commands, self.callbacks.fork())


class _Closed:
    def __getattr__(self, name: str) -> NoReturn:
        raise SandboxError("the session is closed")


class Session:
    """A shell on a sandbox's files. Calls on one session run in order, from any thread, without the GIL."""

    _native: NativeSession
    _world: _World
    _limits: Limits
    _policies: tuple[Policy, ...]

    @classmethod
    def _around(cls, native: NativeSession, world: _World, limits: Limits, policies: tuple[Policy, ...]) -> Self:
        made = object.__new__(cls)
        made._native, made._world, made._limits, made._policies = native, world, limits, policies
        return made

    def exec(self, script: Data | Script, **options: Unpack[ExecOptions]) -> ExecResult:
        """Files, the directory, variables, functions, descriptors and jobs carry over to the next call."""
        return ExecResult(*self._native.exec(script, options))

    def cancel(self) -> None:
        """From any thread: ends every call that has been made and has not ended."""
        self._native.cancel()

    def jobs(self) -> list[Job]:
        states: tuple[Literal["running", "stopped", "ended"], ...] = ("running", "stopped", "ended")
        return [
            Job(number, pid, command, states[state], status if states[state] == "ended" else None)
            for number, pid, command, state, status in self._native.jobs()
        ]

    def poll(self, seconds: float = 0) -> ExecResult:
        """Lets background jobs run for up to that long, and gives what they wrote. They run only in calls."""
        if seconds <= 0.02:
            return ExecResult(*self._native.poll(seconds))
        try:  # Only this thread sees Ctrl-C.
            return ExecResult(*in_thread(self._native.poll, seconds).result())
        except KeyboardInterrupt:
            self.cancel()
            raise

    def kill(self, job: int, signal: int = signal.SIGTERM) -> ExecResult:
        return ExecResult(*self._native.kill(job, signal))

    @property
    def files(self) -> Files:
        """The host's view: no permission or policy applies."""
        return Files(self._native.files(False), self._world.callbacks)

    @property
    def guest_files(self) -> Files:
        """The view that this session's scripts have."""
        return Files(self._native.files(True), self._world.callbacks)

    @property
    def cwd(self) -> str:
        return name_of(self._native.cwd())

    @property
    def env(self) -> dict[str, str]:
        """A copy of what is exported."""
        return self._native.environment()

    def chdir(self, path: Path) -> None:
        """It is created if it is missing."""
        self._native.chdir(path)

    def setenv(self, name: str, value: str) -> None:
        self._native.setenv(name, value)

    def add_command(self, command: Command | str, run: CommandFunction | None = None) -> None:
        """For every session of the sandbox. It replaces any command of that name."""
        if isinstance(command, str):
            [command] = commands_in({command: run}) if run else [Command(command)]
        self._native.add_command(native_command(command, self._world.callbacks))
        self._world.commands += (command,)

    def command_names(self) -> list[str]:
        """The programs that this session may run. Builtins are not among them."""
        return list(map(name_of, self._native.command_names()))

    def restrict(self, policy: Policy) -> None:
        """Adds to this session's policies, for good."""
        hook = policy.before_command
        lent = hook and self._world.callbacks.lend(lambda words: hook(words))
        self._native.restrict(dataclasses.replace(policy, before_command=lent))
        self._policies += (policy,)

    def session(
        self,
        *,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        limits: Limits | None = None,
        profile: str | None = None,
        policy: Policy | None = None,
    ) -> "Session":
        """Another shell on the same files, with nothing of this one's variables, functions or jobs."""
        profiles = self._world.options.get("profiles") or {}
        if profile is not None and profile not in profiles:
            raise SandboxError(f"unknown profile {profile!r}; the profiles are {', '.join(profiles) or 'none'}")
        native = self._native.session(env or {}, cwd, limits or {})
        made = Session._around(native, self._world, {**self._limits, **(limits or {})}, self._policies)
        for each in (None if profile is None else profiles[profile], policy):
            if each:
                made.restrict(each)
        return made

    def fork(self, *, limits: Limits | None = None) -> "Sandbox":
        """A new sandbox with these files and this shell state, in constant time. Jobs and pipes stay behind."""
        return self._forked(self._native.fork(limits or {}), limits)

    def _forked(self, native: NativeSession, limits: Limits | None = None) -> "Sandbox":
        merged = {**self._limits, **limits} if limits else self._limits
        return Sandbox._around(native, self._world.fork(), merged, self._policies)

    def fork_to_judge(self, start: "Session") -> "Sandbox":
        """These files, with the shell and the commands of `start`, a fork that was kept from before."""
        native = self._native.fork_to_judge(start._native)
        return Sandbox._around(native, self._world.fork(), start._limits, start._policies)

    def diff(self, before: "Session") -> list[FileChange]:
        """What was added, changed and removed since an earlier state, such as a fork that was kept."""
        actions: tuple[Literal["added", "changed", "removed"], ...] = ("added", "changed", "removed")
        return [
            FileChange(actions[action], path, KINDS[kind]) for action, path, kind in self._native.diff(before._native)
        ]

    def patch(self, before: "Session", root: Path = "/") -> bytes:
        """The same for `patch -p1` or `git apply` to be run in `root`."""
        return self._native.patch(before._native, root)

    def snapshot(self) -> bytes:
        """The files and the shell state, for Sandbox.restore. Limits, policies and commands are not in it."""
        return self._native.snapshot()

    def tools(self, format: ToolFormat) -> list[dict[str, Any]]:
        """Definitions of bash, read_file, write_file and list_directory, which describe this session to a model."""
        mounts = [dataclasses.replace(mount, source=None) for mount in self._world.options.get("mounts") or ()]
        return [json.loads(tool) for tool in self._native.tools(format, mounts)]

    def call_tool(self, name: str, arguments: ToolArguments, *, max_output: int = MAX_TOOL_OUTPUT) -> ToolResult:
        """A model's mistake gives a result with `is_error`. The middle of a longer output is left out."""
        return tool_result(self._start_tool(name, arguments, max_output).finish())

    def _start_tool(self, name: str, arguments: ToolArguments, max_output: int) -> ToolCall:
        return self._native.start_tool(
            name, arguments if isinstance(arguments, str) else json.dumps(arguments), max_output
        )

    def close(self) -> None:
        """Ends its calls and jobs. Dropping the last reference does that too."""
        closed: Any = _Closed()
        native, self._native = self._native, closed
        if not isinstance(native, _Closed):
            native.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __copy__(self) -> "Sandbox":
        return self.fork()

    def __deepcopy__(self, _: object) -> "Sandbox":
        return self.fork()

    def __reduce__(self) -> tuple[Callable[..., "Sandbox"], tuple[object, ...]]:
        options = self._world.options | {"mounts": None, "commands": self._world.commands, "limits": self._limits}
        # A fork has an overlay in place of each rw mount, so their contents are in its snapshot too.
        return _unpickle, (self.fork().snapshot(), options, self._policies)


class Sandbox(Session):
    """Files, and a first session on them."""

    def __init__(self, **options: Unpack[SandboxOptions]) -> None:
        self._start(None, options)

    @classmethod
    def restore(cls, snapshot: bytes, **options: Unpack[SandboxOptions]) -> Self:
        """The options apply on top of the snapshot."""
        made = object.__new__(cls)
        made._start(snapshot, options)
        return made

    def _start(self, snapshot: bytes | None, options: SandboxOptions) -> None:
        if unknown := options.keys() - SandboxOptions.__optional_keys__:
            raise TypeError(f"Sandbox() got an unexpected keyword argument {min(unknown)!r}")
        files, policy = options.pop("files", None), options.pop("policy", None)
        if any(each and each.network for each in (policy, *(options.get("profiles") or {}).values())):
            options["plugins"] = ["curl", *(options.get("plugins") or ())]
        commands = options.pop("commands", None)
        self._world = _World(options, commands_in(commands) if commands else (), Callbacks(CoroutineRunner()))
        self._native = _native.make_sandbox(_native_options(self._world), snapshot)
        self._limits, self._policies = dict(options.pop("limits", None) or {}), ()
        options.pop("env", None)
        options.pop("cwd", None)
        if files:
            tree = self.files
            for path, content in files.items():
                if isinstance(path, str) and path.endswith("/"):
                    tree.mkdir(path)
                else:
                    tree.write(path, content)
        if policy:
            self.restrict(policy)


def _native_options(world: _World) -> dict[str, object]:
    options: dict[str, object] = dict(world.options)
    if clock := world.options.get("clock"):
        if clock not in ("real", "skipping"):
            raise ValueError(f"clock must be 'real' or 'skipping', not {clock!r}")
        options["skips_sleep"] = clock == "skipping"
    if isinstance(start := options.get("start_time"), datetime):
        options["start_time"] = int(start.timestamp())
    if mounts := world.options.get("mounts"):
        options["mounts"] = [native_mount(mount, world.callbacks) for mount in mounts]
    if world.commands:  # After the plugins, so that these may replace theirs.
        options["commands"] = [native_command(command, world.callbacks) for command in world.commands]
    return options


def _unpickle(snapshot: bytes, options: SandboxOptions, policies: tuple[Policy, ...]) -> Sandbox:
    sandbox = Sandbox.restore(snapshot, **options)
    for policy in policies:
        sandbox.restrict(policy)
    return sandbox


def tool_result(fields: tuple[str, bytes, bool]) -> ToolResult:
    text, data, is_error = fields
    return ToolResult(text, json.loads(data), is_error)
