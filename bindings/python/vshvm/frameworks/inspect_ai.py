"""For Inspect: `sandbox="vshvm"`."""

import dataclasses
import errno
import os
from collections import deque
from pathlib import Path
from typing import Any, ClassVar, Literal, overload

from inspect_ai.util import (
    ComposeConfig,
    ExecResult,
    OutputLimitExceededError,
    SandboxEnvironment,
    SandboxEnvironmentConfigType,
    SandboxEnvironmentLimits,
    SandboxTimeoutError,
    SandboxUnavailableError,
    SandboxUserUnsupportedError,
    sandboxenv,
    store,
)
from inspect_ai.util._sandbox._cli import SANDBOX_CLI, SANDBOX_TOOLS_BASE_NAME
from inspect_ai.util._sandbox.environment import RootAccess

from .._host import off_loop
from ..containers import Container, GapKind, Image, log_gap
from ..errors import SandboxError
from ..files import Files
from ._compose import read_compose_file, settings_of_compose
from ._inspect_tools import InjectedTools
from ._settings import Settings

CANNOT_EXECUTE = 126


class VshvmConfig(Settings):
    """For `SandboxEnvironmentSpec("vshvm", VshvmConfig(...))`."""


def _settings_of(config: SandboxEnvironmentConfigType | None) -> Settings:
    if isinstance(config, str):
        return read_compose_file(Path(config)) if config.endswith((".yaml", ".yml")) else Settings(base=config)
    if isinstance(config, ComposeConfig):
        return settings_of_compose(config.model_dump(by_alias=True, exclude_unset=True), Path())
    if config is None or isinstance(config, Settings):
        return config or Settings()
    raise SandboxError(
        f"vshvm takes a Dockerfile, compose file, snapshot, directory or a VshvmConfig, not {config!r:.200}"
    )


@sandboxenv(name="vshvm")
class VshvmSandboxEnvironment(SandboxEnvironment):
    _images: ClassVar[dict[SandboxEnvironmentConfigType | None, Image]] = {}
    _root_access = RootAccess("unusable", "vshvm answers for the tools itself, as whichever user they ask for")

    def __init__(self, image: Image) -> None:
        super().__init__()
        self._new_gaps: deque[tuple[GapKind, str]] = deque()
        self.container: Container = image.start(on_gap=lambda *gap: self._new_gaps.append(gap))
        self._tools = InjectedTools(self.container)

    @classmethod
    def config_files(cls) -> list[str]:
        return ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml", "Dockerfile"]

    @classmethod
    def config_deserialize(cls, config: dict[str, Any]) -> VshvmConfig:
        return VshvmConfig(**config)

    @classmethod
    async def sample_init(
        cls, task_name: str, config: SandboxEnvironmentConfigType | None, metadata: dict[str, str]
    ) -> dict[str, SandboxEnvironment]:
        if config not in cls._images:
            cls._images[config] = _settings_of(config).to_image()
        made = await off_loop(cls, cls._images[config])
        made._report_gaps()
        return {"default": made}

    @classmethod
    async def sample_cleanup(
        cls,
        task_name: str,
        config: SandboxEnvironmentConfigType | None,
        environments: dict[str, SandboxEnvironment],
        interrupted: bool,
    ) -> None:
        for each in environments.values():
            environment = each.as_type(cls)
            environment._report_gaps()
            environment._tools.close()
            environment.container.close()

    @classmethod
    async def task_cleanup(cls, task_name: str, config: SandboxEnvironmentConfigType | None, cleanup: bool) -> None:
        cls._images.pop(config, None)

    def default_polling_interval(self) -> float:
        return 0.2

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        try:
            if cmd == [SANDBOX_CLI, "exec"] and input:
                return ExecResult(True, 0, await off_loop(self._tools.answer, input), "")
            if cmd[-1:] == [SANDBOX_TOOLS_BASE_NAME]:  # Inspect is looking whether it has to inject them.
                await off_loop(self._tools.mark_as_installed)
            result = await self.container.arun(cmd, stdin=input, cwd=cwd, env=env, user=user, timeout=timeout)
        except (SandboxError, OSError) as error:  # As in Docker, an unknown user or directory fails the command.
            if self.container.is_closed:
                raise SandboxUnavailableError(str(error)) from error
            return ExecResult(False, CANNOT_EXECUTE, "", f"{error}\n")
        finally:
            self._report_gaps()
        if result.limit == "time":
            raise SandboxTimeoutError("Command timed out", result.output, reason="command")
        if result.limit == "output":
            raise OutputLimitExceededError(f"{len(result.output_bytes)} bytes", result.output)
        if result.exit_code == CANNOT_EXECUTE and f"exec: {cmd[0]}: cannot execute: Permission denied" in result.stderr:
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), cmd[0])
        return ExecResult(result.exit_code == 0, result.exit_code, result.stdout, result.stderr)

    async def write_file(self, file: str, contents: str | bytes, *, user: str | None = None) -> None:
        await off_loop(lambda: self._files(user).write(self.container.path(file), contents))

    @overload
    async def read_file(self, file: str, text: Literal[True] = True, *, user: str | None = None) -> str: ...
    @overload
    async def read_file(self, file: str, text: Literal[False], *, user: str | None = None) -> bytes: ...
    async def read_file(self, file: str, text: bool = True, *, user: str | None = None) -> str | bytes:
        files, path = self._files(user), self.container.path(file)
        if (await off_loop(files.stat, path)).size > SandboxEnvironmentLimits.MAX_READ_FILE_SIZE:
            raise OutputLimitExceededError(SandboxEnvironmentLimits.MAX_READ_FILE_SIZE_STR, None)
        content = await off_loop(files.read_bytes, path)
        return content.decode() if text else content

    def _files(self, user: str | None) -> Files:
        try:
            return self.container.files(user)
        except SandboxError as error:
            kind = SandboxUnavailableError if self.container.is_closed else SandboxUserUnsupportedError
            raise kind(str(error)) from error

    def _report_gaps(self) -> None:
        """From the sample's own task, which is how Inspect knows whose log and store they belong in."""
        if self._new_gaps:
            store().set("vshvm", dataclasses.asdict(self.container.gaps))
        while self._new_gaps:
            log_gap(*self._new_gaps.popleft())
