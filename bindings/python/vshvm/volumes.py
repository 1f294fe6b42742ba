"""Files that last. docs/volumes.md says what is promised."""

import atexit
import os
import re
import weakref
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Protocol, Self

from . import _native
from ._host import Closed


class ContainerInfo(NamedTuple):
    name: str
    files: int
    bytes: int


class Volume:
    """One container of a volume file. Any number of sandboxes and processes may use it at once.

    `warm` fills the cache at once, and `call_bytes` is what one call may write. A pickle has the path, not the files.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        container: str = "default",
        *,
        warm: Literal["none", "names", "contents"] = "none",
        cache_bytes: int = 64 << 20,
        call_bytes: int = 8 << 30,
        create: bool = True,
    ) -> None:
        self.path, self.name = os.path.realpath(path), container
        self._options = {"warm": warm, "cache_bytes": cache_bytes, "call_bytes": call_bytes, "create": create}
        self._native: Any
        if self.path in _open_before_fork:
            # It fails on use, since an error in unpickling hangs a multiprocessing pool.
            self._native = Closed(_FORKED)
        else:
            self._native = _native.Volume({"file": self.path, "container": container, **self._options})
        holders.add(self)

    def container(self, name: str) -> Self:
        """Another of the same file."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), name=name, _native=self._native.container(name))
        holders.add(other)
        return other

    def containers(self) -> list[ContainerInfo]:
        """All of the file's, in the order of their names."""
        return [ContainerInfo(*fields) for fields in self._native.containers()]

    def destroy(self) -> None:
        """Deletes this container, with all that is in it."""
        self._native.destroy()

    def check(self) -> None:
        """Reads the whole file, and raises SandboxError if any of it is damaged."""
        self._native.check()

    def _volumes(self) -> list["Volume"]:
        return [self]

    def __repr__(self) -> str:
        return f"Volume({self.path!r}, {self.name!r})"

    def __reduce__(self) -> tuple[Callable[..., "Volume"], tuple[object, ...]]:
        return _reopen, (self.path, self.name, self._options)


def _reopen(path: str, container: str, options: dict[str, Any]) -> Volume:
    os.stat(path)  # On another machine, an empty volume must not take its place.
    return Volume(path, container, **options)


def open_volume(given: Volume | str | os.PathLike[str]) -> Volume:
    """A string is FILE[:TAG]."""
    if isinstance(given, Volume):
        return given
    tagged = isinstance(given, str) and re.fullmatch(r"(?s)(.+):([^/:]*)", given)
    return Volume(tagged[1], tagged[2]) if tagged else Volume(given)


class _Holder(Protocol):
    _native: Any

    def _volumes(self) -> list[Volume]: ...


holders: weakref.WeakSet[_Holder] = weakref.WeakSet()
"""Whatever may keep a volume's file open."""

_FORKED = 'a volume that was open at os.fork() cannot be used in the child; start processes with "spawn"'
_open_before_fork: set[str] = set()
_inherited: list[object] = []


def _disown_after_fork() -> None:
    """A child lacks the file locks that its copy of SQLite counts on, so even closing a volume could damage it."""
    for holder in list(holders):
        if volumes := holder._volumes():
            _open_before_fork.update(volume.path for volume in volumes)
            _inherited.append(holder._native)
            holder._native = Closed(_FORKED)


def _close_at_exit() -> None:
    """Closing moves the write-ahead log into the file, which can then be copied alone."""
    for holder in list(holders):
        if holder._volumes():
            holder._native = Closed("Python is exiting")


os.register_at_fork(after_in_child=_disown_after_fork)
atexit.register(_close_at_exit)
