"""The repository's JavaScript: its tools, the npm package, and tests under Node's own runner."""

import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import run_cases
import tidy
from case_files import load_all
from sources import ROOT

# WebAssembly has a short stack, and its long double has 128 bits.
NATIVE_ONLY_CASES = {
    "recursion may go as deep as the default allows",
    "variables that name each other are an arithmetic error",
    "a point is added to a number that is too long for the buffer",
    "floating point",
}
# clang-tidy cannot read the build's own commands, which are for Emscripten's driver.
WASM_TIDY_FLAGS = [
    "--target=wasm32-unknown-emscripten",
    "--sysroot=/usr/share/emscripten/cache/sysroot",
    "-std=c++20",
    "-Wno-c++11-narrowing",
    "-I.",
    "-Iembed/include",
    "-isystem/usr/lib/llvm-14/include",
]


@cache
def install(folder: Path = ROOT) -> None:
    lock, installed_lock = folder / "package-lock.json", folder / "node_modules/installed-lock.json"
    if not installed_lock.exists() or installed_lock.read_bytes() != lock.read_bytes():
        subprocess.run(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--silent"], cwd=folder, check=True)
        shutil.copy(lock, installed_lock)


def run(*command: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
    """Its output is shown only if it fails."""
    install()
    done = subprocess.run(
        command,
        cwd=ROOT,
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        check=False,
    )
    if done.returncode:
        print(done.stdout)
    return done


def is_clean() -> bool:
    return not run("npm", "run", "--silent", "lint").returncode


def build_package(engines: str) -> bool:
    return not run("node", "bindings/node/build.mjs", VSHVM_ENGINES=engines).returncode


def run_tests(files: list[Path], **variables: str) -> tuple[int, int]:
    """How many passed, and how many failed."""
    done = run("node", "--test", "--test-reporter=spec", "--test-timeout=600000", *files, **variables)
    totals = {name: int(count) for name, count in re.findall(r"^\S+ (pass|fail) (\d+)$", done.stdout, re.MULTILINE)}
    return totals.get("pass", 0), max(totals.get("fail", 1), done.returncode != 0)


def tests_in(folder: str) -> list[Path]:
    return sorted((ROOT / "tests").glob(f"{folder}/*.test.mjs"))


def node_stage() -> tuple[int, int]:
    if not build_package("native"):
        return 0, 1
    install(ROOT / "tests/frameworks")  # Apart from the package's own, which every install from git fetches.
    return run_tests([path for path in tests_in("*") if path.parent.name != "browser"])


def browser_stage() -> tuple[int, int]:
    if not build_package("native wasm"):
        return 0, 1
    cases = [case for file in load_all([ROOT / "tests"]) for case in file.cases if case.name not in NATIVE_ONLY_CASES]
    of_cases = run_cases.run(ROOT / "tests/harness/batch.mjs", cases)
    of_tests = run_tests(tests_in("node") + tests_in("browser"), VSHVM_ENTRY="vshvm/browser")
    is_tidy = not run(*tidy.COMMAND, *tidy.WASM_SOURCES.glob("*.cpp"), "--", *WASM_TIDY_FLAGS).returncode
    return of_cases[0] + of_tests[0] + is_tidy, of_cases[1] + of_tests[1] + (not is_tidy)
