"""A task's tests with their asserts rewritten, which pytest would otherwise do again for every attempt.

evaluation/tasks/compiled_tests.cpp runs `main` once, in a sandbox that no attempt has touched, and gives what it wrote
to each check, where pytest_shortcuts.py reads it.
"""

import ast
import marshal
import sys
import types
import warnings
from pathlib import Path

from _pytest.assertion.rewrite import rewrite_asserts

PATTERNS = ("test_*.py", "*_test.py", "conftest.py")
MOST_BYTES = 1 << 20  # Of source. A task with more seldom runs it all.


def compile_test(path: str, source: bytes) -> types.CodeType | None:
    """None if pytest would have something to say about it."""
    with warnings.catch_warnings(action="error"):
        try:
            tree = ast.parse(source, path)
            rewrite_asserts(tree, source, path)
            return compile(tree, path, "exec", dont_inherit=True)
        except Exception:
            return None


def main() -> None:
    compiled = {}
    room = MOST_BYTES
    for path in sorted(path for pattern in PATTERNS for path in Path("/tests").rglob(pattern) if path.is_file()):
        source = path.read_bytes()
        room -= len(source)
        if room >= 0 and (code := compile_test(str(path), source)):
            compiled[str(path)] = source, marshal.dumps(code)
    sys.stdout.buffer.write(marshal.dumps(compiled))
