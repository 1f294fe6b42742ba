"""Runs libFuzzer targets, each for some CPU time. Inputs, logs and findings are kept in build/fuzz/runs/TARGET."""

import argparse
import hashlib
import os
import re
import resource
import signal
import subprocess
import sys
from pathlib import Path

from fuzz_seeds import LONGEST, all_seeds
from sanitized_builds import ENVIRONMENT, build
from sources import BUILD

# A finding is judged by CPU time inside the target. libFuzzer's own timeout, by the clock, is for true hangs.
OPTIONS = [f"-max_len={LONGEST}", "-timeout=60", "-len_control=0", "-reload=0"]


def write_seeds(folder: Path, seeds: set[bytes]) -> None:
    folder.mkdir(parents=True)
    for seed in seeds:
        (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


def fuzz(program: Path, target: str, folder: Path, seconds: int) -> bool:
    """Whether it found nothing."""
    command: list[str | Path] = [program, *OPTIONS, f"-artifact_prefix={folder}/", folder / "inputs"]
    with (folder / "log").open("wb") as log:
        child = subprocess.Popen(command, env=ENVIRONMENT | {"FUZZ_TARGET": target}, stderr=log)
    # libFuzzer counts only wall time. A CPU limit ends it with a signal that it does not catch.
    resource.prlimit(child.pid, resource.RLIMIT_CPU, (seconds, seconds + 1))
    resource.prlimit(child.pid, resource.RLIMIT_CORE, (0, 0))
    _, status, usage = os.wait4(child.pid, 0)
    text = (folder / "log").read_text(errors="replace")
    executions = (["0", *re.findall(r"^#(\d+)\t", text, re.MULTILINE)])[-1]
    is_clean = os.waitstatus_to_exitcode(status) == -signal.SIGXCPU
    verdict = "nothing found" if is_clean else f"FOUND something: see {folder / 'log'}"
    print(
        f"{target}: {usage.ru_utime + usage.ru_stime:.0f} s of CPU, at least {executions} runs, {verdict}", flush=True
    )
    return is_clean


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help="those of tests/fuzz/targets.cpp; default: all")
    parser.add_argument("--seconds", type=int, default=600, help="of CPU for each target; default: 600")
    parser.add_argument("--program", type=Path, help="run this copy of vshvm_fuzz, and build nothing")
    args = parser.parse_args()
    program = args.program or build("fuzz", "vshvm_fuzz") / "vshvm_fuzz"
    known = subprocess.run([program], stdout=subprocess.PIPE, text=True, check=True).stdout.split()
    if unknown := set(args.targets) - set(known):
        parser.error(f"no target is called {min(unknown)}; there are {', '.join(known)}")
    runs = BUILD / "fuzz/runs"
    if unseeded := [target for target in known if not (runs / target).exists()]:
        seeds = all_seeds()
        for target in unseeded:
            write_seeds(runs / target / "inputs", seeds[target])
    verdicts = [fuzz(program, target, runs / target, args.seconds) for target in args.targets or known]
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
