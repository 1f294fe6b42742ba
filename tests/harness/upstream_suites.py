"""Runs the test suites of bash and the GNU tools inside vshvm, and compares the counts with their floors.

The runner in ../shared knows seven suites. This adds the rows of coreutils' Perl tables, and GNU tar's suite.
All come from Debian's source packages, and a test counts only if the installed program passes it.
"""

import argparse
import hashlib
import importlib.util
import json
import os
import re
import shlex
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from installed import STORE
from program import VSHVM
from sources import ROOT, SHARED

SHELL_SUITES = ["bash", "coreutils", "diffutils", "findutils", "gawk", "grep", "sed"]
MORE_SUITES = ["coreutils-perl", "tar"]
GENFILE = ROOT / "tests/harness/genfile"
WITH_PLUGINS = ["env", f"XDG_DATA_HOME={STORE}"]
Outcome = tuple[bool, str]  # Whether a script succeeded, and what it wrote.


@cache
def runner() -> Any:  # noqa: ANN401
    spec = importlib.util.spec_from_file_location("upstream", SHARED / "tools/upstream.py")
    assert spec and spec.loader
    module: Any = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.prepare()
    return module


def source_of(suite: str) -> Path:
    return Path(runner().source_of(suite.removesuffix("-perl")))


def whole_script(name: str, outcome: Outcome) -> set[str]:
    return {name} if outcome[0] else set()


def table_rows(name: str, outcome: Outcome) -> set[str]:
    succeeded, output = outcome
    started = re.findall(r"^(\S+)\.\.\.$", output, re.MULTILINE)
    if not started:
        return whole_script(name, outcome)
    failed = set(re.findall(r": test (\S+?)(?: failed)?: ", output))
    if not succeeded and not output.endswith("[status 1]"):  # It died in that row.
        failed.add(started[-1])
    return {f"{name}:{row}" for row in started if row not in failed} if succeeded or failed else set()


@dataclass
class Suite:
    root: Path
    scripts: dict[str, str]
    passes: Callable[[str, Outcome], set[str]]  # The tests that a run of a script shows to pass.
    counted: dict[str, list[str]]  # The tests of each script that the installed program passes.


def with_program(name: str, text: str) -> str:
    """Shell commands that put a script first on the PATH, and enter an empty folder."""
    path = f"/tmp/bin/{name}"
    return (
        f"mkdir /tmp/w /tmp/bin; cd /tmp/w; printf %s {shlex.quote(text)} >{path}; chmod +x {path}; PATH=/tmp/bin:$PATH"
    )


def perl_scripts(root: Path) -> dict[str, str]:
    programs = " ".join(sorted({path.stem for path in root.glob("man/*.x")} - {"coreutils"}))
    setup = (
        f"export srcdir=/src abs_srcdir=/src top_srcdir=/src abs_top_builddir=/tmp built_programs='{programs}'"
        " VERBOSE=yes LC_ALL=C LOCALE_FR=none LOCALE_FR_UTF8=none SHELL=/bin/bash TMPDIR=/tmp\n"
        "ln -s /usr/bin /tmp/src\n"
        + with_program("getlimits", "#!/bin/bash\n/helpers/getlimits | tr ' ' '\\n'\n")  # They want one a line.
    )
    perl = "perl -w -I/src/tests -MCuSkip -MCoreutils '-MCuTmpdir qw(t)'"
    names = sorted(str(path.relative_to(root)) for path in root.glob("tests/*/*.pl"))
    return {name: f"{setup}\n{perl} /src/{name}" for name in names}


def tar_scripts(root: Path) -> dict[str, str]:
    """Autotest wants the two files that `configure` would write."""
    setup = f"""{with_program("genfile", GENFILE.read_text())}
ln -s /usr/bin/true /tmp/bin/ckmtime # It asks whether files keep their times.
echo 'at_testdir=. abs_builddir=/tmp/w at_srcdir=/src/tests abs_srcdir=/src/tests at_top_srcdir=/src' >atconfig
echo 'abs_top_srcdir=/src at_top_build_prefix= abs_top_builddir=/tmp/w' >>atconfig
sed '/^PATH=/d' /src/tests/atlocal.in >atlocal"""
    groups = re.findall(r"^at_fn_group_banner (\d+) '(\S+)\.at:", runner().read(root / "tests/testsuite"), re.MULTILINE)
    return {
        f"{name}.{number}": f"{setup}\nbash /src/tests/testsuite {number} >out 2>&1; grep '^ *{number}: .* ok$' out"
        " || { cat out testsuite.dir/*/testsuite.log; false; }"
        for number, name in groups
    }


