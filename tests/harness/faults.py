"""Ends scripts early at each allocation, charge for work and turn of the scheduler. See tests/safety/faults.cpp."""

import argparse
import subprocess
import sys
from pathlib import Path

from batch_requests import as_script, corpus_requests, ordinary
from case_files import Json, load_all
from sanitized_builds import ENVIRONMENT
from sources import BUILD, ROOT

SCRIPTS = ROOT / "tests/safety/faults.cases"
EVERY_POINT = 10**9


def requests_in(paths: list[Path]) -> list[Json]:
    return ordinary([case.request() for file in load_all(paths) for case in file.cases])


def run(program: Path, requests: list[Json], most_points: int) -> tuple[int, int]:
    """How many runs passed, and how many scripts failed."""
    runs = failed = 0
    while requests:
        scripts = b"".join(as_script(request).encode(errors="replace") + b"\0" for request in requests)
        done = subprocess.run(
            [program, str(most_points)], input=scripts, capture_output=True, env=ENVIRONMENT, check=False
        )
        lines = done.stdout.decode().splitlines()
        if done.returncode:  # A leak is reported at the end, and counts against the last script.
            lines[len(requests) - 1 :] = []
            lines.append(f"status {done.returncode}\n{done.stderr.decode(errors='replace')}")
        for request, line in zip(requests, lines, strict=False):
            if line.isdigit():
                runs += int(line)
            else:
                failed += 1
                print(f"FAIL {request['id']}: {line}", flush=True)
        requests = requests[len(lines) :]
    return runs, failed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[SCRIPTS], help=".cases files, or folders to search")
    parser.add_argument("--corpora", action="store_true", help="take the scripts of the corpora instead")
    parser.add_argument("--points", type=int, default=EVERY_POINT, help="at most this many of each kind for a script")
    parser.add_argument("--program", type=Path, default=BUILD / "vshvm_faults")
    args = parser.parse_args()
    runs, failed = run(
        args.program, ordinary(corpus_requests()) if args.corpora else requests_in(args.paths), args.points
    )
    print(f"{runs} runs passed, {failed} scripts failed")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
