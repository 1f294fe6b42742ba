"""What `sgrep` turns text into vectors with."""

import dataclasses
import inspect
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any, SupportsFloat, TypeAlias

from ._host import Callbacks
from .errors import SandboxError

Vectors: TypeAlias = Iterable[Iterable[SupportsFloat]]


@dataclass(frozen=True)
class Embedder:
    name: str
    """An index that was made under another name is not used, so change it whenever the vectors would change."""
    embed: Callable[[list[str]], Vectors | Awaitable[Vectors]]
    """Gives one vector for each text, as lists or an array. Several sandboxes may be in it at once.

    sgrep reports a SandboxError from it. Any other exception ends the call and is raised by it.
    """
    batch_size: int = 32
    """The most texts that it gets at once. Limits and cancellation take effect between two uses."""


def native_embedder(embedder: Embedder, callbacks: Callbacks) -> Embedder:
    if not isinstance(embedder, Embedder) or not callable(embedder.embed):
        raise TypeError(f"embedder must be Embedder(name, function), not {embedder!r:.80}")
    runner = callbacks.runner

    def vectors_or_message(texts: list[bytes]) -> object:
        try:
            vectors: Any = embedder.embed([text.decode() for text in texts])
            if inspect.isawaitable(vectors):
                vectors = runner.submit(vectors).result()
        except SandboxError as error:
            return str(error)
        return vectors.tolist() if hasattr(vectors, "tolist") else [list(vector) for vector in vectors]

    lent: Any = callbacks.lend(vectors_or_message)
    return dataclasses.replace(embedder, embed=lent)
