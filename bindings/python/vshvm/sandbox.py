"""Sandboxes and their sessions."""

import dataclasses
import json
import pickle
import signal
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any, Literal, Self, TypeAlias, Unpack

from . import _native
from ._host import Callbacks, Closed, CoroutineRunner, in_thread
from ._native import Session as NativeSession
from ._native import ToolCall
from ._tool_calls import ProviderCall
from ._values import Data, Path, name_of
from .commands import Command, CommandFunction, commands_in, native_command
from .errors import SandboxError
from .files import KINDS, FileChange, Files, Mount, add_files, native_mount
from .options import ExecOptions, Limits, Policy, SandboxOptions, SessionOptions
from .results import Analysis, ExecResult, Job, ToolResult, Usage
from .search import native_embedder
from .volumes import Volume, holders, open_volume

ToolFormat: TypeAlias = Literal["openai", "openai-responses", "anthropic", "mcp"]
ToolArguments: TypeAlias = str | Mapping[str, Any]
MAX_TOOL_OUTPUT = 30_000
HOME = "/home/user"


def installed_plugins() -> list[str]:
    """The names of those that `vshvm plugin install` has put on this machine."""
    return _native.installed_plugins(False)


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
    mounts: list[Mount]

    def fork(self) -> "_World":
        mounts = [dataclasses.replace(each, mode="overlay") if each.mode == "rw" else each for each in self.mounts]
        return _World(self.options, self.commands, self.callbacks.fork(), mounts)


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
        holders.add(made)
        return made

    def _volumes(self) -> list[Volume]:
        return [mount.source for mount in self._world.mounts if isinstance(mount.source, Volume)]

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
        return Files(self._native.files(False), self._world.callbacks, self._world.mounts)

    @property
    def guest_files(self) -> Files:
        """The view that this session's scripts have."""
        return Files(self._native.files(True), self._world.callbacks, self._world.mounts)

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

    def change_user(self, account: str) -> None:
        """Goes on as NAME or UID, and perhaps :GROUP, with its HOME and USER. Jobs keep the account that they have."""
        self._native.change_user(account)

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

    def session(self, **options: Unpack[SessionOptions]) -> "Session":
        """Another shell on the same files, with nothing of this one's variables, functions or jobs."""
        profile, policy = options.pop("profile", None), options.pop("policy", None)  # A pickle has to know of these.
        profiles = self._world.options.get("profiles") or {}
        if profile is not None and profile not in profiles:
            raise SandboxError(f"unknown profile {profile!r}; the profiles are {', '.join(profiles) or 'none'}")
        native = self._native.session(options)
        made = Session._around(native, self._world, {**self._limits, **(options.get("limits") or {})}, self._policies)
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

    def analyze(self, script: Data) -> Analysis:
        """What a script would run and open here, from its text. Nothing runs."""
        return Analysis(**json.loads(self._native.analyze(script if isinstance(script, str) else bytes(script))))

    def tools(self, format: ToolFormat, *, built_in: bool = False) -> list[dict[str, Any]]:
        """Definitions of bash, read_file, write_file and list_directory, which describe this session to a model.

        With `built_in`, the shell and the editor that the provider trains its models on.
        """
        if built_in:
            return [json.loads(tool) for tool in _native.built_in_tools(format)]
        lender = Callbacks(self._world.callbacks.runner)
        mounts = [native_mount(mount, lender) for mount in self._world.mounts]
        return [json.loads(tool) for tool in self._native.tools(format, mounts)]

    def call_tool(self, name: str, arguments: ToolArguments, *, max_output: int = MAX_TOOL_OUTPUT) -> ToolResult:
        """A model's mistake gives a result with `is_error`. The middle of a longer output is left out."""
        return tool_result(self._start_tool(name, arguments, max_output).finish())

    def answer_tool_call(self, call: object, *, max_output: int = MAX_TOOL_OUTPUT) -> dict[str, Any]:
        """Runs a tool call as OpenAI's or Anthropic's API gives it, and gives the reply in that API's form."""
        use = ProviderCall(call)
        return use.reply(self.call_tool(use.name, use.arguments, max_output=max_output))

    def _start_tool(self, name: str, arguments: ToolArguments, max_output: int) -> ToolCall:
        return self._native.start_tool(
            name, arguments if isinstance(arguments, str) else json.dumps(arguments), max_output
        )

    def close(self) -> None:
        """Ends its calls and jobs. Dropping the last reference does that too."""
        closed: Any = Closed("the session is closed")
        native, self._native = self._native, closed
        if not isinstance(native, Closed):
            native.cancel()
        self._world = _World({}, (), self._world.callbacks, [])  # So that its volumes close.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __copy__(self) -> "Sandbox":
        return self.fork()

    def __deepcopy__(self, _: object) -> "Sandbox":
        return self.fork()

    def __reduce__(self) -> tuple[Callable[..., "Sandbox"], tuple[object, ...]]:
        lasting = _lasting_mounts(self._world.mounts)
        copy = self.fork()  # It has an overlay in place of each rw mount, so their contents are in its snapshot too.
        for mount in lasting:
            copy.files.mount(Mount(None, mount.path))
        options = self._world.options | {"mounts": lasting, "commands": self._world.commands, "limits": self._limits}
        if lasting:
            options["cwd"] = self.cwd
        return _unpickle, (copy.snapshot(), options, self._policies, copy._native.seed_state())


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
        files, policy = options.pop("files", None), options.pop("policy", None)
        if any(each and each.network for each in (policy, *(options.get("profiles") or {}).values())):
            options["plugins"] = ["curl", *(options.get("plugins") or ())]
        commands, mounts = options.pop("commands", None), list(options.pop("mounts", None) or ())
        if (volume := options.pop("volume", None)) is not None:  # First, since other mounts may be inside it.
            mounts.insert(0, Mount(open_volume(volume), HOME))
        self._world = _World(options, commands_in(commands) if commands else (), Callbacks(CoroutineRunner()), mounts)
        self._native = _native.make_sandbox(_native_options(self._world), snapshot)
        holders.add(self)
        self._limits, self._policies = dict(options.pop("limits", None) or {}), ()
        options.pop("env", None)
        options.pop("cwd", None)
        options.pop("user", None)
        if files:
            add_files(self.files, files)
        if policy:
            self.restrict(policy)


