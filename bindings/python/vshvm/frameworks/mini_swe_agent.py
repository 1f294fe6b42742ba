"""For mini-swe-agent: `environment_class: vshvm.frameworks.mini_swe_agent.VshvmEnvironment`."""

import dataclasses
import os
from typing import Any

from minisweagent.exceptions import Submitted

from ..errors import SandboxError
from ._settings import Settings

SUBMIT = "COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
DOCKER_ONLY = ("executable", "container_timeout", "pull_timeout")
UNAME = {"system": "-s", "node": "-n", "release": "-r", "version": "-v", "machine": "-m", "processor": "-p"}


class VshvmConfig(Settings):
    """With the settings of the Docker environment."""

    forward_env: list[str] = []
    timeout: float = 30
    interpreter: list[str] = ["bash", "-lc"]


class VshvmEnvironment:
    def __init__(self, **settings: object) -> None:
        if (words := settings.pop("run_args", [])) not in ([], ["--rm"]):
            raise SandboxError(f"run_args are for Docker, and vshvm cannot obey them: {words}")
        self.config = VshvmConfig.model_validate({name: settings[name] for name in settings.keys() - DOCKER_ONLY})
        self.container = self.config.to_image().start()
        self._uname = {name: self.container.run(["uname", flag]).stdout.strip() for name, flag in UNAME.items()}

    def execute(self, action: dict[str, Any], cwd: str = "", *, timeout: float | None = None) -> dict[str, Any]:
        forwarded = {name: os.environ[name] for name in self.config.forward_env if name in os.environ}
        result = self.container.run(
            [*self.config.interpreter, action.get("command", "")],
            cwd=cwd,
            env=forwarded | (self.config.env or {}),
            timeout=timeout or self.config.timeout,
            combined=True,
        )
        first, _, submission = result.output.lstrip().partition("\n")
        if first.strip() == SUBMIT and result.exit_code == 0:
            extra = {"exit_status": "Submitted", "submission": submission}
            raise Submitted({"role": "exit", "content": submission, "extra": extra})
        return {
            "output": result.output,
            "returncode": result.exit_code,
            "exception_info": f"The command was ended at a limit: {result.limit}" if result.limit else "",
        }

    def get_template_vars(self, **others: object) -> dict[str, Any]:
        return self.config.model_dump() | self._uname | others

    def serialize(self) -> dict[str, Any]:
        kind = f"{type(self).__module__}.{type(self).__name__}"
        config = {"environment": self.config.model_dump(mode="json"), "environment_type": kind}
        return {"info": {"config": config, "vshvm": dataclasses.asdict(self.container.gaps)}}

    def cleanup(self) -> None:
        self.container.close()
