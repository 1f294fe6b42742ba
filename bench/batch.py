"""Times a million agent-like cases from the command line, from Python and on a Dask cluster of this machine.

A case is an attempt at one of the package's tasks: it looks around, tries a solution, looks again, and is judged by the
task's check. A third of the attempts have a mistake in them. No two cases have the same scripts.
"""

import argparse
import contextlib
import functools
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

import vshvm

PROGRAM = Path(sys.executable).with_name("vshvm")
LOOKS = [
    "ls -la",
    "find . -type f | sort | head -{n}",
    "grep -rc '' . | sort -t: -k2 -rn | head -n {n}",
    'find . -type f | while read -r f; do echo "== $f"; head -{n} "$f"; done',
    "pwd; ls -R; du -sk .",
]
MISTAKES = ["pip install pandas", "python solve.py", "grep --colour-by-name x .", "cat notes.txt", "echo done"]


def agent_cases(count: int) -> Iterator[dict[str, object]]:
    generator, tasks = random.Random(1), list(vshvm.load_tasks().values())
    for number in range(count):
        task = generator.choice(tasks)
        looks = [look.format(n=generator.randint(3, 40)) for look in generator.sample(LOOKS, 2)]
        attempt = generator.choice(MISTAKES) if generator.random() < 1 / 3 else task.solution
        yield task.case([f"# attempt {number}\n{script}" for script in (*looks, attempt)], id=number)


def measure(*command: str | Path) -> tuple[float, float, float]:
    """Seconds, processor seconds, and the peak megabytes of the largest process."""
    start, before, peak = time.perf_counter(), os.times(), 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:  # getrusage would count what this process had when it started that one.
            peak = max(peak, peak_kibibytes(process.pid))
            time.sleep(0.05)
    assert process.returncode in (0, 1), command
    return time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4]), peak * 1024 / 1e6


def peak_kibibytes(pid: int) -> int:
    try:
        own = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
        children = [
            child for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
        ]
    except OSError:
        return 0
    return max([0, *map(int, own), *(peak_kibibytes(int(child)) for child in children)])


def write_raw(cases: Path, output: Path) -> None:
    with output.open("wb", buffering=1 << 20) as file:
        file.writelines(vshvm.batch(cases, raw=True))


def count_dicts(cases: Path, output: Path) -> None:
    output.write_text(str(sum(answer["passed"] for answer in vshvm.batch(cases))))


def from_dicts(cases: Path, output: Path) -> None:
    with cases.open("rb") as lines:
        output.write_text(str(sum(answer["passed"] for answer in vshvm.batch(map(json.loads, lines)))))


@contextlib.contextmanager
def local_cluster() -> Iterator[Callable[..., vshvm.Totals]]:
    import distributed  # Not at the top, where it would slow the other ways.
    import vshvm.cluster

    with distributed.LocalCluster(threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        yield functools.partial(vshvm.cluster.batch, scheduler=cluster.scheduler_address)


def on_cluster(cases: Path, output: Path) -> None:
    with local_cluster() as batch:
        batch(cases, output)


def time_scheduler(folder: Path) -> None:
    """The scheduler and the client are in this process, and the workers are not."""
    line, count = '{"script":""}\n', 1000
    (folder / "empty").write_text(line * count)
    with local_cluster() as batch:
        start = time.process_time()
        batch(folder / "empty", folder / "empty-parts", chunk_bytes=len(line))
        print(f"Dask's scheduler and client take {(time.process_time() - start) / count * 1e3:.1f} ms for a chunk")


WAYS: dict[str, tuple[str, Callable[[Path, Path], None]]] = {
    "raw": ("`vshvm.batch(path, raw=True)`, to a file", write_raw),
    "dicts": ("`vshvm.batch(path)`, to dicts", count_dicts),
    "both": ("`vshvm.batch` from `json.loads` to dicts", from_dicts),
    "cluster": ("`vshvm.cluster`, a worker for each core", on_cluster),
}


def passes_in(output: Path) -> int:
    passed = 0
    for part in output.glob("*.jsonl") if output.is_dir() else [output]:
        with part.open("rb") as lines:
            passed += sum(int(line) if line.isdigit() else b',"passed":true' in line for line in lines)
    return passed


def time_batches(count: int, folder: Path) -> None:
    cases, answers = folder / "cases.jsonl", folder / "answers.jsonl"
    with cases.open("w") as file:
        file.writelines(json.dumps(case) + "\n" for case in agent_cases(count))

    def row(title: str, *command: str | Path) -> None:
        seconds, processor, peak = measure(*command)
        print(f"| {title} | {seconds:.1f} s | {processor:.1f} s | {count / seconds:,.0f} | {peak:.0f} MB |", flush=True)

    print("| Way | Time | Processor time | Cases a second | Peak memory |\n|---|--:|--:|--:|--:|")
    row("`vshvm batch --output`", PROGRAM, "batch", "-q", "--no-config", cases, "--output", answers)
    passed = passes_in(answers)
    for name, (title, _) in WAYS.items():
        row(title, sys.executable, __file__, "--way", name, cases, folder / name)
        assert passes_in(folder / name) == passed, name
    row("`vshvm report --html`", PROGRAM, "report", answers, "--html", folder / "report.html")
    sizes = [f"{path.stat().st_size / 1e9:.2f} GB" for path in (cases, answers)]
    print(f"\n{count:,} cases ({sizes[0]}), of which {passed:,} pass; {sizes[1]} of answers")


def time_calls() -> None:
    sandbox = vshvm.Sandbox()
    assert sandbox.exec("echo hi").stdout == "hi\n"
    print("\n| From Python | Time |\n|---|--:|")
    for code in ['sandbox.exec("echo hi").stdout', "sandbox.fork()", 'Sandbox().exec("echo hi")']:
        names = {"sandbox": sandbox, "Sandbox": vshvm.Sandbox}
        best = min(timeit.repeat(code, timer=time.process_time, number=20_000, repeat=15, globals=names))
        print(f"| `{code}` | {best / 20_000 * 1e6:.1f} µs |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=10**6)
    parser.add_argument("--way", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.way:
        name, cases, output = options.way
        WAYS[name][1](Path(cases), Path(output))
        return
    with tempfile.TemporaryDirectory() as folder:
        time_batches(options.cases, Path(folder))
        time_scheduler(Path(folder))
    time_calls()


if __name__ == "__main__":
    main()
