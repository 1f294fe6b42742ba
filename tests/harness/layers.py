"""Checks that each folder includes only from those that it may know of."""

from collections.abc import Iterator
from pathlib import Path

from sources import ROOT, cpp_files, includes_of

KERNEL = ["text", "vm/fs", "vm/kernel"]
SHELL = [*KERNEL, "frontend", "compiler", "vm/shell"]
MAY_INCLUDE = {
    "text": [],
    "frontend": ["text"],
    "compiler": ["text", "frontend"],
    "vm/fs": ["text"],
    "vm/kernel": KERNEL,
    "vm/shell": SHELL,
    "builtins": SHELL,
    "coreutils": KERNEL,
    "embed/include": [],
    "embed": ["embed/include", *SHELL, "builtins", "coreutils"],
    "plugins": ["embed/include"],
    "servers": ["text", "embed/include"],
    "cli": ["text", "embed/include", "servers"],
    "bindings/node/wasm": [*KERNEL, "embed/include", "embed", "bindings/node"],  # It stands in for parts of them.
    "bindings/node": ["embed/include"],
    "bindings/python": ["text", "embed/include"],
    "bench": ["embed/include"],
    "examples": ["embed/include"],
}


def folder_of(path: Path) -> str | None:
    return next((folder for folder in MAY_INCLUDE if path.is_relative_to(ROOT / folder)), None)


def violations() -> Iterator[str]:
    for path in cpp_files():
        if folder := folder_of(path):
            for included in includes_of(path):
                if folder_of(included) not in (folder, *MAY_INCLUDE[folder]):
                    yield f"{path.relative_to(ROOT)} may not include {included.relative_to(ROOT)}"
        elif not path.is_relative_to(ROOT / "tests"):
            yield f"{path.relative_to(ROOT)} is in a folder that tests/harness/layers.py has no rule for"
