"""For deepagents: `create_deep_agent(backend=VshvmSandbox())`."""

import errno
import uuid
from typing import Unpack

from deepagents.backends.protocol import ExecuteResponse, FileDownloadResponse, FileUploadResponse
from deepagents.backends.sandbox import BaseSandbox

from ..containers import Image, ImageOptions
from ..errors import SandboxError
from ..results import ExecResult

ERRORS = {errno.ENOENT: "file_not_found", errno.EACCES: "permission_denied", errno.EISDIR: "is_directory"}


class VshvmSandbox(BaseSandbox):
    """`timeout` is for commands that have none, in seconds."""

    def __init__(self, *, timeout: float = 120, **options: Unpack[ImageOptions]) -> None:
        self.container = Image(**options).start()
        self._timeout, self._id = timeout, f"vshvm-{uuid.uuid4()}"
        if "python3" not in self.container.sandbox.command_names():
            raise SandboxError("the file tools of deepagents need python3: run `vshvm plugin install python`")

    @property
    def id(self) -> str:
        return self._id

    def execute(self, command: str, *, timeout: int | None = None) -> ExecuteResponse:
        return _response(self.container.run(command, timeout=self._seconds(timeout), combined=True))

    async def aexecute(self, command: str, *, timeout: int | None = None) -> ExecuteResponse:
        return _response(await self.container.arun(command, timeout=self._seconds(timeout), combined=True))

    def upload_files(self, files: list[tuple[str, bytes]]) -> list[FileUploadResponse]:
        return [self._upload(path, content) for path, content in files]

    def download_files(self, paths: list[str]) -> list[FileDownloadResponse]:
        return list(map(self._download, paths))

    def close(self) -> None:
        self.container.close()

    def _seconds(self, timeout: int | None) -> float | None:
        """To deepagents, 0 means no limit."""
        return self._timeout if timeout is None else timeout or None

    def _upload(self, path: str, content: bytes) -> FileUploadResponse:
        if not path.startswith("/"):
            return FileUploadResponse(path, error="invalid_path")
        try:
            self.container.files().write(path, content)
        except OSError as error:
            return FileUploadResponse(path, error=_name_of(error))
        return FileUploadResponse(path)

    def _download(self, path: str) -> FileDownloadResponse:
        if not path.startswith("/"):
            return FileDownloadResponse(path, error="invalid_path")
        try:
            return FileDownloadResponse(path, self.container.files().read_bytes(path))
        except OSError as error:
            return FileDownloadResponse(path, error=_name_of(error))


def _response(result: ExecResult) -> ExecuteResponse:
    return ExecuteResponse(result.output, result.exit_code, truncated=result.limit == "output")


def _name_of(error: OSError) -> str:
    return ERRORS.get(error.errno or 0, str(error))
