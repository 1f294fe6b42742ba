"""`concurrent.futures.thread`, without threads: each task runs as it is submitted."""

from collections.abc import Callable
from concurrent.futures import Executor, Future


class ThreadPoolExecutor(Executor):
    def __init__(
        self,
        max_workers: int | None = None,
        thread_name_prefix: str = "",
        initializer: Callable[..., object] | None = None,
        initargs: tuple[object, ...] = (),
    ) -> None:
        if initializer:
            initializer(*initargs)

    def submit(self, function: Callable[..., object], /, *arguments: object, **options: object) -> Future[object]:
        future: Future[object] = Future()
        try:
            future.set_result(function(*arguments, **options))
        except Exception as error:
            future.set_exception(error)
        return future
