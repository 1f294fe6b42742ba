"""The stages that test what docs/security.md promises. Run alone, it measures memory over many cases."""

import argparse
import itertools
import json
import os
import signal
import subprocess
import threading
from pathlib import Path
from typing import IO

import faults
import run_cases
from batch_requests import all_requests, as_lines, corpus_requests, ordinary, own_requests
from case_files import Json, load_all
from program import VSHVM
from sanitized_builds import ENVIRONMENT, build
from sources import BUILD, ROOT

# The others use one thread, and some would take many minutes under ThreadSanitizer.
SUITES_WITH_THREADS = [
    "HelperThreads",
    *("CAbi", "Calls", "EventLoop", "HostCommands", "Jobs", "LazyFiles", "Mounts", "Policies"),
    *("Scripts", "Sessions", "Threads", "Volumes"),
]


def without_expectations(requests: list[Json]) -> list[Json]:
    return [{key: value for key, value in request.items() if key != "expect"} for request in requests]


def runs_cleanly(command: list[str | Path], requests: list[Json], environment: dict[str, str]) -> bool:
    """Whether the program lives to answer them all, and says nothing on its own standard error."""
    lines = as_lines(without_expectations(requests))
    done = subprocess.run(command, input=lines, capture_output=True, env=environment, check=False)
    answered = done.stdout.count(b"\n")
    if done.returncode or done.stderr or answered != len(requests):
        print(f"status {done.returncode} after {answered} of {len(requests)} cases")
        print(done.stderr.decode(errors="replace"))
        return False
    return True


def passes_unit_tests(folder: Path, pattern: str) -> bool:
    command: list[str | Path] = [folder / "vshvm_tests", "--gtest_brief", f"--gtest_filter={pattern}"]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=ENVIRONMENT, check=False)
    if done.returncode:
        print(done.stdout.decode(errors="replace"))
    return not done.returncode


def is_confined() -> bool:
    """Under a filter that kills it for opening a file, a socket or a process. A mount shows that the filter works."""
    environment = os.environ | {"LD_PRELOAD": str(BUILD / "libvshvm_confine.so")}
    batch: list[str | Path] = [VSHVM, "batch", "-q", "--jobs", "1"]
    listing = as_lines([{"script": "ls /m"}])
    with_mount = subprocess.run([*batch, "--mount", f"{ROOT}:/m"], input=listing, env=environment, check=False)
    if with_mount.returncode != -signal.SIGSYS:
        print(f"the filter let a mount through: status {with_mount.returncode}")
        return False
    return runs_cleanly(batch, ordinary(all_requests()), environment)


def survives_faults() -> tuple[int, int]:
    requests = faults.requests_in([faults.SCRIPTS])
    _, failed = faults.run(BUILD / "vshvm_faults", requests, faults.EVERY_POINT)
    return len(requests) - failed, failed


def peak_memory(requests: list[Json], rounds: int, readings: int) -> list[int]:
    """The peak resident KiB of one `vshvm batch` so far, at even steps through that many rounds of the requests."""

    def feed(pipe: IO[bytes]) -> None:
        pipe.writelines(itertools.repeat(as_lines(requests), rounds))
        pipe.flush()

    peaks = []
    # With more threads, the peak would also rise whenever two large cases happened to overlap.
    with subprocess.Popen([VSHVM, "batch", "-qj1"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as runner:
        assert runner.stdin and runner.stdout
        threading.Thread(target=feed, args=[runner.stdin]).start()
        for _ in range(readings):
            for answer in itertools.islice(runner.stdout, rounds // readings * len(requests)):
                assert b'"results"' in answer, answer
            peaks.append(int(Path(f"/proc/{runner.pid}/status").read_text().split("VmHWM:")[1].split()[0]))
        runner.stdin.close()
    return peaks


def quick(requests: list[Json]) -> list[Json]:
    """With limits so low that none takes more than a few milliseconds. Some end at them."""
    limits = {"memory": "8M", "work": "300K"}
    return [request | {"limits": limits} for request in without_expectations(ordinary(requests))]


def has_flat_memory() -> bool:
    warm, *_, last = peaks = peak_memory(quick(own_requests()), rounds=40, readings=4)
    is_flat = last < warm + 4 * 1024
    if not is_flat:
        print(f"peak memory grew: {peaks} KiB")
    return is_flat


def address_sanitizer() -> tuple[int, int]:
    folder = build("address", "vshvm", "vshvm_faults")
    cases = [case for file in load_all([ROOT / "tests"]) for case in file.cases if "limits" not in case.request()]
    verdicts = [
        not run_cases.run(folder / "vshvm", cases, ENVIRONMENT, ["--limit", "time=300"])[1],  # It is that much slower.
        runs_cleanly([folder / "vshvm", "batch", "-q"], quick(corpus_requests()), ENVIRONMENT),
        not faults.run(folder / "vshvm_faults", faults.requests_in([faults.SCRIPTS]), 20)[1],
    ]
    return sum(verdicts), verdicts.count(False)


def thread_sanitizer() -> tuple[int, int]:
    folder = build("thread", "vshvm", "vshvm_tests")
    # Twice each, so that the same code runs on two threads at once.
    twice = [request for request in quick(own_requests()) for _ in range(2)]
    verdicts = [
        passes_unit_tests(folder, ":".join(f"{suite}.*" for suite in SUITES_WITH_THREADS)),
        runs_cleanly([folder / "vshvm", "batch", "-q", "--jobs", "4"], twice, ENVIRONMENT),
    ]
    return sum(verdicts), verdicts.count(False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=10**6)
    count = parser.parse_args().cases
    requests = quick(all_requests())
    rounds = -(-count // len(requests) // 10) * 10
    print(json.dumps({"cases": rounds * len(requests), "peak KiB at each tenth": peak_memory(requests, rounds, 10)}))


if __name__ == "__main__":
    main()
