"""The Python side of a sandbox: the functions that it may call, and where coroutines run."""

import asyncio
import concurrent.futures
import threading
import weakref
from collections.abc import Awaitable, Callable
from typing import Any, NoReturn, TypeVar, cast

from .errors import SandboxError

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

_LENDING = threading.RLock()


class Closed:
    """Takes the place of a native object that may no longer be used."""

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def __getattr__(self, name: str) -> NoReturn:
        raise SandboxError(self.reason)


class Callbacks:
    """Owns a sandbox's functions. The library has only weak references, so that cycles through it are collected."""

    def __init__(self, runner: "CoroutineRunner") -> None:
        self.runner = runner
        self._functions: tuple[object, ...] = ()  # The last one and all before it, so that a copy shares them.

    def lend(self, function: F) -> F:
        with _LENDING:
            self._functions = (function, self._functions)
        return cast(F, weakref.proxy(function))

    def has_any(self) -> bool:
        return bool(self._functions)

    def fork(self) -> "Callbacks":
        forked = Callbacks(self.runner)
        forked._functions = self._functions
        return forked


class CoroutineRunner:
    """Runs coroutines on the loop that last awaited the sandbox, or else on a loop of their own."""

    loop: asyncio.AbstractEventLoop | None = None

    def submit(self, awaitable: Awaitable[T]) -> concurrent.futures.Future[T]:
        async def wait() -> T:
            return await awaitable

        loop = self.loop
        if loop and loop.is_running() and loop is not _running_loop():
            return asyncio.run_coroutine_threadsafe(wait(), loop)
        own = asyncio.new_event_loop()
        future = asyncio.run_coroutine_threadsafe(wait(), own)
        future.add_done_callback(lambda _: own.call_soon_threadsafe(own.stop))
        threading.Thread(target=_run_to_end, args=[own], daemon=True).start()
        return future


def _run_to_end(loop: asyncio.AbstractEventLoop) -> None:
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        runner.get_loop().run_forever()


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def in_thread(function: Callable[..., T], *arguments: object) -> concurrent.futures.Future[T]:
    """On a thread of its own. In a pool, calls that wait for each other could take every thread."""
    future: concurrent.futures.Future[T] = concurrent.futures.Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(function(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


async def off_loop(function: Callable[..., T], *arguments: object) -> T:
    return await asyncio.wrap_future(in_thread(function, *arguments))
