"""Runs clang-tidy, and remembers each file that passed by its compile command, its contents and its headers."""

import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from sources import BUILD, ROOT, cpp_files, with_all_includes

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "vshvm-tidy"
# The compiler has already given its warnings.
COMMAND = ["clang-tidy-22", "--quiet", "--extra-arg=-w"]
# Only the WebAssembly build knows how these are compiled, so its stage lints them.
WASM_SOURCES = ROOT / "bindings/node/wasm"


@cache
def compile_commands() -> dict[Path, str]:
    """Without the path of this checkout, so that checkouts share what has passed."""
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    return {Path(entry["file"]): entry["command"].replace(str(ROOT), "") for entry in entries}


def findings(source: Path) -> str:
    commands = str([COMMAND, compile_commands().get(source)]).encode()
    inputs = [ROOT / ".clang-tidy", *with_all_includes(source)]
    stamp = CACHE / hashlib.sha256(b"\0".join([commands, *map(Path.read_bytes, inputs)])).hexdigest()
    if stamp.exists():
        return ""
    done = subprocess.run([*COMMAND, "-p", BUILD, source], capture_output=True, text=True, check=False)
    if done.returncode:
        return done.stdout or done.stderr or f"{source}: clang-tidy ended with status {done.returncode}\n"
    stamp.touch()
    return ""


def is_clean(paths: list[Path]) -> bool:
    CACHE.mkdir(parents=True, exist_ok=True)
    sources = [file for file in cpp_files() if file.suffix == ".cpp" and any(map(file.is_relative_to, paths))]
    sources = [file for file in sources if not file.is_relative_to(WASM_SOURCES)]
    clean = bool(sources)
    with ThreadPoolExecutor(int(os.environ.get("JOBS", os.cpu_count() or 1))) as pool:
        for text in filter(None, pool.map(findings, sources)):
            print(text, end="", flush=True)
            clean = False
    return clean


if __name__ == "__main__":
    sys.exit(not is_clean([Path(name).resolve() for name in sys.argv[1:]] or [ROOT]))
