"""For Harbor: `harbor run --env vshvm.frameworks.harbor:VshvmEnvironment`."""

import functools
import json
import stat
from pathlib import Path

from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities
from harbor.environments.options import EnvironmentOptions

from .._host import off_loop
from ..containers import Container, GapKind, Image, log_gap
from ..errors import SandboxError
from ._settings import Settings

GAPS_FILE = "vshvm-gaps.jsonl"


class VshvmOptions(Settings, EnvironmentOptions):
    """What `--environment-kwarg` may set. A `dockerfile` or an `image` takes the place of the task's."""

    __hash__ = Settings.__hash__


@functools.lru_cache(maxsize=64)
def _image(settings: Settings, _digest: str) -> Image:
    return settings.to_image()


class VshvmEnvironment(BaseEnvironment):
    options_model = VshvmOptions
    options: VshvmOptions
    _container: Container | None = None

    @staticmethod
    def type() -> str:
        return "vshvm"

    @property
    def capabilities(self) -> EnvironmentCapabilities:
        return EnvironmentCapabilities(disable_internet=True)

    @property
    def container(self) -> Container:
        if not self._container:
            raise SandboxError("the environment has not been started")
        return self._container

    def _validate_definition(self) -> None:
        if (self.environment_dir / "docker-compose.yaml").exists():
            raise ValueError(f"vshvm cannot run the compose file in {self.environment_dir}")
        if self._host_mounts:
            raise ValueError("vshvm does not take Harbor's mounts")
        self._settings()

    def _settings(self) -> Settings:
        changes = {"cwd": self.options.cwd or self.task_env_config.workdir}
        if self.options.dockerfile or self.options.image:
            return self.options.model_copy(update=changes)
        if (self.environment_dir / "Dockerfile").exists():
            changes["dockerfile"] = str(self.environment_dir)
        elif self.task_env_config.docker_image:
            changes["image"] = self.task_env_config.docker_image
        elif not self.options.base:
            raise FileNotFoundError(f"{self.environment_dir} has no Dockerfile, and the task names no docker_image")
        return self.options.model_copy(update=changes)

    def _on_gap(self, kind: GapKind, name: str) -> None:
        log_gap(kind, name)
        with (self.trial_paths.trial_dir / GAPS_FILE).open("a") as file:
            print(json.dumps({kind: name}), file=file)

    async def start(self, force_build: bool) -> None:
        image = self._settings().to_image() if force_build else _image(self._settings(), self.environment_id)
        self._container = await off_loop(lambda: image.start(env=self._startup_env(), on_gap=self._on_gap))
        await self.ensure_dirs(self._mount_targets(writable_only=True))
        await self._upload_environment_dir_after_start()

    async def stop(self, delete: bool) -> None:
        if self._container:
            await off_loop(self._container.close)

    async def exec(
        self,
        command: str,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        timeout_sec: int | None = None,
        user: str | int | None = None,
    ) -> ExecResult:
        user = self._resolve_user(user)
        result = await self.container.arun(
            command,
            cwd=cwd,
            env=self._merge_env(env),
            timeout=timeout_sec or None,
            user=None if user is None else str(user),
        )
        if listener := self._output_callback():
            await listener(result.stdout, "stdout")
            await listener(result.stderr, "stderr")
        if result.limit == "time":
            raise RuntimeError(f"Command timed out after {result.usage.time:.0f} seconds")
        return ExecResult(stdout=result.stdout, stderr=result.stderr, return_code=result.exit_code)

    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        source, files = Path(source_path), self.container.files("0")
        mode = stat.S_IMODE(source.stat().st_mode)
        await off_loop(lambda: files.write(target_path, source.read_bytes(), mode))

    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        await off_loop(self.container.files("0").copy_from_host, source_dir, target_dir)

    async def download_file(self, source_path: str, target_path: Path | str) -> None:
        content = await off_loop(self.container.files("0").read_bytes, source_path)
        Path(target_path).parent.mkdir(parents=True, exist_ok=True)
        await off_loop(Path(target_path).write_bytes, content)

    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        """By way of Harbor's own archive, whose filter keeps links from leading out of the target."""
        await self.download_dir_with_exclusions(source_dir=source_dir, target_dir=target_dir, exclude=[])
