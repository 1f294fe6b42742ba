"""For Pydantic AI: `Agent(model, capabilities=[VshvmWorkspace()])`."""

import contextlib
import os
import posixpath
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar, Unpack

from pydantic_ai import RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.workspaces import (
    CommandResult,
    FileEntry,
    WorkspaceOutputLimitError,
    WorkspaceRef,
    WorkspaceTimeoutError,
    WorkspaceUnavailableError,
)
from pydantic_ai.workspaces.protocol import validate_timeout

from .._host import off_loop
from ..containers import Container, Image, ImageOptions
from ..errors import SandboxError
from ..files import Files

T = TypeVar("T")
PROVIDER = "vshvm"


class VshvmWorkspace(AbstractCapability[Any]):
    """Gives each run a container, which lasts until destroy() or until this object is dropped."""

    def __init__(self, **options: Unpack[ImageOptions]) -> None:
        self._image = Image(**options)
        self._containers: dict[WorkspaceRef, Container] = {}

    def get_workspace(self, ctx: RunContext[Any], *, ref: WorkspaceRef | None) -> "VshvmBackend | None":
        return self.backend(ref) if ref is None or ref.provider == PROVIDER else None

    def backend(self, ref: WorkspaceRef | None = None) -> "VshvmBackend":
        """Without a reference, it starts a container when it is first used."""
        return VshvmBackend(self, ref)

    def container(self, ref: WorkspaceRef) -> Container:
        try:
            return self._containers[ref]
        except KeyError:
            raise WorkspaceUnavailableError(f"the workspace {ref.id} is gone, or belongs to another process") from None

    def destroy(self, ref: WorkspaceRef) -> None:
        if container := self._containers.pop(ref, None):
            container.close()

    def _create(self) -> WorkspaceRef:
        ref = WorkspaceRef(provider=PROVIDER, id=str(uuid.uuid4()))
        self._containers[ref] = self._image.start()
        return ref


class VshvmBackend:
    def __init__(self, owner: VshvmWorkspace, ref: WorkspaceRef | None) -> None:
        self._owner, self.ref, self._lock = owner, ref, threading.Lock()

    async def working_dir(self) -> str:
        return (await self._container()).cwd

    async def run(
        self,
        command: str | Sequence[str],
        *,
        shell: bool = False,
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> CommandResult:
        if isinstance(command, str) != shell:
            raise TypeError("a command must be a string with shell=True, and otherwise a sequence")
        validate_timeout(timeout)
        container = await self._container()
        with _while_alive(container):
            result = await container.arun(command, env=env, timeout=timeout)
        stdout, stderr = result.stdout, result.stderr
        if result.limit == "time":
            raise WorkspaceTimeoutError("the command timed out", stdout=stdout, stderr=stderr)
        if result.limit == "output":
            size = len(result.output_bytes)
            raise WorkspaceOutputLimitError("the command wrote too much", limit=size, stdout=stdout, stderr=stderr)
        return CommandResult(exit_code=result.exit_code, stdout=stdout, stderr=stderr)

    async def read_bytes(self, path: str) -> bytes:
        return await self._with_files(lambda files: files.read_bytes(path))

    async def write_bytes(self, path: str, data: bytes) -> None:
        await self._with_files(lambda files: files.write(path, data))

    async def stat(self, path: str) -> FileEntry:
        return await self._with_files(lambda files: _entry(files, path, follows=True))

    async def list_dir(self, path: str) -> Sequence[FileEntry]:
        def entries(files: Files) -> list[FileEntry]:
            paths = [posixpath.join(path, entry.name) for entry in files.list(path)]
            return [_entry(files, each, follows=_leads_somewhere(files, each)) for each in paths]

        return await self._with_files(entries)

    async def make_dir(self, path: str) -> None:
        await self._with_files(lambda files: files.mkdir(path))

    async def remove(self, path: str) -> None:
        cwd = await self.working_dir()

        def remove(files: Files) -> None:
            if files.stat(path, follow_symlinks=False).kind == "directory":
                real = files.realpath(path)
                if os.path.commonpath([real, cwd]) == real:
                    raise ValueError(f"{path} is the working directory, or holds it")
            files.remove(path, recursive=True)

        await self._with_files(remove)

    async def exists(self, path: str) -> bool:
        return await self._with_files(lambda files: _leads_somewhere(files, path))

    async def realpath(self, path: str) -> str:
        container = await self._container()
        with _while_alive(container):
            result = await container.arun(["/usr/bin/realpath", "-mz", "--", path])
        if result.exit_code:
            raise OSError(result.stderr)
        return os.fsdecode(result.stdout_bytes[:-1])

    async def _container(self) -> Container:
        return self._owner.container(self.ref or await off_loop(self._create))

    def _create(self) -> WorkspaceRef:
        """On a thread, which records the reference even if the caller is cancelled."""
        with self._lock:
            self.ref = self.ref or self._owner._create()
            return self.ref

    async def _with_files(self, action: Callable[[Files], T]) -> T:
        container = await self._container()
        with _while_alive(container):
            return await off_loop(lambda: action(container.files()))


@contextlib.contextmanager
def _while_alive(container: Container) -> Iterator[None]:
    try:
        yield
    except SandboxError:
        if not container.is_closed:
            raise
    if container.is_closed:
        raise WorkspaceUnavailableError("the workspace has been destroyed")


def _leads_somewhere(files: Files, path: str) -> bool:
    try:
        files.stat(path)
    except OSError:
        return False
    return True


def _entry(files: Files, path: str, *, follows: bool) -> FileEntry:
    info = files.stat(path, follow_symlinks=follows)
    size = info.size if info.kind == "file" else None
    return FileEntry(name=posixpath.basename(path), path=path, is_dir=info.kind == "directory", size=size)
