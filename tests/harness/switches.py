"""Runs the scripts of the other stages again under each switch of base/switches.h. No result may change."""

import os
import subprocess
import sys
from pathlib import Path

import run_cases
from case_files import load_all
from program import VSHVM
from sources import ROOT, SHARED

SWITCHES = ["plain", "tiny"]


def with_switch(name: str) -> dict[str, str]:
    return os.environ | {"VSHVM_SWITCH": name}


def corpus_failures(switch: str) -> set[str]:
    command: list[str | Path] = [SHARED / "tools/check.py", "--runner", f"{VSHVM} batch -q", "--list"]
    corpora = [SHARED / f"corpus/{name}.jsonl" for name in corpus_floors()]
    done = subprocess.run([*command, *corpora], env=with_switch(switch), capture_output=True, text=True, check=False)
    *failures, summary = done.stdout.splitlines()
    return {*failures, *([summary] if done.returncode else [])}


def corpus_floors() -> dict[str, str]:
    lines = (ROOT / "tests/corpus_floors.txt").read_text().splitlines()
    return dict(line.split() for line in lines if not line.startswith("#"))


def own_scripts() -> tuple[int, int]:
    cases = [case for file in load_all([ROOT / "tests"]) for case in file.cases]
    passed = failed = 0
    for switch in SWITCHES:
        cases_passed, cases_failed = run_cases.run(VSHVM, cases, with_switch(switch))
        command = [sys.executable, str(ROOT / "tests/harness/random_scripts.py")]
        done = subprocess.run(
            command, cwd=ROOT, env=with_switch(switch), stdout=subprocess.PIPE, text=True, check=False
        )
        random_failed = done.returncode != 0
        if random_failed:
            print(done.stdout)
        if cases_failed or random_failed:
            print(f"That was with VSHVM_SWITCH={switch}.")
        passed += cases_passed + (not random_failed)
        failed += cases_failed + random_failed
    return passed, failed


def corpora() -> tuple[int, int]:
    usual = corpus_failures("")
    failed = 0
    for switch in SWITCHES:
        if changed := corpus_failures(switch) ^ usual:
            print(f"VSHVM_SWITCH={switch} changes the outcome of:", *sorted(changed), sep="\n  ")
            failed += 1
    return len(SWITCHES) - failed, failed
