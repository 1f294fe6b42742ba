"""What passes for text, and how it comes back."""

import os
from collections.abc import Sequence
from typing import TypeAlias

Data: TypeAlias = str | bytes | bytearray | memoryview
Path: TypeAlias = str | bytes | os.PathLike[str]
Words: TypeAlias = Sequence[Path]


def name_of(raw: bytes) -> str:
    """What is not UTF-8 is kept, so the name can be given back."""
    return raw.decode(errors="surrogateescape")
