"""Episodes of an agent at a task, for evaluation and training."""

import asyncio
import copy
import dataclasses
import functools
import json
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeAlias, TypeVar

from . import _native
from ._host import off_loop
from ._tool_calls import ProviderCall
from .aio import AsyncSession
from .batches import Base, load_base
from .errors import SandboxError
from .images import installed_guests
from .results import ExecResult, ToolResult
from .sandbox import MAX_TOOL_OUTPUT, Sandbox, ToolArguments, ToolFormat
from .tasks import Task

T = TypeVar("T")
IsCancelled: TypeAlias = Callable[[], bool] | None
LIMITS_OF_CONTAINERS = (None, "time", "sleep", "deadlock", "cancelled")
SEEDED_START = 1_735_689_600 * 10**9  # 2025-01-01, as for Sandbox(seed=...).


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
    reward: float
    """What a task's tests or a graded check gave. Otherwise 1 if it passed, and 0 if not."""
    unsupported: tuple[str, ...]
    """What the episode wanted that real Linux has and the sandbox lacks. If anything, do not trust the verdict."""


class _Origin:
    """A base and the tasks that have been built on it, which the forks of an Environment share."""

    def __init__(self, base: Sandbox, is_given: bool) -> None:
        self.base, self.is_given = base, is_given
        self.evaluator = _native.Evaluator(base._native)
        self._seeded = self if base._native.seed_state() else None

    @functools.cached_property
    def guests(self) -> list[str]:
        return installed_guests()

    def seeded(self) -> "_Origin":
        if not self._seeded:
            base = self.base.fork()
            # The clock must not be behind the files of a base that was made in real time.
            base._native.set_seed_state(0, time.time_ns() if self.is_given else SEEDED_START)
            self._seeded = _Origin(base, self.is_given)
        return self._seeded

    def __reduce__(self) -> tuple[type[Self], tuple[Sandbox, bool]]:
        return type(self), (self.base, self.is_given)


class Environment:
    """One episode at a time. Each starts from a fork of `base`, with the task's files."""

    def __init__(
        self, task: Task | None = None, *, base: Base = None, max_steps: int = 50, max_output: int = MAX_TOOL_OUTPUT
    ) -> None:
        self.task = task
        self.max_steps = max_steps
        self.max_output = max_output
        self._origin = _Origin(load_base(base), is_given=base is not None)
        self._start: Sandbox | None = None
        self._sandbox: Sandbox | None = None
        self._history: tuple[tuple[str, ToolResult], ...] = ()
        self._unsupported: tuple[str, ...] = ()
        self._unseen_output = ""  # What jobs wrote while a score waited for them.
        self._final_score: Score | None = None
        if task:
            self.reset()

    @property
    def sandbox(self) -> Sandbox:
        if self._sandbox is None:
            raise SandboxError("there is no episode yet: call reset() with a task")
        return self._sandbox

    @property
    def done(self) -> bool:
        return len(self._history) >= self.max_steps or self._final_score is not None

    def tools(self, format: ToolFormat, *, built_in: bool = False) -> list[dict[str, Any]]:
        return (self._sandbox or self._origin.base).tools(format, built_in=built_in)

    def reset(self, task: Task | None = None, *, seed: int | None = None) -> str:
        """Starts an episode of this task, or of the last one again, and gives its prompt.

        With a seed, the same steps give the same observations. Raises BuildError if the task cannot be set up.
        """
        return self._reset(task, seed, None)

    def step(self, action: object, arguments: ToolArguments | None = None) -> Step:
        """Takes a bash script, a tool's name and its arguments, or a tool call from OpenAI's or Anthropic's API."""
        name, arguments, call = self._read_action(action, arguments)
        return self._record(name, arguments, call, self.sandbox.call_tool(name, arguments, max_output=self.max_output))

    def fork(self) -> Self:
        """Another episode that goes on from here, in constant time. Background jobs stay behind."""
        forked = copy.copy(self)
        forked._sandbox = self.sandbox.fork()
        if self.task and self.task.task_dir and self.sandbox._native.has_jobs():
            forked._unsupported += ("a fork of running jobs",)
        return forked

    def score(self, answer: str | None = None) -> Score:
        """Waits for jobs as a batch does, and runs the check on `answer`, or by default on the last step's output.

        The episode may go on, unless its task is in Harbor's format and it has jobs: those tests run among the jobs.
        """
        return self._score(answer, None)

    def _reset(self, task: Task | None, seed: int | None, is_cancelled: IsCancelled) -> str:
        task = task or self.task
        if task is None:
            raise SandboxError("reset() needs a task")
        if seed is not None and not 0 <= seed < 2**64:
            raise ValueError(f"a seed must be from 0 to 2**64 - 1, not {seed}")
        origin = self._origin if seed is None else self._origin.seeded()
        sandbox, start, self._unsupported = origin.evaluator.begin(task.case([]), seed, is_cancelled)
        self._sandbox, self._start = (self._around(native, task) for native in (sandbox, start))
        self.task, self._history, self._unseen_output, self._final_score = task, (), "", None
        return task.prompt

    def _around(self, native: _native.Session, task: Task) -> Sandbox:
        sandbox = self._origin.base._forked(native, task.limits)
        if task.task_dir:  # So that a pickle has them too.
            plugins = dict.fromkeys([*(sandbox._world.options.get("plugins") or ()), *self._origin.guests])
            sandbox._world.options = sandbox._world.options | {"plugins": list(plugins)}
        return sandbox

    def _read_action(
        self, action: object, arguments: ToolArguments | None
    ) -> tuple[str, ToolArguments, ProviderCall | None]:
        if self._final_score:
            raise SandboxError("the episode has ended: its tests have run among its jobs")
        if self.done:
            raise SandboxError(f"the episode has had its {self.max_steps} steps")
        if not isinstance(action, str):
            call = ProviderCall(action)
            return call.name, call.arguments, call
        return ("bash", {"command": action}, None) if arguments is None else (action, arguments, None)

    def _record(self, name: str, arguments: ToolArguments, call: ProviderCall | None, result: ToolResult) -> Step:
        self._history += ((_describe(name, arguments, result), result),)
        self._unsupported += result.unsupported
        if self.task and self.task.task_dir and result.data.get("limit") not in LIMITS_OF_CONTAINERS:
            self._unsupported += (f"limit {result.data['limit']}",)
        if self._unseen_output and "exitCode" in result.data:
            result = dataclasses.replace(result, text=self._unseen_output[-self.max_output :] + result.text)
            self._unseen_output = ""
        return Step(result.text, result.is_error, self.done, call.reply(result) if call else None)

    def _await_jobs(self, judging: Mapping[str, Any], is_cancelled: IsCancelled) -> None:
        """What they write belongs to the last step, as in a batch."""
        late = ExecResult(*_native.await_jobs(judging, self.sandbox._native, is_cancelled))
        self._unsupported += late.unsupported
        self._unseen_output += late.stdout + late.stderr
        if self._history and "exitCode" in self._history[-1][1].data:
            step, result = self._history[-1]
            streams = {"stdout": result.data["stdout"] + late.stdout, "stderr": result.data["stderr"] + late.stderr}
            self._history = (*self._history[:-1], (step, dataclasses.replace(result, data=result.data | streams)))

    def _score(self, answer: str | None, is_cancelled: IsCancelled) -> Score:
        sandbox = self.sandbox._native
        assert self.task and self._start
        if self._final_score:
            return self._final_score
        judging = self.task._judging()
        if sandbox.has_jobs():
            self._await_jobs(judging, is_cancelled)
        is_final = self.task.task_dir and sandbox.has_jobs()
        results = [_as_result(result) for _, result in self._history]
        if answer is None:
            answer = results[-1]["stdout"] if results else ""
        fields, has_started, passed, reward, rewards = self._origin.evaluator.judge(
            judging, self._start._native, sandbox, answer, is_cancelled
        )
        check = ExecResult(*fields)
        unsupported = tuple(dict.fromkeys(self._unsupported + check.unsupported))
        verdict = {"stdout": check.stdout, "stderr": check.stderr, "status": check.exit_code}
        record = {
            "id": self.task.id,
            "task": self.task.id,
            "results": results,
            "check": verdict | _present(script=self.task.check),
            "passed": passed,
            **({} if reward is None else {"reward": reward}),
            **_present(rewards=rewards, unsupported=_printable(unsupported), metadata=dict(self.task.metadata)),
            "steps": [step for step, _ in self._history],
        }
        score = Score(
            passed, check if has_started else None, record, passed * 1.0 if reward is None else reward, unsupported
        )
        self._final_score = score if is_final else None
        return score


