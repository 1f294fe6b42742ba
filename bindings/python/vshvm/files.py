"""A sandbox's files as the host sees them. Failures raise OSError."""

import abc
import base64
import concurrent.futures
import dataclasses
import errno
import inspect
import logging
import os
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from . import _native
from ._host import Callbacks, Closed, CoroutineRunner
from ._values import Data, Path, name_of
from .errors import SandboxError
from .volumes import Volume

FileKind: TypeAlias = Literal["file", "directory", "symlink", "fifo", "device", "socket"]
KINDS: tuple[FileKind, ...] = get_args(FileKind)

Fetch: TypeAlias = Callable[[], Data | Awaitable[Data]]


@dataclass(frozen=True)
class LazyFile:
    """`fetch` is called when the file is first read. Without a size, `ls -l` reads it too."""

    fetch: Fetch
    size: int | None = None
    mode: int = 0o644


FileContent: TypeAlias = Data | Fetch | LazyFile | Mapping[str, str]
"""A mapping is a file as a case has it: {"text": "...", "mode": "755"}, or "base64" in place of "text"."""


def _mode_in(path: Path, fields: Mapping[str, str]) -> int | None:
    mode = fields.get("mode")
    # A number could be 755 as well as 0o755.
    if mode is not None and not (isinstance(mode, str) and re.fullmatch("0*[0-7]{1,4}", mode)):
        raise TypeError(f'the mode of {path!r} must be octal text, such as "755", not {mode!r}')
    return None if mode is None else int(mode, 8)


def _bytes_in(path: Path, fields: Mapping[str, str]) -> Data:
    if fields.keys() - {"mode"} not in ({"text"}, {"base64"}):
        raise TypeError(f'the content of {path!r} must have "text" or "base64", and perhaps "mode", not {list(fields)}')
    try:
        return fields["text"] if "text" in fields else base64.b64decode(fields["base64"], validate=True)
    except ValueError as error:
        raise SandboxError(f"the content of {path!r} is not base64: {error}") from None


@dataclass(frozen=True)
class FileInfo:
    kind: FileKind = "file"
    size: int = 0
    mode: int = 0o755
    id: int = 0
    """The same for each name of one file."""
    links: int = 1
    modified_ns: int = 0
    accessed_ns: int = 0
    changed_ns: int = 0
    uid: int = 1000
    """With `gid`, the owner inside the sandbox. A back end's are not used."""
    gid: int = 1000


class FileEntry(NamedTuple):
    name: str
    kind: FileKind = "file"


class FileChange(NamedTuple):
    action: Literal["added", "changed", "removed"]
    path: str
    kind: FileKind


class FileBackend(abc.ABC):
    """Files that you keep, for a Mount. Paths are relative to it, and its root is "".

    Raise OSError to give the script that error. Any other exception ends the call and is raised by it. Calls never
    overlap, and must not use the sandbox. Only an "rw" mount calls the methods that change things.
    """

    @abc.abstractmethod
    def stat(self, path: str) -> FileInfo | None:
        """Of a link itself. None if there is no such file."""

    @abc.abstractmethod
    def list(self, path: str) -> Iterable[FileEntry]: ...

    @abc.abstractmethod
    def read(self, path: str, offset: int, size: int) -> Data:
        """Empty only at the end of the file."""

    def readlink(self, path: str) -> str:
        raise _unsupported()

    def create(self, path: str, mode: int) -> None:
        raise _unsupported()

    def mkdir(self, path: str, mode: int) -> None:
        raise _unsupported()

    def symlink(self, target: str, path: str) -> None:
        raise _unsupported()

    def link(self, existing: str, path: str) -> None:
        raise _unsupported()

    def write(self, path: str, offset: int, data: bytes) -> None:
        """A gap before `offset` reads as zeros."""
        raise _unsupported()

    def truncate(self, path: str, size: int) -> None:
        raise _unsupported()

    def remove(self, path: str) -> None:
        """A file, a link or an empty directory."""
        raise _unsupported()

    def rename(self, old: str, new: str) -> None:
        raise _unsupported()

    def chmod(self, path: str, mode: int) -> None:
        raise _unsupported()

    def utime(self, path: str, accessed_ns: int | None, modified_ns: int | None) -> None:
        raise _unsupported()

    def begin(self) -> None:  # noqa: B027
        """Before a call first uses it. The sandbox trusts nothing that it learnt earlier."""

    def commit(self) -> None:  # noqa: B027
        """Before that call returns, even if a limit ended it. What has been held back must be stored now."""


def _unsupported() -> OSError:
    return OSError(errno.ENOTSUP, os.strerror(errno.ENOTSUP))


@dataclass(frozen=True)
class Mount:
    """Shows a host directory, a volume or a back end at `path`. With no source, it is an empty file system in memory.

    With "overlay", changes stay in the sandbox. "ro" refuses them, and "rw" passes them on.
    """

    source: Path | Volume | FileBackend | None
    path: str
    mode: Literal["overlay", "ro", "rw"] | None = None
    """By default "rw" for a volume, and "overlay" for anything else."""
    outward_links: bool = False
    """Whether a script may leave on the host a symbolic link that points out of `source`."""

    def __post_init__(self) -> None:
        if self.mode is None:
            object.__setattr__(self, "mode", "rw" if isinstance(self.source, Volume) else "overlay")


