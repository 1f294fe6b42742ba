"""Sandboxes that behave as containers do, for the frameworks that expect one. See docs/frameworks.md."""

import asyncio
import contextlib
import functools
import logging
import os
import posixpath
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self, TypeAlias, Unpack

from . import _native
from ._host import in_thread, off_loop
from .batches import Base, HostPath, open_base
from .errors import BuildError, SandboxError
from .files import Files, Mount, add_files
from .images import build, installed_guests
from .options import ExecOptions, SandboxOptions
from .results import ExecResult, ToolResult
from .sandbox import HOME, Sandbox, Script, Session, ToolArguments
from .volumes import open_volume

GapKind: TypeAlias = Literal["unsupported", "limit"]
GapListener: TypeAlias = Callable[[GapKind, str], None]

BUILD_SECONDS = 600  # For each RUN.
TURN_SECONDS = 0.01
ACCOUNT_VARIABLES = ("HOME", "USER")
RUN_PROGRAM = Script('exec -- "$@"')
# A fork takes these when it starts. The others are part of how a sandbox is made.
START_OPTIONS = frozenset({"files", "env", "cwd", "user", "limits", "mounts", "volume"})

logger = logging.getLogger("vshvm")


class ImageOptions(SandboxOptions, total=False):
    """What an Image, and so each adapter, takes: the options of a sandbox, and what it starts from."""

    base: Base
    """A sandbox, or the path of a snapshot, a Dockerfile or a directory whose contents are copied."""
    dockerfile: HostPath | None
    """A Dockerfile or its folder, which is built on the base."""
    image: str | None
    """In place of a Dockerfile, what its FROM would name."""


class RunOptions(ExecOptions, total=False):
    """The keywords of Container.run(). With `timeout`, a limit on time that the image has still holds."""

    user: str | None


@dataclass
class Gaps:
    """Why a result may differ from a real container's. Each name is listed once."""

    unsupported: list[str] = field(default_factory=list)
    """What was wanted that real Linux has and the sandbox lacks."""
    limits: list[str] = field(default_factory=list)
    """The limits that ended a command."""


def log_gap(kind: GapKind, name: str) -> None:
    logger.warning("vshvm lacks %s" if kind == "unsupported" else "vshvm ended a command at its limit: %s", name)


class Image:
    """What containers start from. It is built once, when the first one starts."""

    def __init__(self, **options: Unpack[ImageOptions]) -> None:
        if unknown := options.keys() - ImageOptions.__annotations__.keys():
            raise TypeError(f"unknown option {min(unknown)!r}")
        self._base, self._dockerfile = options.pop("base", None), options.pop("dockerfile", None)
        self._name = options.pop("image", None)
        if self._name and (self._dockerfile or self._name.split() != [self._name]):
            raise SandboxError(f"image must be one name, and cannot go with a dockerfile: {self._name!r}")
        fixed = [name for name, value in options.items() if value is not None and name not in START_OPTIONS]
        if isinstance(self._base, Session):
            if fixed:
                raise SandboxError(f"a base that is a sandbox cannot be given {fixed[0]}: make it with that")
            self._base = self._base.fork()
        self._options: SandboxOptions = options
        self._lock = threading.Lock()

    def start(self, *, env: Mapping[str, str] | None = None, on_gap: GapListener = log_gap) -> "Container":
        """A fork of the image, with its entry point running. Raises BuildError."""
        options = self._options
        try:
            with self._lock:
                built = self._built
            inherited = self._base._limits if isinstance(self._base, Session) else {}
            sandbox = built.fork(limits={"time": None, **inherited, **(options.get("limits") or {})})
            if user := options.get("user"):
                sandbox.change_user(user)
            for name, value in {**(options.get("env") or {}), **(env or {})}.items():
                sandbox.setenv(name, value)
            if cwd := options.get("cwd"):
                sandbox.chdir(cwd)
            add_files(sandbox.files, options.get("files") or {})
            case = {"user": user, "env": sandbox.env} if user else {}  # As in a case, the system is then root's.
            native, _, unsupported = _native.Evaluator(sandbox._native).begin(case, None, None)
        except BuildError as error:
            for name in error.unsupported:
                on_gap("unsupported", name)
            raise
        sandbox = sandbox._forked(native)
        volume = options.get("volume")
        # Only now, since a fork would keep its writes to itself.
        for mount in (*([Mount(open_volume(volume), HOME)] if volume else ()), *(options.get("mounts") or ())):
            sandbox.files.mount(mount)
        container = Container(sandbox, on_gap)
        container.note(unsupported)
        return container

    @functools.cached_property
    def _built(self) -> Sandbox:
        if isinstance(self._base, Session):
            base = self._base.fork()
        else:
            options = self._options.copy()
            for name in ("files", "user", "mounts", "volume"):
                options.pop(name, None)  # type: ignore[misc]
            if options.get("plugins") is None:
                options["plugins"] = installed_guests()
            options["limits"] = {**(options.get("limits") or {}), "time": BUILD_SECONDS}
            base = open_base(self._base, options)
        if self._name:
            return _build_named(self._name, base)
        return build(self._dockerfile, base=base) if self._dockerfile else base


