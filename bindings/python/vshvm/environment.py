"""Episodes of an agent at a task, for evaluation and training."""

import copy
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from . import _native
from .batches import Base, load_base
from .errors import SandboxError
from .results import ExecResult, ToolResult
from .sandbox import MAX_TOOL_OUTPUT, Sandbox, ToolArguments, ToolFormat
from .tasks import Task


@dataclass(frozen=True)
class Step:
    observation: str
    """For the model to read."""
    is_error: bool
    done: bool
    """Whether the steps have run out."""
    message: dict[str, Any] | None
    """The reply to a provider's tool call, in that provider's form."""


@dataclass(frozen=True)
class Score:
    passed: bool
    check: ExecResult | None
    """None if the agent left no sandbox in which the check could start."""
    answer: dict[str, Any]
    """The episode as the answer of a batch. Write one a line for `vshvm report`."""

    @property
    def reward(self) -> float:
        return float(self.passed)


class Environment:
    """One episode at a time. Each starts from a fork of `base`, with the task's files."""

    def __init__(
        self, task: Task | None = None, *, base: Base = None, max_steps: int = 50, max_output: int = MAX_TOOL_OUTPUT
    ) -> None:
        self.task = task
        self.max_steps = max_steps
        self.max_output = max_output
        self._base = load_base(base)
        self._start: Sandbox | None = None
        self._sandbox: Sandbox | None = None
        self._history: tuple[tuple[str, ToolResult], ...] = ()
        if task:
            self.reset()

    @property
    def sandbox(self) -> Sandbox:
        if self._sandbox is None:
            raise SandboxError("there is no episode yet: call reset() with a task")
        return self._sandbox

    @property
    def done(self) -> bool:
        return len(self._history) >= self.max_steps

    def tools(self, format: ToolFormat) -> list[dict[str, Any]]:
        return (self._sandbox or self._base).tools(format)

    def reset(self, task: Task | None = None) -> str:
        """Starts an episode of this task, or of the last one again, and gives its prompt."""
        task = task or self.task
        if task is None:
            raise SandboxError("reset() needs a task")
        self._start = self._base._forked(_native.prepare_case(self._base._native, task.case([])), task.limits)
        self.task, self._sandbox, self._history = task, self._start.fork(), ()
        return task.prompt

    def step(self, action: object, arguments: ToolArguments | None = None) -> Step:
        """Takes a bash script, a tool's name and its arguments, or a tool call from OpenAI's or Anthropic's API."""
        if self.done:
            raise SandboxError(f"the episode has had its {self.max_steps} steps")
        call = None
        if not isinstance(action, str):
            call = _as_mapping(action)
            name, arguments = _name_and_arguments(call)
        elif arguments is None:
            name, arguments = "bash", {"command": action}
        else:
            name = action
        result = self.sandbox.call_tool(name, arguments, max_output=self.max_output)
        self._history += ((_describe(name, arguments, result), result),)
        return Step(result.text, result.is_error, self.done, _reply(call, result) if call else None)

    def fork(self) -> Self:
        """Another episode that goes on from here, in constant time. Background jobs stay behind."""
        forked = copy.copy(self)
        forked._sandbox = self.sandbox.fork()
        return forked

    def score(self, answer: str | None = None) -> Score:
        """Runs the task's check, which changes nothing, so the episode may go on.

        The check reads `answer`, or by default the output of the last step.
        """
        sandbox = self.sandbox
        assert self.task and self._start
        results = [_as_result(result) for _, result in self._history]
        if answer is None:
            answer = results[-1]["stdout"] if results else ""
        try:
            check = sandbox.fork_to_judge(self._start).exec(self.task.check, stdin=answer, finish_jobs=True)
            verdict = {"stdout": check.stdout, "stderr": check.stderr, "status": check.exit_code}
        except (OSError, SandboxError) as error:
            check, verdict = None, {"stdout": "", "stderr": f"the check cannot start: {error}\n", "status": 126}
        passed = verdict["status"] == 0
        record = {
            "id": self.task.id,
            "task": self.task.id,
            "results": results,
            "check": verdict | {"script": self.task.check},
            "passed": passed,
            "steps": [step for step, _ in self._history],
        }
        return Score(passed, check, record)


def _as_mapping(call: object) -> Mapping[str, Any]:
    fields = call.model_dump() if hasattr(call, "model_dump") else call  # The providers' packages give Pydantic models.
    if not isinstance(fields, Mapping) or not ("function" in fields or "name" in fields):
        raise TypeError(f"an action must be a script or a tool call, not {call!r:.80}")
    return fields


def _name_and_arguments(call: Mapping[str, Any]) -> tuple[str, ToolArguments]:
    fields = call.get("function") or call
    return fields["name"], fields.get("input", fields.get("arguments", {}))


def _reply(call: Mapping[str, Any], result: ToolResult) -> dict[str, Any]:
    if "input" in call:
        return {
            "type": "tool_result",
            "tool_use_id": call.get("id"),
            "content": result.text,
            "is_error": result.is_error,
        }
    if "call_id" in call:
        return {"type": "function_call_output", "call_id": call["call_id"], "output": result.text}
    return {"role": "tool", "tool_call_id": call.get("id"), "content": result.text}


def _describe(name: str, arguments: ToolArguments, result: ToolResult) -> str:
    if "exitCode" in result.data:
        return str((json.loads(arguments) if isinstance(arguments, str) else arguments)["command"])
    return f"# {name} {arguments if isinstance(arguments, str) else json.dumps(arguments)}"


def _as_result(result: ToolResult) -> dict[str, Any]:
    data = result.data
    if "exitCode" not in data:
        stdout, stderr = ("", result.text) if result.is_error else (result.text, "")
        return {"stdout": stdout, "stderr": stderr, "status": int(result.is_error)}
    missing = [name.encode(errors="replace").decode() for name in result.missing]
    extras = {"limit": data.get("limit"), "missing": missing, "usage": result.usage._asdict()}
    streams = {"stdout": data["stdout"], "stderr": data["stderr"], "status": data["exitCode"]}
    return streams | {name: value for name, value in extras.items() if value}
