"""Runs every test and check, or those that are named. A check counts as one test."""

import argparse
import importlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Callable
from functools import partial
from pathlib import Path

import bytecode
import containment
import frameworks
import installed
import javascript
import layers
import manual
import run_cases
import switches
import tidy
import upstream_suites
from case_files import load_all
from checkout import commit_copy
from program import VSHVM, vshvm
from sources import BUILD, ROOT, SHARED, cpp_files

Counts = tuple[int, int]  # Passed and failed.


class Skipped(Exception):
    """A stage cannot run on this machine, for the reason that it gives."""


def verdict(passed: bool) -> Counts:
    return int(passed), int(not passed)


def succeeds(*command: str | Path) -> bool:
    """Its output is shown only if it fails."""
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    if done.returncode:
        print(done.stdout.decode(errors="replace"))
    return not done.returncode


def unit_tests() -> Counts:
    report = BUILD / "unit-tests.json"
    report.unlink(missing_ok=True)
    passed = succeeds(BUILD / "vshvm_tests", "--gtest_brief", f"--gtest_output=json:{report}")
    totals = json.loads(report.read_text()) if report.exists() else {"tests": 1, "failures": 1}
    return totals["tests"] - totals["failures"], max(totals["failures"], not passed)


def behaviour_tests() -> Counts:
    return run_cases.run(VSHVM, [case for file in load_all([ROOT / "tests"]) for case in file.cases])


def python_tests(folder: str) -> Counts:
    result = unittest.TestResult()
    unittest.TestLoader().discover(str(ROOT / "tests" / folder)).run(result)
    for path in (ROOT / "tests" / folder).glob("test_*.py"):  # Another folder may have a file of the same name.
        sys.modules.pop(path.stem, None)
    for test, trace in (failures := result.failures + result.errors):
        print(f"FAIL {test}\n{trace}")
    for test, reason in result.skipped:
        print(f"skipped {test}: {reason}")
    return result.testsRun - len(failures) - len(result.skipped), len(failures)


def ruby() -> Counts:
    return python_tests("ruby") if succeeds(ROOT / "scripts/install", "--ruby") else verdict(False)


def host_programs() -> Counts:
    refusal = vshvm("run", "--host-programs=true", "-c", ":")[2]
    if ". Allow user namespaces" in refusal or "/dev/fuse" in refusal:
        raise Skipped(refusal.partition(". ")[0])
    return python_tests("host_programs")


def python_package() -> Counts:
    """The tests get the package as a user does: a wheel, built from a git URL and installed."""
    with tempfile.TemporaryDirectory() as folder:
        pip = ["pip", "--disable-pip-version-check"]
        url = f"git+file://{commit_copy(Path(folder, 'repository'))}"
        if not python_tool(*pip, "wheel", "--wheel-dir", folder, url) or not python_tool(
            *pip, "install", "--force-reinstall", *map(str, Path(folder).glob("*.whl"))
        ):
            return verdict(False)
    importlib.invalidate_caches()
    return python_tests("python")


def framework_suites() -> Counts:
    interpreter = frameworks.find_python()
    if not interpreter:
        raise Skipped("Harbor needs Python 3.12 or later")
    commands = frameworks.installation(interpreter)
    if not all(succeeds(*command) for command in commands):
        return verdict(False)
    frameworks.REPORT.unlink(missing_ok=True)
    has_passed = succeeds(*frameworks.PYTEST)
    passed, failed = frameworks.totals()
    return passed, max(failed, not has_passed)


def require_corpora() -> None:
    """Other people's test inputs, which only some machines have."""
    if not SHARED.exists():
        raise Skipped("there is no ../shared")


def corpora_switched() -> Counts:
    require_corpora()
    return switches.corpora()


def corpora() -> Counts:
    require_corpora()
    floors = switches.corpus_floors().items()
    check: list[str | Path] = [SHARED / "tools/check.py", "--runner", "build/vshvm batch -q", "--at-least"]
    passed = sum(
        not subprocess.run([*check, floor, SHARED / f"corpus/{name}.jsonl"], cwd=ROOT, check=False).returncode
        for name, floor in floors
    )
    return passed, len(floors) - passed


def programs_corpus() -> Counts:
    require_corpora()
    program = ["env", f"XDG_DATA_HOME={installed.STORE}", str(VSHVM)]
    check: list[str | Path] = [SHARED / "tools/check.py", "--runner", shlex.join([*program, "batch", "-q"])]
    return verdict(
        succeeds(*program, "plugin", "install", "git", "make", "perl", "php", "python", "sqlite3")
        and succeeds(*check, "--at-least", "100", SHARED / "corpus/programs.jsonl")
    )


