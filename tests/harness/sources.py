"""The project's C++ files, and what they include."""

import re
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
SHARED = ROOT.parent / "shared"


def cpp_files() -> list[Path]:
    folders = [
        path for path in ROOT.iterdir() if path.is_dir() and not path.name.startswith((".", "build", "node_modules"))
    ]
    paths = (path for folder in folders for path in folder.rglob("*") if path.suffix in (".cpp", ".h", ".c"))
    return sorted(path for path in paths if "node_modules" not in path.relative_to(ROOT).parts)


@cache
def includes_of(path: Path) -> list[Path]:
    names = re.findall(r'^#include ["<](.+?\.(?:h|def))[">]', path.read_text(), re.MULTILINE)
    return [folder / name for name in names for folder in (ROOT, ROOT / "embed/include") if (folder / name).exists()]


def with_all_includes(path: Path) -> list[Path]:
    found = [path]
    for each in found:
        found += [included for included in includes_of(each) if included not in found]
    return found
