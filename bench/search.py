"""How well and how fast sgrep finds notes, and the speed of volumes. It needs `vshvm plugin install sgrep`."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from serving import VSHVM, run, serve

LINES = [line for line in (Path(__file__).parent / "notes.txt").read_text().splitlines() if line[0] != "#"]
NOTES = [line.partition(" <= ")[0] for line in LINES]
QUERIES = {f"{number}.md": line.partition(" <= ")[2] for number, line in enumerate(LINES) if " <= " in line}


def report(name: str, action: Callable[[], object], times: int = 1) -> None:
    seconds = []
    for _ in range(times):
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    print(f"| {name} | {statistics.median(seconds) * 1000:,.1f} ms |", flush=True)


def measure_recall() -> None:
    with serve() as server:
        run(server, 'n=0; for note; do echo "$note" > $((n++)).md; done', *NOTES)
        shared = [query for answer, query in QUERIES.items() if run(server, 'sgrep --words "$@"', query, answer)]
        assert not shared, f"these share a word with their answers: {shared}"
        for command in ("sgrep", "sgrep --words"):
            found = sum(
                answer in run(server, f'{command} -lk5 "$1"', query).split() for answer, query in QUERIES.items()
            )
            name = f"Recall at 5 of `{command}`, {len(QUERIES)} queries over {len(NOTES)} notes"
            print(f"| {name} | {found / len(QUERIES):.2f} |")


def measure_search(volume: str) -> None:
    pairs = 'notes=("$@"); for ((n = 0; n < 10000; n++)); do mkdir -p $((n / 100)); '
    pairs += 'echo "${notes[n % 500]} ${notes[(n + n / 500 + 1) % 500]}" > $((n / 100))/$n.md; done'
    query = "sgrep 'authentication tokens'"
    with serve("--volume", volume, "--timeout", "unlimited") as server:
        run(server, pairs, *NOTES)
        report("Index 10,000 notes on a volume", lambda: run(server, query))
        report("A warm query over them", lambda: run(server, query), 21)
        report("Change one, and query", lambda: run(server, f"echo $RANDOM >> 0/0.md; {query}"), 11)
    command: list[str | Path] = [VSHVM, "--volume", volume, "-c", query]
    report("The query in a new process, which loads the model", lambda: subprocess.check_output(command), 3)


def measure_volume(volume: str) -> None:
    def once(script: str) -> Callable[[], object]:
        return lambda: subprocess.check_output([VSHVM, "--no-limits", "--volume", volume, "-c", script])

    report(
        "Write 100,000 small files in one call", once("mkdir {0..99}; for f in {0..99}/{0..999}; do echo $f > $f; done")
    )
    report("Start, open that volume, read a file and exit", once("cat 50/500"), 21)
    report("The same with an append, made durable", once("echo >> 50/500"), 21)
    report("Read them all", once("grep -r x . || :"), 3)
    report("Write a file of 256 MiB", once("yes | head -c 256M > large"))
    report("Read it", once("wc -l < large"), 3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print("| Work | Result |\n|---|--:|")
        measure_recall()
        measure_search(f"{folder}/notes")
        measure_volume(f"{folder}/files")
