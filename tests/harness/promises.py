"""Measures how far runaway scripts get past the limits on time and memory. Each runs in a new program."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

from batch_requests import as_lines
from case_files import Json, load_all
from program import VSHVM
from sources import ROOT

SECONDS, MEMORY_MIB = 0.5, 128


def processor_seconds(pid: int) -> float:
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def measure(request: Json, snapshot: Path) -> tuple[float, float]:
    """Processor milliseconds after the deadline, which other load does not lengthen, and peak memory over the limit."""
    command: list[str | Path] = [VSHVM, "batch", "-q", "--jobs", "1", "--load", snapshot]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as runner:
        assert runner.stdin and runner.stdout

        def peak_kib() -> int:
            return int(Path(f"/proc/{runner.pid}/status").read_text().split("VmHWM:")[1].split()[0])

        runner.stdin.write(as_lines([{"script": ":"}]))
        runner.stdout.readline()
        at_rest = peak_kib()
        runner.stdin.write(as_lines([request]))
        time.sleep(SECONDS)
        at_deadline = processor_seconds(runner.pid)
        runner.stdout.read(1)
        figures = 1000 * (processor_seconds(runner.pid) - at_deadline), (peak_kib() - at_rest) / 1024 / MEMORY_MIB
        runner.kill()
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[ROOT / "tests/safety/runaway.cases"])
    limits = {"time": SECONDS, "memory": f"{MEMORY_MIB}M", "output": "1M"}
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        snapshot = Path(folder) / "start"
        for case in [case for file in load_all(parser.parse_args().paths) for case in file.cases]:
            setup, *steps = case.request()["steps"]
            subprocess.run([VSHVM, "run", "--save", snapshot, "-c", setup], check=True)
            rows += [(*measure({"script": step, "limits": limits}, snapshot), step.strip()) for step in steps]
    print(f"{len(rows)} scripts. The worst for time, and then for memory:")
    for column in 0, 1:
        for late, memory, script in sorted(rows, key=lambda row: row[column], reverse=True)[:5]:
            print(f"{late:6.0f} ms {memory:5.2f}x  {script[:90]}")


if __name__ == "__main__":
    main()
