"""Reads a compose file of one service. What would change the container and cannot be obeyed is refused."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from ..errors import SandboxError
from ._settings import Settings

OBEYED = {"build", "command", "environment", "image", "user", "working_dir"}
# The sandbox's own limits and network take the place of most of these.
IGNORED = {
    *("cpus", "cpuset", "mem_limit", "mem_reservation", "memswap_limit", "pids_limit", "shm_size", "ulimits"),
    *("init", "network_mode", "pull_policy", "stdin_open", "stop_grace_period", "tty"),
}
ONLY_WAITS = re.compile(r"(/[\w/]*/)?(tail -f /dev/null|sleep infinity|bash|sh|python3?)")


def read_compose_file(path: Path) -> Settings:
    try:
        return settings_of_compose(yaml.safe_load(path.read_text()), path.parent)
    except (SandboxError, yaml.YAMLError) as error:
        raise SandboxError(f"{path}: {error}") from None


def settings_of_compose(compose: object, folder: Path) -> Settings:
    match compose:
        case {"services": dict(services)} if len(services) == 1:
            [service] = services.values()
        case _:
            raise SandboxError("vshvm runs a compose file only if it has exactly one service")
    _refuse_others(service, OBEYED | IGNORED)
    if "$" in repr([service.get(key) for key in OBEYED]):
        raise SandboxError("vshvm does not fill in the variables of a compose file")
    if "build" not in service and "image" not in service:
        raise SandboxError("the service has neither build nor image")
    dockerfile = _dockerfile_of(service["build"], folder) if "build" in service else None
    command = service.get("command") or (dockerfile and _default_command(dockerfile))
    if command and not ONLY_WAITS.fullmatch(" ".join(re.findall(r"""[^\s\[\],"']+""", str(command)))):
        raise SandboxError(f"vshvm does not start the service's command, {command}; make it the ENTRYPOINT")
    return Settings(
        dockerfile=str(dockerfile) if dockerfile else None,
        image=None if dockerfile else service["image"],
        user=str(service["user"]) if "user" in service else None,
        cwd=service.get("working_dir"),
        env=_variables_of(service.get("environment") or {}),
    )


def _refuse_others(given: object, known: set[str]) -> None:
    if not isinstance(given, dict):
        raise SandboxError(f"expected a mapping, not {given!r}")
    if others := [str(key) for key in given if key not in known and not str(key).startswith("x-")]:
        raise SandboxError(f"vshvm cannot obey the service's {', '.join(others)}")


def _dockerfile_of(build: str | Mapping[str, str], folder: Path) -> Path:
    build = {"context": build} if isinstance(build, str) else build
    _refuse_others(build, {"context", "dockerfile", "no_cache", "pull"})
    context = folder / build.get("context", ".")
    dockerfile = context / build.get("dockerfile", "Dockerfile")
    if dockerfile.parent.resolve() != context.resolve():
        raise SandboxError(f"vshvm needs {dockerfile} to be directly in the build's context")
    return dockerfile


def _default_command(dockerfile: Path) -> str | None:
    commands = re.findall(r"(?im)^[ \t]*CMD[ \t]+(?!=)(.*)", dockerfile.read_text(errors="replace"))
    return commands[-1] if commands else None


def _variables_of(given: Mapping[str, Any] | list[str]) -> dict[str, str]:
    if isinstance(given, list):
        given = {name: value if equals else None for name, equals, value in (each.partition("=") for each in given)}
    if unset := [name for name, value in given.items() if value is None]:
        raise SandboxError(f"vshvm takes no variable from the host, so {unset[0]} needs a value")
    return {name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in given.items()}