def upstream(names: list[str]) -> Counts:
    require_corpora()
    if not succeeds(ROOT / "scripts/install", "--upstream"):
        raise Skipped("bubblewrap and the programs to compare with cannot be installed")
    if reason := upstream_suites.obstacle(names):
        raise Skipped(reason)
    passed = sum(map(upstream_suites.reaches_floor, names))
    return passed, len(names) - passed


def include_rules() -> Counts:
    found = list(layers.violations())
    print(*found, sep="\n", end="\n" if found else "")
    return verdict(not found)


def command_reference() -> Counts:
    generated = subprocess.run([VSHVM, "commands", "--markdown"], stdout=subprocess.PIPE, check=True).stdout
    is_current = generated == (ROOT / "docs/commands.md").read_bytes()
    if not is_current:
        print("docs/commands.md is out of date: run `build/vshvm commands --markdown > docs/commands.md`")
    return verdict(is_current)


def python_tool(*arguments: str) -> bool:
    return succeeds(sys.executable, "-m", *arguments)


STAGES: dict[str, Callable[[], Counts]] = {
    "unit": unit_tests,
    "cases": behaviour_tests,
    "compiler": bytecode.run,
    "cli": lambda: python_tests("cli"),
    "servers": lambda: python_tests("servers"),
    "guests": lambda: python_tests("guests"),
    "plugins": lambda: python_tests("plugins"),
    "ruby": ruby,
    "perl": lambda: python_tests("perl"),
    "php": lambda: python_tests("php"),
    "host-programs": host_programs,
    "packages": lambda: python_tests("packages"),
    "node": javascript.node_stage,
    "python": python_package,
    "frameworks": framework_suites,
    "random": lambda: verdict(succeeds(sys.executable, ROOT / "tests/harness/random_scripts.py")),
    "switches": switches.own_scripts,
    "corpora": corpora,
    "programs": programs_corpus,
    "corpora-switches": corpora_switched,
    "upstream": lambda: upstream(upstream_suites.SHELL_SUITES),
    "upstream-more": lambda: upstream(upstream_suites.MORE_SUITES),
    "faults": containment.survives_faults,
    "confined": lambda: verdict(containment.is_confined()),
    "memory": lambda: verdict(containment.has_flat_memory()),
    "asan": containment.address_sanitizer,
    "tsan": containment.thread_sanitizer,
    "benchmarks": lambda: verdict(succeeds(BUILD / "vshvm_bench", "--benchmark_min_time=0")),
    "layers": include_rules,
    "docs": command_reference,
    "format": lambda: verdict(succeeds("clang-format-16", "--dry-run", "--Werror", *cpp_files())),
    "ruff": lambda: verdict(python_tool("ruff", "check") and python_tool("ruff", "format", "--check")),
    "mypy": lambda: verdict(python_tool("mypy")),
    "eslint": lambda: verdict(javascript.is_clean()),
    "tidy": lambda: verdict(tidy.is_clean([ROOT])),
    "browser": javascript.browser_stage,
}
# They would add minutes to every run.
ONLY_WHEN_NAMED = {"ruby", "perl", "php", "programs", "upstream-more"}
# What a stage needs besides the usual build.
TARGETS = {"unit": "vshvm_tests", "benchmarks": "vshvm_bench", "faults": "vshvm_faults", "confined": "vshvm_confine"}


def with_examples(name: str) -> Counts:
    """A stage ends with those of the manual's examples that need what it has set up."""
    passed, failed = STAGES[name]()
    examples_passed, examples_failed = manual.run(name)
    return passed + examples_passed, failed + examples_failed


def timed(name: str, stage: Callable[[], Counts]) -> Counts | None:
    """None if it was skipped."""
    start = time.monotonic()
    try:
        passed, failed = stage()
    except Skipped as reason:
        print(f"{name}: skipped ({reason})", flush=True)
        return None
    outcome = f"{failed} FAILED" if failed else "ok"
    print(f"{name}: {outcome} ({passed + failed} in {time.monotonic() - start:.0f} s)", flush=True)
    return passed, failed


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/test", description=__doc__)
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=", ".join(STAGES))
    names = parser.parse_args().stages or [name for name in STAGES if name not in ONLY_WHEN_NAMED]
    if unknown := set(names) - set(STAGES):
        parser.error(f"no stage is called {min(unknown)}")
    targets = ["all", *(TARGETS[name] for name in names if name in TARGETS)]
    os.environ["VSHVM_ABORT_ON_INTERNAL_ERROR"] = "1"
    outcomes = [timed("build", lambda: verdict(succeeds("cmake", "--build", BUILD, "--target", *targets)))]
    if outcomes == [verdict(True)]:
        outcomes += [timed(name, partial(with_examples, name)) for name in names]
    passed, failed = map(sum, zip(*filter(None, outcomes), strict=True))
    print(f"{passed} passed, {failed} failed, {outcomes.count(None)} skipped")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