def load(name: str, pool: ThreadPoolExecutor) -> Suite:
    root = source_of(name)
    if name in SHELL_SUITES:
        scripts = runner().counted_tests(name, root, pool)
        return Suite(root, scripts, whole_script, {script: [script] for script in scripts})
    if name == "coreutils-perl":
        subprocess.run([*WITH_PLUGINS, VSHVM, "plugin", "install", "perl"], capture_output=True, check=True)
    scripts, passes = (tar_scripts(root), whole_script) if name == "tar" else (perl_scripts(root), table_rows)
    known = runner().CACHE / f"{name}.{hashlib.sha256(repr(scripts).encode()).hexdigest()[:16]}.json"
    if not known.exists():
        outcomes = pool.map(runner().run, [runner().in_reference(root, script) for script in scripts.values()])
        found = {script: sorted(passes(script, outcome)) for script, outcome in zip(scripts, outcomes, strict=True)}
        known.write_text(json.dumps({script: tests for script, tests in found.items() if tests}))
    return Suite(root, scripts, passes, json.loads(known.read_text()))


def attempt(suite: Suite, script: str) -> tuple[set[str], str]:
    """The tests that failed, and the output."""
    command = runner().in_vshvm(str(VSHVM), suite.root, suite.scripts[script])
    if suite.passes is table_rows:
        command = [*WITH_PLUGINS, *command[:2], "--plugin=perl", *command[2:]]
    outcome = runner().run(command)
    return set(suite.counted[script]) - suite.passes(script, outcome), outcome[1]


def allowed_failures(name: str) -> int:
    """A machine's own programs may pass a few tests fewer, so a floor is applied as the number that may fail."""
    floors = re.findall(r"^(\S+) (\d+)/(\d+)$", (ROOT / "tests/upstream_floors.txt").read_text(), re.MULTILINE)
    return next(int(total) - int(least) for suite, least, total in floors if suite == name)


def reaches_floor(name: str, show: str | None = None) -> bool:
    """With `show`, it runs only the scripts that match, and prints the output of those that fail."""
    with ThreadPoolExecutor(2 * (os.cpu_count() or 1)) as pool:  # Many of the tests sleep.
        suite = load(name, pool)
        scripts = [script for script in suite.counted if re.search(show or "", script)]
        results = dict(zip(scripts, pool.map(lambda script: attempt(suite, script), scripts), strict=True))

    def failures() -> list[str]:
        return sorted(test for failed, _ in results.values() for test in failed)

    allowed = allowed_failures(name)
    for script in scripts:
        failed, output = results[script]
        if failed and show:
            print(f"--- {name} {script}: {' '.join(sorted(test.rpartition(':')[2] for test in failed))}\n{output}\n")
        elif failed and len(failures()) > allowed:  # Some depend on timing, so each gets a second try, alone.
            results[script] = attempt(suite, script)
    total = sum(len(suite.counted[script]) for script in scripts)
    print(f"{name} {total - len(failures())}/{total}", flush=True)
    if len(failures()) > allowed:
        print(f"FAIL at most {allowed} may fail:", *failures())
    return total > 0 and len(failures()) <= allowed


def obstacle(names: list[str]) -> str | None:
    """Why those suites cannot run on this machine."""
    try:
        roots = [source_of(name) for name in names]
    except (OSError, subprocess.CalledProcessError):
        return "Debian's source packages cannot be fetched"
    try:
        works = runner().run(runner().in_reference(roots[0], "true"))[0]
    except OSError:
        works = False
    return None if works else "bubblewrap cannot run here"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", choices=SHELL_SUITES + MORE_SUITES)
    parser.add_argument(
        "--show", metavar="REGEX", help="run only these scripts, and print the output of those that fail"
    )
    arguments = parser.parse_args()
    verdicts = [reaches_floor(name, arguments.show) for name in arguments.suites]
    raise SystemExit(not all(verdicts))


if __name__ == "__main__":
    main()
