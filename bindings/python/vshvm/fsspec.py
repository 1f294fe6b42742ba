"""Mounts what fsspec can reach, such as S3: `Mount(FsspecBackend("s3://bucket/data"), "/data", "ro")`."""

import contextlib
import dataclasses
import errno
import os
import posixpath
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import fsspec

from .files import FileBackend, FileEntry, FileInfo

BLOCK_BYTES = 4 << 20
TIME_KEYS = ("mtime", "LastModified", "last_modified", "updated", "created")
ERRNOS = {FileNotFoundError: errno.ENOENT, PermissionError: errno.EACCES, FileExistsError: errno.EEXIST}


@contextlib.contextmanager
def _with_errno() -> Iterator[None]:
    """fsspec raises the usual classes, but without the number that a script needs."""
    try:
        yield
    except OSError as error:
        error.errno = error.errno or ERRNOS.get(type(error))
        raise


def _error(code: int) -> OSError:
    return OSError(code, os.strerror(code))


class FsspecBackend(FileBackend):
    """`storage_options` go to fsspec.

    Stores replace whole objects, so a file that is being changed is kept in a temporary folder until the call ends.
    They have no modes, times to set, or empty directories: this object remembers those.
    """

    def __init__(self, url: str, **storage_options: object) -> None:
        self._fs, self._root = fsspec.url_to_fs(url, **storage_options)
        self._drafts: dict[str, Path] = {}
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._directories = {""}
        self._children: defaultdict[str, set[str]] = defaultdict(set)  # Of each directory, among those two.
        self._attributes: dict[str, dict[str, Any]] = {}
        self._block: tuple[str, int, bytes] | None = None
        if not self._fs.isdir(self._root):
            raise NotADirectoryError(errno.ENOTDIR, "nothing is stored under", url)

    def begin(self) -> None:
        self._forget()

    @_with_errno()
    def commit(self) -> None:
        with contextlib.ExitStack() as uploads:  # One failure stops no other.
            for path in reversed(self._drafts):
                uploads.callback(self._upload, path)
        if self._folder:
            self._folder.cleanup()
            self._folder = None

    @_with_errno()
    def stat(self, path: str) -> FileInfo | None:
        if draft := self._drafts.get(path):
            status = draft.stat()
            info = FileInfo(size=status.st_size, mode=0o644, modified_ns=status.st_mtime_ns)
        elif path in self._directories:
            info = FileInfo("directory")
        else:
            try:
                info = _info_of(self._fs.info(self._full(path)))
            except FileNotFoundError:
                return None
        return dataclasses.replace(info, **self._attributes.get(path, {}))

    @_with_errno()
    def list(self, path: str) -> Iterable[FileEntry]:
        entries: dict[str, FileEntry] = {}
        full = self._full(path)
        with contextlib.suppress(FileNotFoundError):  # It is empty, or has only drafts.
            for details in self._fs.ls(full, detail=True):
                name = posixpath.basename(key := details["name"].rstrip("/"))
                if key.strip("/") != full.strip("/") and name not in ("", ".", ".."):
                    entries[name] = FileEntry(name, _info_of(details).kind)
        for each in self._children.get(path, ()):
            name = posixpath.basename(each)
            entries[name] = FileEntry(name, "file" if each in self._drafts else "directory")
        return entries.values()

    @_with_errno()
    def read(self, path: str, offset: int, size: int) -> bytes:
        if draft := self._drafts.get(path):
            with draft.open("rb") as file:
                return os.pread(file.fileno(), size, offset)
        start = offset - offset % BLOCK_BYTES
        if not self._block or self._block[:2] != (path, start):
            end = min(start + BLOCK_BYTES, self._fs.size(self._full(path)))
            content = self._fs.cat_file(self._full(path), start=start, end=end) if start < end else b""
            self._block = path, start, content
        return self._block[2][offset - start : offset - start + size]

    def create(self, path: str, mode: int) -> None:
        self.truncate(path, 0)
        self.chmod(path, mode)

    @_with_errno()
    def mkdir(self, path: str, mode: int) -> None:
        self._fs.makedirs(self._full(path), exist_ok=True)
        self._add_directory(path)
        self.chmod(path, mode)

    @_with_errno()
    def write(self, path: str, offset: int, data: bytes) -> None:
        with self._draft(path, keeps_content=True).open("r+b") as file:
            file.seek(offset)
            file.write(data)

    @_with_errno()
    def truncate(self, path: str, size: int) -> None:
        os.truncate(self._draft(path, keeps_content=size > 0), size)

    @_with_errno()
    def remove(self, path: str) -> None:
        if self._is_directory(path):
            if any(True for _ in self.list(path)):
                raise _error(errno.ENOTEMPTY)
            if self._fs.exists(self._full(path)):
                self._fs.rmdir(self._full(path))
        else:
            with contextlib.suppress(FileNotFoundError):  # It is only a draft.
                self._fs.rm_file(self._full(path))
        self._drop(path)

    @_with_errno()
    def rename(self, old: str, new: str) -> None:
        """A file at a time, since fsspec's own `mv` takes a name with * or [ for a pattern."""
        attributes = self._attributes.get(old, {})
        if self._is_directory(old):
            if self.stat(new):
                self.remove(new)
            self.mkdir(new, 0o755)
            for entry in self.list(old):
                self.rename(f"{old}/{entry.name}", f"{new}/{entry.name}")
        else:
            if draft := self._drafts.get(old):
                self._fs.put_file(str(draft), self._full(new))
            else:
                self._fs.cp_file(self._full(old), self._full(new))
            self._drop(new)
        self.remove(old)
        self._attributes[new] = attributes

    def chmod(self, path: str, mode: int) -> None:
        self._attributes.setdefault(path, {})["mode"] = mode

    def utime(self, path: str, accessed_ns: int | None, modified_ns: int | None) -> None:
        if modified_ns is not None:
            self._attributes.setdefault(path, {})["modified_ns"] = modified_ns

    def _full(self, path: str) -> str:
        return posixpath.join(self._root, path) if path else str(self._root)

    def _is_directory(self, path: str) -> bool:
        if not (info := self.stat(path)):
            raise _error(errno.ENOENT)
        return info.kind == "directory"

    def _forget(self) -> None:
        self._fs.invalidate_cache()
        self._block = None

    def _siblings(self, path: str) -> set[str]:
        return self._children[posixpath.dirname(path)]

    def _add_directory(self, path: str) -> None:
        self._directories.add(path)
        self._siblings(path).add(path)

    def _upload(self, path: str) -> None:
        """If it fails, the draft stays for the next call to try again."""
        self._fs.put_file(str(self._drafts[path]), self._full(path))
        self._drafts.pop(path).unlink()
        self._siblings(path).discard(path)

    def _draft(self, path: str, *, keeps_content: bool) -> Path:
        if path not in self._drafts:
            self._folder = self._folder or tempfile.TemporaryDirectory(prefix="vshvm-")
            with tempfile.NamedTemporaryFile(dir=self._folder.name, delete=False) as file:
                if keeps_content:
                    self._fs.get_file(self._full(path), file.name)
            self._drafts[path] = Path(file.name)
            self._siblings(path).add(path)
        self._attributes.get(path, {}).pop("modified_ns", None)
        return self._drafts[path]

    def _drop(self, path: str) -> None:
        """Its parent stays, though a store may have no trace of it left."""
        if draft := self._drafts.pop(path, None):
            draft.unlink()
        self._directories.discard(path)
        self._siblings(path).discard(path)
        self._attributes.pop(path, None)
        while path := posixpath.dirname(path):
            self._add_directory(path)
        self._forget()


def _info_of(details: dict[str, Any]) -> FileInfo:
    moment = next((details[key] for key in TIME_KEYS if isinstance(details.get(key), datetime | int | float)), 0)
    modified_ns = int((moment.timestamp() if isinstance(moment, datetime) else moment) * 1e9)
    if details["type"] == "directory":
        return FileInfo("directory", modified_ns=modified_ns)
    return FileInfo(size=details.get("size") or 0, mode=0o644, modified_ns=modified_ns)
