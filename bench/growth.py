"""Runs each workload at a size N and at 10 N, and shows how its time and memory grow. Ten times is linear.

    growth.py [--only REGEX] [--all]

The workloads are those of growth.txt, and those of commands.txt that read an input. N is doubled until a run takes a
few milliseconds. Only those that grow too fast are shown, unless --all is given, and they make the status 1.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
VSHVM = HERE.parent / "build/vshvm"
LEAST_SECONDS = 0.004
LARGEST_N = 100_000
MOST_SECONDS = 5
# Sorting, and a working set that outgrows the processor's caches, take more than ten times. Quadratic work takes 100.
MOST_TIME_GROWTH = 35
MOST_MEMORY_GROWTH = 15

INPUTS = {
    "words.txt": r"""seq $N | awk '{ print "the", $1 * 7919 % 10007, "café in", $1, "lines" }' >words.txt""",
    "table.tsv": r"""seq $N | awk '{ print $1 "\tname" $1 * 7919 % 10007 "\t" $1 * 31 }' >table.tsv""",
    "items.jsonl": """seq $N | jq -c '{id: ., owner: {name: "n\\(.)"}}' >items.jsonl""",
    "numbers": "seq $N >numbers",
    "shuffled": "seq $N | shuf --random-source=<(yes) >shuffled",
    "long-line": "seq -s ' é' $N >long-line",
    "many": "mkdir many; (cd many; seq $N | xargs touch)",
    "folders": "mkdir folders; (cd folders; seq $N | xargs mkdir; seq -f %.0f/f $N | xargs touch)",
}


@dataclass
class Workload:
    name: str
    setup: str
    script: str


@dataclass
class Cost:
    seconds: float
    kibibytes: int
    limit: str | None


def workloads() -> Iterator[Workload]:
    for file in ("commands.txt", "growth.txt"):
        for line in (HERE / file).read_text().splitlines():
            if not line or line.startswith("#"):
                continue
            name, rest = line.split(" | ", 1)
            own_setup, script = rest.split(" ;; ", 1) if " ;; " in rest else ("", rest)
            inputs = [make for path, make in INPUTS.items() if re.search(rf"(?<![\w-]){re.escape(path)}\b", rest)]
            if inputs or "$N" in rest or "< N" in rest:
                yield Workload(name, "\n".join([*inputs, own_setup]), script)


def measure(workload: Workload, size: int) -> Cost:
    steps = [f"N={size} T=/tmp\n{workload.setup}", f"exec >/dev/null\n{workload.script}"]
    limits = ["--no-limits", "--limit", f"time={MOST_SECONDS}", "--limit", "memory=4G"]
    command: list[str | Path] = [VSHVM, "batch", "-q", "--jobs", "1", "--usage", *limits]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as runner:
        assert runner.stdin and runner.stdout
        runner.stdin.write(json.dumps({"steps": steps}).encode())
        runner.stdin.close()
        prepared, result = json.loads(runner.stdout.read())["results"]
        peak = os.wait4(runner.pid, 0)[2].ru_maxrss
    for step in (prepared, result):
        if step["stderr"] and "limit" not in step:
            sys.exit(f"{workload.name}, at N={size}: {str(step['stderr'])[:500]}")
    return Cost(result["usage"]["time"], peak, prepared.get("limit") or result.get("limit"))


def growth(workload: Workload) -> tuple[str, bool]:
    """A row of the table, and whether it grows too fast."""
    size = 100
    while measure(workload, size).seconds < LEAST_SECONDS and 2 * size <= LARGEST_N:
        size *= 2
    small = min((measure(workload, size) for _ in range(3)), key=lambda cost: cost.seconds)
    large = measure(workload, 10 * size)
    if not large.limit and large.seconds > MOST_TIME_GROWTH * small.seconds:  # It may have been noise.
        large = min(large, measure(workload, 10 * size), key=lambda cost: cost.seconds)
    time, memory = large.seconds / small.seconds, large.kibibytes / small.kibibytes
    outcome = f"{large.limit} limit" if large.limit else f"{large.seconds * 1e3:.0f} ms"
    row = f"| {workload.name} | {size} | {small.seconds * 1e3:.1f} ms | {outcome} | {time:.0f}x | {memory:.1f}x |"
    return row, bool(large.limit) or time > MOST_TIME_GROWTH or memory > MOST_MEMORY_GROWTH


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", default="", metavar="REGEX", help="for the names of workloads")
    parser.add_argument("--all", action="store_true", help="show every workload")
    args = parser.parse_args()
    print("| Workload | N | At N | At 10 N | Time | Peak memory |\n|---|--:|--:|--:|--:|--:|")
    chosen = [workload for workload in workloads() if re.search(args.only, workload.name)]
    failed = 0
    for workload in chosen:
        row, is_too_fast = growth(workload)
        failed += is_too_fast
        if is_too_fast or args.all:
            print(row, flush=True)
    print(f"{len(chosen) - failed} of {len(chosen)} grow as they should")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