def _native_options(world: _World) -> dict[str, object]:
    options: dict[str, object] = dict(world.options)
    options.pop("profiles", None)
    if isinstance(start := options.get("start_time"), datetime):
        options["start_time"] = int(start.timestamp())
    if world.mounts:
        options["mounts"] = [native_mount(mount, world.callbacks) for mount in world.mounts]
    if embedder := world.options.get("embedder"):
        options["embedder"] = native_embedder(embedder, world.callbacks)
    if world.commands:
        options["commands"] = [native_command(command, world.callbacks) for command in world.commands]
    return options


def _lasting_mounts(mounts: list[Mount]) -> list[Mount]:
    """Those that a pickle mounts again: each volume that is written to, and the volumes inside it."""
    lasting: list[Mount] = []
    for mount in mounts:
        is_inside = any(
            PurePosixPath(HOME, mount.path).is_relative_to(PurePosixPath(HOME, each.path)) for each in lasting
        )
        if isinstance(mount.source, Volume) and (mount.mode == "rw" or (is_inside and mount.mode == "ro")):
            lasting.append(mount)
        elif is_inside:
            raise pickle.PicklingError(f"{mount.path} is mounted inside a volume; mount it elsewhere, or pickle a fork")
    return lasting


def _unpickle(
    snapshot: bytes, options: SandboxOptions, policies: tuple[Policy, ...], seed_state: tuple[int, int] | None = None
) -> Sandbox:
    sandbox = Sandbox.restore(snapshot, **options)
    if seed_state:
        sandbox._native.set_seed_state(*seed_state)
    for policy in policies:
        sandbox.restrict(policy)
    return sandbox


def tool_result(fields: "_native._ToolResult") -> ToolResult:
    text, data, is_error, missing, usage, unsupported = fields
    return ToolResult(text, json.loads(data), is_error, missing, Usage(*usage), unsupported)