class AsyncEnvironment:
    """An Environment for asyncio. `sync` is that environment, for what never waits. Call reset() first."""

    def __init__(
        self, task: Task | None = None, *, base: Base = None, max_steps: int = 50, max_output: int = MAX_TOOL_OUTPUT
    ) -> None:
        self.sync = Environment(base=base, max_steps=max_steps, max_output=max_output)
        self.sync.task = task

    @property
    def done(self) -> bool:
        return self.sync.done

    def tools(self, format: ToolFormat, *, built_in: bool = False) -> list[dict[str, Any]]:
        return self.sync.tools(format, built_in=built_in)

    async def reset(self, task: Task | None = None, *, seed: int | None = None) -> str:
        return await self._run(lambda is_cancelled: self.sync._reset(task, seed, is_cancelled))

    async def step(self, action: object, arguments: ToolArguments | None = None) -> Step:
        name, arguments, call = self.sync._read_action(action, arguments)
        result = await AsyncSession(self.sync.sandbox).call_tool(name, arguments, max_output=self.sync.max_output)
        return self.sync._record(name, arguments, call, result)

    async def fork(self) -> Self:
        forked = copy.copy(self)
        forked.sync = await self._run(lambda _: self.sync.fork())
        return forked

    async def score(self, answer: str | None = None) -> Score:
        return await self._run(lambda is_cancelled: self.sync._score(answer, is_cancelled))

    async def _run(self, work: Callable[[IsCancelled], T]) -> T:
        self.sync._origin.base._world.callbacks.runner.loop = asyncio.get_running_loop()
        cancelled = threading.Event()
        try:
            return await off_loop(work, cancelled.is_set)
        except asyncio.CancelledError:
            cancelled.set()
            raise


def _present(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value}


def _printable(names: tuple[str, ...]) -> list[str]:
    return [name.encode(errors="replace").decode() for name in names]


def _describe(name: str, arguments: ToolArguments, result: ToolResult) -> str:
    if "exitCode" in result.data:
        fields = json.loads(arguments) if isinstance(arguments, str) else arguments
        if script := fields.get("command") or "\n".join(fields.get("commands") or ()):
            return str(script)
    return f"# {name} {arguments if isinstance(arguments, str) else json.dumps(arguments)}"


def _as_result(result: ToolResult) -> dict[str, Any]:
    data = result.data
    if "exitCode" not in data:
        stdout, stderr = ("", result.text) if result.is_error else (result.text, "")
        return {"stdout": stdout, "stderr": stderr, "status": int(result.is_error)}
    streams = {"stdout": data["stdout"], "stderr": data["stderr"], "status": data["exitCode"]}
    lacks = _present(missing=_printable(result.missing), unsupported=_printable(result.unsupported))
    return streams | _present(limit=data.get("limit")) | lacks | {"usage": result.usage._asdict()}
