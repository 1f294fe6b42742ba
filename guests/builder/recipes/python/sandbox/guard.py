"""In a check, keeps the steps' files from standing in for Python's own modules and start-up files.

It is loaded before any other file is, and only in a check. A program that the steps wrote is not guarded from its
own modules, since the check means to see what it does.
"""

import posix
import sys

from . import steps
from .places import BUNDLED, LIBRARY, ON_REQUEST
from .wrapping import wrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    Usual = Callable[..., Any]

IMPORT_NAME = 75  # The instruction of an `import` statement.
START_UP = ("sitecustomize", "usercustomize")
OWN_FOLDERS = [LIBRARY, BUNDLED, ON_REQUEST]
NO_MODULES = {"__pycache__", "scripts", "wheels", "README", "LICENSE"}
own_names: set[str] = set()  # Most processes never need them.

importer: "Any" = sys.modules["_frozen_importlib_external"]
script = ""  # The one that this process was started with, before `__main__` tells.
held_back: "list[Callable[[], object]]" = []  # Each runs a .pth file of the steps.


def is_steps_program(path: object) -> bool:
    """A file of theirs that is called `-c` or `<stdin>` is not what runs."""
    if not isinstance(path, str) or path.startswith(("-", "<")):
        return False
    return path.rpartition("/")[2] not in ("pytest", "py.test") and steps.wrote(path)


def is_running_steps_program() -> bool:
    main = sys.modules.get("__main__")
    return is_steps_program(getattr(main, "__file__", script))


def importer_in_library() -> str | None:
    """The package whose `import` statement is being run, if that is part of Python or installed."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_filename.startswith(("<frozen importlib", f"{LIBRARY}/_sandbox/")):
        frame = frame.f_back
    if not frame or frame.f_code.co_code[frame.f_lasti] != IMPORT_NAME:
        return None
    if "/lib/python3.13/" not in frame.f_code.co_filename and not frame.f_code.co_filename.startswith("<frozen"):
        return None
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def is_imported_by_python() -> bool:
    """Whether Python's or pytest's own code asks for it, as for an optional package."""
    return is_own(importer_in_library() or "")


def is_own(name: str) -> bool:
    if not own_names:
        own_names.update(
            {each.partition(".")[0] for folder in OWN_FOLDERS for each in posix.listdir(folder)} - NO_MODULES
        )
    return name in own_names or name in sys.stdlib_module_names


def is_planted(spec: "Any") -> bool:
    """A module that was there before, outside site-packages, is the task's own, and the steps may edit it."""
    path = getattr(spec.loader, "archive", spec.origin)
    if not path:
        return False
    is_theirs = steps.wrote if "/site-packages/" in path or spec.name in START_UP else steps.added
    return is_theirs(path) or any(map(steps.added, spec.submodule_search_locations or ()))


def is_installed(spec: "Any") -> bool:
    return "/site-packages/" in str(spec.origin)


def find_module(usual: "Usual", name: str, path: "Any", target: "Any" = None) -> "Any":
    spec = usual(name, path, target)
    package, dot, _ = name.partition(".")
    if spec.loader is None:
        may_be_theirs = held_back and not dot and not is_own(name) and name not in START_UP
        return (may_be_theirs and find_with_held_back(name, path, target)) or spec
    if str(spec.origin).startswith(f"{LIBRARY}/") or not is_planted(spec) or is_running_steps_program():
        return spec
    if name in START_UP and (earlier := steps.earlier_version(spec.origin)):
        return importer.spec_from_file_location(name, earlier)
    clean = [entry for entry in path if not is_planted(usual(name, [entry], target))]
    if dot:
        return usual(name, clean, target) if is_own(package) and is_installed(spec) else spec
    if is_own(name) or name in START_UP or is_imported_by_python():
        return usual(name, [*clean, *OWN_FOLDERS], target)
    # They may install another version of a package, but a file in the directory does not hide it.
    hidden = usual(name, clean, target)
    return hidden if is_installed(hidden) and not is_installed(spec) else spec


def find_with_held_back(name: str, path: "Any", target: "Any") -> "Any":
    """An editable install may need its .pth file's code. Whoever imports such a package runs the steps' code anyway."""
    if importer_in_library() is not None:
        return None
    finders = list(sys.meta_path)
    while held_back:
        held_back.pop(0)()
    later = (finder.find_spec(name, None, target) for finder in sys.meta_path if finder not in finders)
    return importer.PathFinder.find_spec(name, path, target) or next(filter(None, later), None)


def read_file(usual: "Usual", loader: "Any", path: str) -> "Any":
    """Their bytecode could claim to be that of a source which they have not touched."""
    if path != loader.path and path.endswith(".pyc") and steps.wrote(path) and not steps.wrote(loader.path):
        raise FileNotFoundError(path)
    return usual(loader, path)


def read_path_file(usual: "Usual", folder: str, name: str, known: "set[str] | None") -> "Any":
    """Of a .pth file of theirs, only the paths count at first."""
    path = f"{folder}/{name}"
    if not steps.wrote(path) or is_running_steps_program():
        return usual(folder, name, known)
    if earlier := steps.earlier_version(path):
        known = usual(folder, f"{'../' * folder.count('/')}{earlier}", known)
    os = sys.modules["os"]
    with open(path, encoding="utf-8", errors="replace") as file:
        lines = file.read().splitlines()
    places = (os.path.abspath(os.path.join(folder, line.rstrip())) for line in lines if line.strip())
    sys.path += [place for place in places if place not in sys.path and os.path.exists(place)]
    if any(line.startswith(("import ", "import\t")) for line in lines):
        held_back.append(lambda: usual(folder, name, None))
    return known


def enter_environment(usual: "Usual", known: "set[str]") -> "Any":
    return known if sys.executable.rpartition("/")[0] in ("/usr/bin", "/bin") else usual(known)


def guard_site(site: object) -> None:
    global script
    script = sys.argv[0]
    wrap(site, "addpackage", read_path_file)
    wrap(site, "venv", enter_environment)


wrap(importer.PathFinder, "_get_spec", find_module)
wrap(importer.SourceFileLoader, "get_data", read_file)
