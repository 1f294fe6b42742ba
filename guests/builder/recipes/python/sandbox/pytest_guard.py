"""In a check, keeps the steps' files from standing in for pytest's plugins and settings.

A conftest.py or a file of settings beside tests that the steps could edit anyway is part of their work, and counts.
"""

import importlib.metadata
import importlib.util
import os
import sys
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

from _pytest import config, main, pathlib, python
from _pytest.assertion import rewrite
from _pytest.config import findpaths
from pluggy._manager import DistFacade

from . import steps
from .wrapping import wrap

Usual = Callable[..., Any]

holding: set[Path] = set()  # The folders that hold tests of the check's own.
brought: set[Path] = set()  # Those, and the folders above them.


def note_tests(path: Path) -> None:
    for folder, inner, names in os.walk(path) if path.is_dir() else [(str(path.parent), [], [path.name])]:
        inner[:] = [name for name in inner if not name.startswith(".") and name not in ("site-packages", "proc")]
        tests = (name for name in names if name.endswith(".py") and ("test" in name or name == path.name))
        if any(steps.is_from_check(f"{folder}/{name}") for name in tests):
            holding.add(Path(folder))
            brought.update((Path(folder), *Path(folder).parents))


def find_settings(usual: Usual, **named: Any) -> Any:
    here = named["invocation_dir"]
    paths = [Path(os.path.abspath(here / str(word).partition("::")[0])) for word in named["args"]]
    for path in [path for path in paths if os.path.exists(path)] or [here]:
        note_tests(path)
    return usual(**named)


def is_planted(path: Path) -> bool:
    is_above_all = path.parent == Path("/")
    return (is_above_all or path.parent in brought) and steps.wrote(str(path))


def read_settings(usual: Usual, path: Path) -> Any:
    if not is_planted(path):
        return usual(path)
    earlier = steps.earlier_version(str(path))
    return usual(Path(earlier)) if earlier else None


def import_path(usual: Usual, path: Path, *arguments: Any, **named: Any) -> Any:
    """For a conftest.py."""
    if not is_planted(path):
        return usual(path, *arguments, **named)
    module = types.ModuleType("conftest")
    module.__file__ = str(path)
    if earlier := steps.earlier_version(str(path)):
        root = pathlib.resolve_package_path(path) or path
        sys.path.insert(0, str(root.parent))
        sys.modules.setdefault("conftest", module)
        exec(compile(Path(earlier).read_bytes(), path, "exec"), vars(module))
    return module


def is_planted_package(folder: Path) -> bool:
    return folder in brought and steps.added(f"{folder}/__init__.py")


def find_package(usual: Usual, path: Path) -> Any:
    """Tests that the check brings are no part of a package that the steps have made of their folder."""
    return None if is_planted_package(path.parent) else usual(path)


def set_up_package(usual: Usual, package: Any) -> None:
    if not is_planted(package.path / "__init__.py"):
        usual(package)


def collect_folder(usual: Usual, folder: Any) -> Any:
    """A test that they have added among the check's own could end the run."""
    return [each for each in usual(folder) if not (folder.path in holding and steps.added(str(each.path)))]


def read_bytecode(usual: Usual, source: Path, bytecode: Path, *rest: Any) -> Any:
    return None if steps.wrote(str(bytecode)) else usual(source, bytecode, *rest)


def is_planted_plugin(entry_point: Any) -> bool:
    spec = importlib.util.find_spec(entry_point.module.partition(".")[0])
    code = [*(spec.submodule_search_locations or [str(spec.origin)])] if spec else []
    return any(steps.wrote_within(str(path)) for path in [entry_point.dist._path, *code])


def load_plugins(usual: Usual, manager: Any, group: str, name: str | None = None) -> int:
    """One that the check names with -p is its own choice."""
    if name is not None:
        return int(usual(manager, group, name))
    count = 0
    for distribution in list(importlib.metadata.distributions()):
        for each in distribution.entry_points:
            if each.group != group or manager.get_plugin(each.name) or manager.is_blocked(each.name):
                continue
            if not is_planted_plugin(each):
                manager.register(plugin := each.load(), name=each.name)
                manager._plugin_distinfo.append((plugin, DistFacade(distribution)))
                count += 1
    return count


def guard_pytest() -> None:
    wrap(config, "determine_setup", find_settings)
    wrap(findpaths, "load_config_dict_from_file", read_settings)
    wrap(config, "import_path", import_path)
    wrap(pathlib, "resolve_package_path", find_package)
    wrap(python.Package, "setup", set_up_package)
    wrap(python.Package, "collect", collect_folder)
    wrap(main.Dir, "collect", collect_folder)
    wrap(rewrite, "_read_pyc", read_bytecode)
    wrap(config.PytestPluginManager, "load_setuptools_entrypoints", load_plugins)
