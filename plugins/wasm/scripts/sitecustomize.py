"""Runs as Python starts, and gives `os` what WASI lacks: permissions, a user, and the sandbox's commands."""

import atexit
import gc
import os
import posix
import sys
import time

Path = str | bytes | os.PathLike
Function = sys.modules["_collections_abc"].Callable  # Importing collections or typing would slow each start.
CHANNEL = "/dev/.vshvm"  # See wasi.h.
USER = 1000
START = time.monotonic_ns()
FIRST_ENVIRONMENT = dict(posix.environ)


def ask(name: str, first: Path, rest: bytes = b"") -> bytes:
    """The requests are in python.cpp."""
    if b"\0" in (argument := os.fsencode(first)):
        raise ValueError("embedded null byte")
    channel = posix.open(CHANNEL, os.O_RDWR)
    posix.write(channel, b"\0".join([name.encode(), argument, rest]))
    code, _, answer = b"".join(iter(lambda: posix.read(channel, 1 << 16), b"")).partition(b" ")
    posix.close(channel)
    if code != b"0":
        raise OSError(int(code), os.strerror(int(code)), first)
    return answer


def absolute(path: Path) -> str:
    return os.path.join(os.getcwd(), name) if (name := os.fsdecode(path)) else name


def with_permissions(status: os.stat_result) -> os.stat_result:
    """They come in the upper half of the device's number."""
    (mode, inode, device, links, _, _, *rest), others = status.__reduce__()[1]
    return os.stat_result((mode | device >> 32, inode, device & 0xFFFFFFFF, links, USER, USER, *rest), others)


def stat(original: Function, *arguments: object, **options: object) -> os.stat_result:
    return with_permissions(original(*arguments, **options))


def create(original: Function, path: Path, *arguments: int, **options: int) -> int | None:
    """WASI makes files and directories with the usual mode, so any other is set afterwards."""
    mode = options.get("mode", (*arguments, 0o777, 0o777)[original is posix.open])
    is_new = mode not in (0o666, 0o777) and options.get("dir_fd") is None and not os.path.lexists(path)
    if original is posix.open and arguments and not arguments[0] & os.O_ACCMODE:  # O_RDONLY is not 0 in WASI.
        arguments = (arguments[0] | os.O_RDONLY, *arguments[1:])
    made = original(path, *arguments, **options)
    if is_new:
        chmod(path, mode & (0o111 | os.stat(path).st_mode))
    return made


def wrap(name: str, wrapper: Function) -> None:
    original = getattr(os, name)
    setattr(os, name, wrapper.__get__(original))  # Like the original, it then does not become a method in a class.
    for supporters in os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks:
        if original in supporters:
            supporters.add(getattr(os, name))


class DirEntry:
    def __init__(self, entry: posix.DirEntry) -> None:
        self._entry, self.name, self.path = entry, entry.name, entry.path

    def __getattr__(self, name: str) -> object:
        return getattr(self._entry, name)

    def __fspath__(self) -> str:
        return self.path

    def __repr__(self) -> str:
        return repr(self._entry)

    def __class_getitem__(cls, _: object) -> type:
        return cls

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return with_permissions(self._entry.stat(follow_symlinks=follow_symlinks))


class Entries:
    def __init__(self, path: Path | int | None = None) -> None:
        self._entries = posix.scandir(path)
        self.close = self._entries.close

    def __enter__(self) -> "Entries":
        return self

    __iter__ = __enter__

    def __exit__(self, *_: object) -> None:
        self.close()

    def __next__(self) -> DirEntry:
        return DirEntry(next(self._entries))


def chmod(path: Path, mode: int, *, follow_symlinks: bool = True) -> None:
    try:
        if follow_symlinks or not os.path.islink(path):
            ask("chmod", absolute(path), b"%d" % mode)
    except OSError as error:
        error.filename = os.fspath(path)
        raise error.with_traceback(None) from None


def access(path: Path, mode: int, **_: object) -> bool:
    wanted = bool(mode & os.R_OK) * 4 + bool(mode & os.W_OK) * 2 + bool(mode & os.X_OK)
    try:
        ask("access", absolute(path), b"%d" % wanted)
    except OSError:
        return False
    return True


def system(command: str) -> int:
    from subprocess import call

    return call(command, shell=True) << 8


def waitstatus_to_exitcode(status: int) -> int:
    return status >> 8


def thaw_if_it_matters() -> None:
    if any(hasattr(kind, "__del__") for kind in set(map(type, gc.get_objects()))):
        gc.unfreeze()


for name, wrapper in ("stat", stat), ("lstat", stat), ("fstat", stat), ("open", create), ("mkdir", create):
    wrap(name, wrapper)
os.DirEntry, os.scandir = DirEntry, Entries
os.chmod, os.access, os.system = chmod, access, system
os.WEXITSTATUS = os.waitstatus_to_exitcode = waitstatus_to_exitcode
os.getuid = os.geteuid = os.getgid = os.getegid = lambda: USER
time.process_time_ns = lambda: time.monotonic_ns() - START
time.process_time = lambda: time.process_time_ns() / 1e9
sys.executable = "/usr/bin/python3"
# Collecting Python's own objects at the exit is slow, and only a finalizer could tell that it is left out.
atexit.register(thaw_if_it_matters)
gc.freeze()