def native_mount(mount: Mount, callbacks: Callbacks) -> Mount:
    if not isinstance(mount, Mount):
        raise TypeError(f"a mount must be Mount(source, path), not {mount!r:.80}")
    backend = mount.source
    if isinstance(backend, Volume):
        source: Any = backend._native
        if isinstance(source, Closed):
            raise SandboxError(source.reason)
        return dataclasses.replace(mount, source=source)
    if not isinstance(backend, FileBackend):
        return mount

    def dispatch(method: str, *arguments: object) -> object:
        result = getattr(backend, method)(*(() if method in ("begin", "commit") else arguments))
        if method == "stat" and result is not None:
            return KINDS.index(result.kind), result.size, result.mode, result.id, result.modified_ns
        return [(name, KINDS.index(kind)) for name, kind in result] if method == "list" else result

    source = callbacks.lend(dispatch)
    return dataclasses.replace(mount, source=source)


def _replier(fetch: Fetch, runner: CoroutineRunner) -> Callable[[_native.FileReply], None]:
    def reply_later(reply: _native.FileReply, future: concurrent.futures.Future[Data]) -> None:
        try:
            reply.send(future.result())
        except OSError as error:
            reply.fail(error.errno or errno.EIO)
        except Exception:
            logging.getLogger("vshvm").exception("a lazy file could not be fetched")
            reply.fail(errno.EIO)

    def on_request(reply: _native.FileReply) -> None:
        try:
            content = fetch()
        except OSError as error:
            return reply.fail(error.errno or errno.EIO)
        if inspect.isawaitable(content):
            return runner.submit(content).add_done_callback(lambda future: reply_later(reply, future))
        return reply.send(content)

    return on_request


class Files:
    """Relative paths start at the session's directory."""

    def __init__(self, native: _native.FileTree, callbacks: Callbacks, mounts: list[Mount]) -> None:
        self._native = native
        self._callbacks = callbacks
        self._mounts = mounts

    def read_text(self, path: Path, encoding: str = "utf-8", errors: str = "strict") -> str:
        return self._native.read(path).decode(encoding, errors)

    def read_bytes(self, path: Path, offset: int = 0, size: int | None = None) -> bytes:
        return self._native.read(path)[offset:] if size is None else self._native.read_at(path, offset, size)

    def write(self, path: Path, content: FileContent, mode: int | None = None) -> None:
        """Makes the directories above it too. A function or a LazyFile is asked for its bytes on first use."""
        if callable(content):
            content = LazyFile(content)
        if isinstance(content, LazyFile):
            on_request = self._callbacks.lend(_replier(content.fetch, self._callbacks.runner))
            self._native.add_lazy(path, on_request, content.size, content.mode if mode is None else mode)
        elif isinstance(content, Data):
            self._native.write(path, content, mode)
        elif isinstance(content, Mapping):
            self._native.write(path, _bytes_in(path, content), _mode_in(path, content) if mode is None else mode)
        else:
            kind = type(content).__name__
            raise TypeError(f"the content of {path!r} must be str, bytes, a dict or a function, not {kind}")

    def write_at(self, path: Path, offset: int, data: Data) -> None:
        self._native.write_at(path, offset, data)

    def append(self, path: Path, data: Data) -> None:
        self._native.append(path, data)

    def truncate(self, path: Path, size: int) -> None:
        self._native.truncate(path, size)

    def stat(self, path: Path, *, follow_symlinks: bool = True) -> FileInfo:
        kind, *rest = self._native.stat(path, follow_symlinks)
        return FileInfo(KINDS[kind], *rest)

    def exists(self, path: Path) -> bool:
        return self._native.exists(path)

    def list(self, path: Path = ".") -> list[FileEntry]:
        """In byte order."""
        return [FileEntry(name, KINDS[kind]) for name, kind in self._native.list(path)]

    def readlink(self, path: Path) -> str:
        return name_of(self._native.readlink(path))

    def realpath(self, path: Path) -> str:
        return name_of(self._native.realpath(path))

    def mkdir(self, path: Path, mode: int | None = None) -> None:
        """As `mkdir -p`."""
        self._native.mkdir(path, mode)

    def remove(self, path: Path, *, recursive: bool = False) -> None:
        """A file, a link or an empty directory. With `recursive`, as `rm -rf`."""
        (self._native.remove_all if recursive else self._native.remove)(path)

    def rename(self, old: Path, new: Path) -> None:
        self._native.rename(old, new)

    def symlink(self, target: Path, path: Path) -> None:
        self._native.symlink(target, path)

    def link(self, existing: Path, path: Path) -> None:
        self._native.link(existing, path)

    def chmod(self, path: Path, mode: int) -> None:
        self._native.chmod(path, mode)

    def utime(self, path: Path, *, accessed_ns: int | None = None, modified_ns: int | None = None) -> None:
        self._native.utime(path, accessed_ns, modified_ns)

    def mount(self, mount: Mount) -> None:
        self._native.mount(native_mount(mount, self._callbacks))
        self._mounts.append(dataclasses.replace(mount, path=self.realpath(mount.path)))

    def copy_from_host(self, directory: Path, path: Path = ".") -> None:
        """Copies what a directory of the host's holds into memory, with modes, times and links."""
        self._native.copy_from_host(directory, path)


def add_files(tree: Files, files: Mapping[str, FileContent]) -> None:
    """Carries out the option `files`."""
    for path, content in files.items():
        if isinstance(path, str) and path.endswith("/"):
            tree.mkdir(path, _mode_in(path, content) if isinstance(content, Mapping) else None)
        else:
            tree.write(path, content)