def _build_named(image: str, base: Sandbox) -> Sandbox:
    with tempfile.TemporaryDirectory() as folder:
        dockerfile = Path(folder, "Dockerfile")
        dockerfile.write_text(f"FROM {image}\n")
        try:
            return build(dockerfile, base=base)
        except BuildError as error:
            raise BuildError(str(error).replace(f"{dockerfile}: line 1: FROM", image), error.unsupported) from None


class Container:
    """Each command is a new process, and background jobs go on between commands. Any thread may use it.

    Commands share one table of processes, unless they overlap: then the later has a session of its own.
    """

    def __init__(self, sandbox: Sandbox, on_gap: GapListener = log_gap) -> None:
        self.sandbox = sandbox
        """For its files, snapshot() and fork()."""
        self.gaps = Gaps()
        self.cwd = sandbox.files.realpath(".")
        self.is_closed = False
        self._on_gap = on_gap
        self._env, self._account = sandbox.env, _account_of(sandbox)
        self._lock = threading.RLock()
        self._sessions: dict[Session, Callable[[bytes], object] | None] = {sandbox: None}
        self._taken: set[Session] = set()
        self._tended: set[Session] = set()
        self._keep_jobs_running(sandbox)

    def run(self, command: str | Sequence[str], **options: Unpack[RunOptions]) -> ExecResult:
        """Runs a script in bash, or a program with its arguments. An unknown `user` raises SandboxError."""
        return self._run(command, options, threading.Event())

    async def arun(self, command: str | Sequence[str], **options: Unpack[RunOptions]) -> ExecResult:
        """Cancelling it ends the command."""
        cancelled = threading.Event()
        self.sandbox._world.callbacks.runner.loop = asyncio.get_running_loop()
        try:
            return await off_loop(self._run, command, options, cancelled)
        finally:
            cancelled.set()

    def path(self, path: str) -> str:
        return posixpath.join(self.cwd, path)

    def files(self, user: str | None = None) -> Files:
        """With that account's permissions. Give it what path() gives."""
        return self._in_root(user).guest_files

    def call_file_tool(self, name: str, arguments: ToolArguments, user: str | None = None) -> ToolResult:
        """As Session.call_tool(), for one that takes what path() gives. Its result is not cut."""
        return self._in_root(user).call_tool(name, arguments, max_output=0)

    def session(self, user: str | None = None, on_output: Callable[[bytes], object] | None = None) -> Session:
        """A shell whose state lasts, for call(). `on_output` gets what its jobs write between calls."""
        with self._lock:
            session = self.sandbox.session(user=user or self._account, cwd=self.cwd)
            for name, value in self._env.items():
                if user is None or name not in ACCOUNT_VARIABLES:
                    session.setenv(name, value)
            self._sessions[session] = on_output
            self._taken.add(session)
        return session

    def call(
        self, session: Session, script: str | Script, options: ExecOptions, cancelled: threading.Event
    ) -> ExecResult:
        """Runs a script in one of its sessions, notes the gaps, and keeps running the jobs that it leaves."""
        limit, timeout = session._limits.get("time"), options.get("timeout")
        if timeout is not None and limit not in (None, "unlimited"):
            options = options | {"timeout": min(timeout, float(str(limit)))}
        call = session._native.start(script, options)
        while not call.run_for(TURN_SECONDS):
            if cancelled.is_set():
                call.cancel()
        result = ExecResult(*call.finish())
        self.note(result.unsupported, result.limit)
        self._keep_jobs_running(session)
        return result

    def note(self, unsupported: Iterable[str], limit: str | None = None) -> None:
        """Adds to `gaps`, and tells of what is new."""
        with self._lock:
            for name in unsupported:
                if name not in self.gaps.unsupported:
                    self.gaps.unsupported.append(name)
                    self._on_gap("unsupported", name)
            if limit and limit != "cancelled" and limit not in self.gaps.limits:
                self.gaps.limits.append(limit)
                self._on_gap("limit", limit)

    def close(self) -> None:
        """Ends its commands and jobs. Dropping the last reference does that too."""
        with self._lock:
            self.is_closed = True
            for session in self._sessions:
                session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _in_root(self, user: str | None) -> Session:
        """A session in another directory would make that again if it had been removed."""
        return self.sandbox.session(user=user or self._account, cwd="/")

    def _run(self, command: str | Sequence[str], options: RunOptions, cancelled: threading.Event) -> ExecResult:
        if not command and not isinstance(command, str):
            raise ValueError("the command has no words")
        user = options.pop("user", None)
        options["args"] = ["/usr/bin/bash", "-c", command] if isinstance(command, str) else list(command)
        options["cwd"] = self.path(os.fsdecode(options.get("cwd") or self.cwd))
        identity = {name: value for name, value in self._env.items() if not user and name in ACCOUNT_VARIABLES}
        options["env"] = {**identity, **(options.get("env") or {})}
        options["hide_earlier_jobs"] = True
        with self._free_session() as session:
            session.change_user(user or self._account)
            return self.call(session, RUN_PROGRAM, options, cancelled)

    @contextlib.contextmanager
    def _free_session(self) -> Iterator[Session]:
        with self._lock:
            session = next((each for each in self._sessions if each not in self._taken), None) or self.session()
            self._taken.add(session)
        try:
            yield session
        finally:
            self._taken.remove(session)

    def _keep_jobs_running(self, session: Session) -> None:
        if not self.is_closed and session._native.has_jobs() and self._start_tending(session):
            in_thread(_tend, weakref.ref(self), weakref.ref(session))

    def _run_jobs(self, session: Session) -> bool:
        """Gives them a turn, and tells whether this thread is to give them another."""
        result = session.poll(TURN_SECONDS)
        self.note(result.unsupported, result.limit)
        if on_output := self._sessions[session]:
            on_output(result.output_bytes)
        with self._lock:  # From here on, a call that leaves jobs starts another thread.
            self._tended.remove(session)
        return session._native.has_jobs() and self._start_tending(session)

    def _start_tending(self, session: Session) -> bool:
        """False if a thread does that already."""
        with self._lock:
            is_new = session not in self._tended
            self._tended.add(session)
            return is_new


def _tend(owner: "weakref.ref[Container]", tended: "weakref.ref[Session]") -> None:
    """Jobs run only during calls. The references are weak so that a server does not keep its container for ever."""
    with contextlib.suppress(SandboxError):  # It has been closed.
        while True:
            start = time.monotonic()
            container, session = owner(), tended()
            if not (container and session and container._run_jobs(session)):
                return
            del container, session
            time.sleep(max(0, start + TURN_SECONDS - time.monotonic()))


def _account_of(sandbox: Sandbox) -> str:
    """What to give change_user() to come back. A group is named only if it has to be, since that drops the others."""

    def ids(session: Session) -> list[str]:
        return session.exec('echo "$UID" "$GROUPS"', cwd="/").stdout.split()

    user, group = ids(sandbox)
    return user if ids(sandbox.session(user=user, cwd="/")) == [user, group] else f"{user}:{group}"
