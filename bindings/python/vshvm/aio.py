"""Sandboxes for asyncio. Cancelling a task ends its call, and the session carries on."""

import asyncio
import inspect
from collections.abc import Callable
from typing import Any, Protocol, Self, TypeVar, Unpack

from ._host import off_loop
from ._tool_calls import ProviderCall
from ._values import Data, Path
from .files import FileChange, FileContent
from .options import ExecOptions, Limits, SandboxOptions, SessionOptions
from .results import Analysis, ExecResult, ToolResult
from .sandbox import MAX_TOOL_OUTPUT, Sandbox, Script, Session, ToolArguments, ToolFormat, tool_result

T = TypeVar("T")
Fields = TypeVar("Fields", covariant=True)

# Most calls end in less time than it takes to start a thread.
SECONDS_ON_LOOP = 0.0005


class _Call(Protocol[Fields]):
    def run_for(self, seconds: float, /) -> bool: ...
    def finish(self) -> Fields: ...
    def cancel(self) -> None: ...


class AsyncSession:
    """`sync` is the session itself, for what never waits."""

    def __init__(self, session: Session) -> None:
        self.sync = session

    async def exec(self, script: Data | Script, **options: Unpack[ExecOptions]) -> ExecResult:
        """`on_stdout` and `on_stderr` are called on the loop, and may be coroutine functions."""
        await self._take_turn()
        if stream := options.get("on_stdout"):
            options["on_stdout"] = self._on_loop(stream)
        if stream := options.get("on_stderr"):
            options["on_stderr"] = self._on_loop(stream)
        streams = (
            options.get("on_stdout") or options.get("on_stderr") or not isinstance(options.get("stdin"), Data | None)
        )
        return ExecResult(*await self._finish(self.sync._native.start(script, options), may_block=bool(streams)))

    async def call_tool(self, name: str, arguments: ToolArguments, *, max_output: int = MAX_TOOL_OUTPUT) -> ToolResult:
        await self._take_turn()
        call = self.sync._start_tool(name, arguments, max_output)
        return tool_result(await self._finish(call, may_block=name != "bash"))

    async def answer_tool_call(self, call: object, *, max_output: int = MAX_TOOL_OUTPUT) -> dict[str, Any]:
        use = ProviderCall(call)
        return use.reply(await self.call_tool(use.name, use.arguments, max_output=max_output))

    async def analyze(self, script: Data) -> Analysis:
        return await self._run(self.sync.analyze, script)

    async def poll(self, seconds: float = 0) -> ExecResult:
        """Cancelling it cancels the session's other calls too."""
        try:
            return ExecResult(*await self._run(self.sync._native.poll, seconds))
        except asyncio.CancelledError:
            self.sync.cancel()
            raise

    async def kill(self, job: int, signal: int = 15) -> ExecResult:
        return await self._run(self.sync.kill, job, signal)

    async def read_text(self, path: Path) -> str:
        return await self._run(self.sync.files.read_text, path)

    async def read_bytes(self, path: Path) -> bytes:
        return await self._run(self.sync.files.read_bytes, path)

    async def write(self, path: Path, content: FileContent, mode: int | None = None) -> None:
        await self._run(self.sync.files.write, path, content, mode)

    async def session(self, **options: Unpack[SessionOptions]) -> "AsyncSession":
        return AsyncSession(await self._run(lambda: self.sync.session(**options)))

    async def fork(self, *, limits: Limits | None = None) -> "AsyncSession":
        """It waits for the calls that have been made."""
        return AsyncSession(await self._run(lambda: self.sync.fork(limits=limits)))

    async def diff(self, before: "AsyncSession") -> list[FileChange]:
        return await self._run(self.sync.diff, before.sync)

    async def patch(self, before: "AsyncSession", root: Path = "/") -> bytes:
        return await self._run(self.sync.patch, before.sync, root)

    async def snapshot(self) -> bytes:
        return await self._run(self.sync.snapshot)

    async def tools(self, format: ToolFormat, *, built_in: bool = False) -> list[dict[str, Any]]:
        return await self._run(lambda: self.sync.tools(format, built_in=built_in))

    async def close(self) -> None:
        await off_loop(self.sync.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _take_turn(self) -> None:
        self.sync._world.callbacks.runner.loop = asyncio.get_running_loop()
        await asyncio.sleep(0)

    async def _run(self, function: Callable[..., T], *arguments: object) -> T:
        await self._take_turn()
        return await off_loop(function, *arguments)

    async def _finish(self, call: _Call[T], *, may_block: bool) -> T:
        world = self.sync._world
        uses_host = world.callbacks.has_any() or self.sync._volumes() or "sgrep" in (world.options.get("plugins") or ())
        if not (may_block or uses_host) and call.run_for(SECONDS_ON_LOOP):
            return call.finish()
        try:
            return await off_loop(call.finish)
        except asyncio.CancelledError:
            call.cancel()
            raise

    def _on_loop(self, stream: Callable[[bytes], object]) -> Callable[[bytes], object]:
        async def deliver(data: bytes) -> object:
            result = stream(data)
            return await result if inspect.isawaitable(result) else result

        loop = asyncio.get_running_loop()
        return lambda data: asyncio.run_coroutine_threadsafe(deliver(data), loop).result()


class AsyncSandbox(AsyncSession):
    """Its commands and lazy files may be coroutine functions, which run on the loop that awaits it."""

    def __init__(self, **options: Unpack[SandboxOptions]) -> None:
        super().__init__(Sandbox(**options))
