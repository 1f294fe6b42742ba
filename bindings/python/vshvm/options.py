"""What goes into a sandbox and into a call."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from types import MappingProxyType
from typing import Literal, TypeAlias, TypedDict

from . import _native
from ._values import Data, Path, Words
from .commands import Command, CommandFunction
from .files import FileContent, Mount
from .profiler import Profiler
from .search import Embedder
from .volumes import Volume

Limits: TypeAlias = Mapping[str, int | float | str | None]
"""By name, as {"time": 5, "memory": "256M"}. None lifts a limit, and those that are not named stay."""

NO_LIMITS: Limits = MappingProxyType({name.decode(): None for name in _native.limit_names()})


@dataclass(frozen=True)
class Credential:
    """A header that is added to the requests under a URL. No script can read it."""

    url: str
    header: str
    value: str = field(repr=False)


@dataclass(frozen=True)
class NetworkPolicy:
    """What curl and wget may reach."""

    urls: Sequence[str]
    """Prefixes of what may be asked for. "*" is every public URL."""
    methods: Sequence[str] = ("GET", "HEAD")
    private_hosts: Sequence[str] = ()
    """Private addresses that may be reached, and names that may lead to one."""
    addresses: Mapping[str, str] = field(default_factory=dict)
    """Host names to addresses, in place of looking them up."""
    credentials: Sequence[Credential] = ()
    max_response_bytes: int = 64 << 20
    """Of one body, after decompression."""


@dataclass(frozen=True, kw_only=True)
class Policy:
    """What a session may reach. It is added to those that hold already, so it can only narrow them."""

    paths: Mapping[str, Literal["r", "rw", "rwx"]] = field(default_factory=dict)
    """The longest path that covers a file decides. Where none does, everything is allowed."""
    hidden: Sequence[str] = ()
    """Paths that seem not to exist."""
    allowed_commands: Sequence[str] | None = None
    """The only programs that run. Builtins stay."""
    denied_commands: Sequence[str] = ()
    """Programs and builtins that do not run."""
    before_command: Callable[[list[str]], str | None] | None = None
    """Gets the words of each command, and returns the reason if it is not to run."""
    network: NetworkPolicy | None = None
    """Without one, nothing outside the sandbox can be reached."""


class SandboxOptions(TypedDict, total=False):
    """The keywords of Sandbox() and AsyncSandbox(). None stands for the default."""

    files: Mapping[str, FileContent] | None
    """By path: text, bytes, {"text": "...", "mode": "755"}, or a function that is called when the file is first read.

    A path that ends in / is a directory.
    """
    env: Mapping[str, str] | None
    """Variables to export. The host's own are never passed on."""
    cwd: Path | None
    """The directory to start in, /home/user by default. It is created if it is missing."""
    user: str | None
    """An account of the sandbox, such as "root": NAME or UID, and perhaps :GROUP."""
    limits: Limits | None
    """By name, as {"time": 5, "memory": "256M"}. None lifts one."""
    volume: Volume | str | os.PathLike[str] | None
    """Keeps /home/user there. A string is FILE[:TAG]."""
    mounts: Sequence[Mount] | None
    """Host directories, volumes and back ends to show inside."""
    commands: Mapping[str, CommandFunction] | Sequence[Command] | None
    """Functions of yours that scripts can run as programs."""
    plugins: Words | None
    """The names of those that come with vshvm or are installed, or the paths of native ones."""
    host_programs: str | Sequence[str] | None
    """The machine's programs that scripts may run, confined, or "all" for those that the sandbox lacks."""
    host_root: str | os.PathLike[str] | None
    """An unpacked image to take them from."""
    wheels: str | os.PathLike[str] | None
    """A folder of Python packages, which pip and uv may install."""
    embedder: Embedder | None
    """For sgrep, in place of the model of the plugin `sgrep`."""
    policy: Policy | None
    """It holds for every session."""
    profiles: Mapping[str, Policy] | None
    """Policies by name, for session(profile=...) to choose from."""
    clock: Literal["real", "skipping"] | None
    """A skipping clock jumps ahead whenever every process sleeps."""
    seed: int | None
    """Makes the clock, randomness and the interleaving of jobs the same on every run."""
    start_time: datetime | None
    """Where the clock starts, with a seed."""
    threads: int | None
    """How many threads large searches, sorts and the like may use. The default is 1."""


class SessionOptions(TypedDict, total=False):
    """The keywords of session(). The account, limits and policies start as those of the session that makes it."""

    env: Mapping[str, str] | None
    """Variables to export."""
    cwd: Path | None
    """The directory to start in. It is created if it is missing."""
    user: str | None
    """Another account: NAME or UID, and perhaps :GROUP."""
    limits: Limits | None
    """Those that are to differ."""
    profile: str | None
    """The name of one of the sandbox's `profiles`, to add to the policies."""
    policy: Policy | None
    """It is added to the policies, so it can only narrow them."""


class ExecOptions(TypedDict, total=False):
    """The keywords of exec(). They hold for that call alone."""

    stdin: Data | Iterable[Data] | None
    """An iterable, such as an open file, is read only as far as the script reads.

    Everything waits for each part, unless it has a method `wait_for_part(seconds)` that tells whether one is ready.
    """
    args: Words | None
    """$1 and on."""
    cwd: Path | None
    """With this or `env`, the script runs in a copy of the shell: only what it does to files lasts."""
    env: Mapping[str, str] | None
    """Variables to export."""
    limits: Limits | None
    """On top of the session's."""
    timeout: float | None
    """Short for the limit on time."""
    on_stdout: Callable[[bytes], object] | None
    """In place of capturing. If it returns False, the script sees a broken pipe."""
    on_stderr: Callable[[bytes], object] | None
    """The same for standard error."""
    capture: bool
    """What goes to those two is in the result as well."""
    combined: bool
    """The result's `output` has both streams in the order of writing."""
    capture_env: bool
    """The result's `env` has what is exported at the end."""
    finish_jobs: bool
    """Afterwards, waits for the jobs that still hold the output, and ends the others."""
    hide_earlier_jobs: bool
    """Drops what the jobs of earlier calls write meanwhile."""
    profiler: Profiler | None
    """It records where the time goes."""
