"""Spares the `pytest` command the work that is the same in every run. It is `_pytest_shortcuts` in Python's library.

prepare.py calls `prepare` for the image, and `take` in a process that adopts this module from it. So pytest's modules
are as they were imported. Without the image neither is called.
"""

import ast
import bisect
import copy
import functools
import marshal
import os
import sys
from pathlib import Path
from typing import Any

from _pytest import config, fixtures
from _pytest._code import code, source
from _pytest.assertion import rewrite

# pytest reads these while it makes its configuration.
DECIDING_VARIABLES = ("PYTEST_DEBUG", "TOX_ENV_DIR", "_ARGCOMPLETE")
# A task's check has it: see sandbox/compiled_tests.py.
COMPILED_TESTS = "/dev/.check/compiled-tests"

usual_get_config = config.get_config
usual_find_fixtures = fixtures.FixtureManager.parsefactories
usual_find_statement = source.get_statement_startend2
usual_rewrite_test = rewrite._rewrite_test
trees: dict[str, ast.AST] = {}  # Of the files that failures have been shown from, by their text.


def options_of(parser: Any) -> list[object]:
    return [option for group in (*parser._groups, parser._anonymous) for option in group.options]


def has_fixtures(plugin: object) -> bool:
    return any(fixtures.getfixturemarker(value) for value in vars(plugin).values())


class Prepared:
    """A configuration with pytest's own plugins, before any argument has been read."""

    def __init__(self) -> None:
        self.config = usual_get_config([])
        self.options = options_of(self.config._parser)
        self.option_parser = self.config._parser._getparser()
        modules = (each for each in self.config.pluginmanager.get_plugins() if type(each) is type(sys))
        self.without_fixtures = {module for module in modules if not has_fixtures(module)}

    def is_alone(self) -> bool:
        """Whether no plugin or conftest.py has been loaded, which could have changed anything."""
        plugins = self.config.pluginmanager.get_plugins()
        owners = (each.__name__ if type(each) is type(sys) else type(each).__module__ for each in plugins)
        return all(owner.startswith("_pytest.") for owner in owners)

    def get_config(self, args: list[str] | None = None, plugins: Any = None) -> Any:
        config.get_config = usual_get_config
        if plugins or any(str(word).startswith("-p") for word in args or ()):
            return usual_get_config(args, plugins)
        self.config.invocation_params = self.config.InvocationParams(args=args or (), plugins=plugins, dir=Path.cwd())
        self.config._parser._getparser = self.get_option_parser
        return self.config

    def get_option_parser(self) -> Any:
        """pytest makes a new one each of the six times that it reads its arguments."""
        parser = self.config._parser
        if not self.is_alone() or options_of(parser) != self.options:
            return type(parser)._getparser(parser)
        self.option_parser.prog = parser.prog or os.path.basename(sys.argv[0])
        self.option_parser.extra_info = parser.extra_info or {}
        return self.option_parser


prepared: Prepared


def find_fixtures(manager: Any, holder: object, nodeid: object = fixtures.NOTSET) -> None:
    if nodeid is None and type(holder) is type(sys) and holder in prepared.without_fixtures and prepared.is_alone():
        return
    usual_find_fixtures(manager, holder, nodeid)


def find_statement_in_text(line: int, lines: Any, astnode: ast.AST | None = None) -> Any:
    """pytest parses the whole file again for each failure."""
    text = str(lines)
    found = source.getstatementrange_ast(line, lines, astnode=astnode or trees.get(text))
    if astnode is None:
        trees[text] = found[0]
    return found


def part_around(line: int, node: Any) -> Any:
    """A module or a class with only the statement that starts at or before that line, counted from 0, and the next."""
    if not isinstance(node, ast.Module | ast.ClassDef):
        return node
    after = bisect.bisect_right(node.body, line + 1, key=lambda statement: statement.lineno)
    part = copy.copy(node)
    part.body = [part_around(line, each) for each in node.body[max(after - 1, 0) : after + 1]]
    return part


def find_statement_in_tree(line: int, tree: ast.Module) -> Any:
    """It also walks the whole tree."""
    is_within = tree.body and tree.body[0].lineno <= line + 1
    return usual_find_statement(line, part_around(line, tree) if is_within else tree)


def rewrite_test(path: Path, settings: Any) -> Any:
    try:
        text, bytecode = marshal.loads(Path(COMPILED_TESTS).read_bytes())[str(path)]
    except (OSError, KeyError):
        return usual_rewrite_test(path, settings)
    if settings.getini("enable_assertion_pass_hook") or path.read_bytes() != text:
        return usual_rewrite_test(path, settings)
    return os.stat(path), marshal.loads(bytecode)


def prepare() -> None:
    global prepared
    prepared = Prepared()


def take() -> None:
    if any(name in os.environ for name in DECIDING_VARIABLES):
        return
    config.get_config = prepared.get_config
    fixtures.FixtureManager.parsefactories = find_fixtures
    code.getstatementrange_ast = find_statement_in_text
    source.get_statement_startend2 = find_statement_in_tree
    rewrite._rewrite_test = rewrite_test
    # Each line of the report asks again for the way to its file.
    config.bestrelpath = functools.lru_cache(config.bestrelpath)
