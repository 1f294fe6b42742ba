"""For the OpenAI Agents SDK: `ShellTool(executor=VshvmShell())`."""

from typing import Unpack

from agents import ShellCallOutcome, ShellCommandOutput, ShellCommandRequest, ShellResult

from ..containers import Image, ImageOptions


class VshvmShell:
    """`timeout` is for commands that the model gives none, in seconds."""

    def __init__(self, *, timeout: float = 120, **options: Unpack[ImageOptions]) -> None:
        self.container = Image(**options).start()
        self._timeout = timeout

    async def __call__(self, request: ShellCommandRequest) -> ShellResult:
        action = request.data.action
        timeout = action.timeout_ms / 1000 if action.timeout_ms else self._timeout
        outputs = []
        for command in action.commands:
            result = await self.container.arun(command, timeout=timeout)
            has_timed_out = result.limit == "time"
            outcome = ShellCallOutcome("timeout") if has_timed_out else ShellCallOutcome("exit", result.exit_code)
            outputs.append(ShellCommandOutput(result.stdout, result.stderr, outcome, command))
        return ShellResult(outputs, action.max_output_length)

    def close(self) -> None:
        self.container.close()
