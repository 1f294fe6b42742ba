"""Times every command of build/vshvm beside the real one, and prints the table of docs/performance.md.

    every_command.py [--only NAME...]

Each workload of commands.txt runs on a line and on 50 MB, in ASCII and in UTF-8. A time is user plus system CPU time.
The real tool gets the C locale for ASCII, in which it is quickest. A different output from vshvm is an error.
"""

import argparse
import json
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean

HERE = Path(__file__).resolve().parent
VSHVM = str(HERE.parent / "build/vshvm")
DATA = HERE.parent / "build/bench-inputs"
LARGE = 50_000_000
LETTERS = {"ascii": "etaoinshrdlu", "utf8": "etaoinshréüжλ語"}
LOCALES = {"ascii": "C", "utf8": "C.UTF-8"}


def generate(alphabet: str) -> None:
    rng = random.Random(7)
    words = ["".join(rng.choices(LETTERS[alphabet], k=rng.randint(2, 9))) for _ in range(5000)]
    makers: dict[str, Callable[[int], str]] = {
        "words.txt": lambda _: " ".join(rng.choices(words, k=rng.randint(3, 14))),
        "table.tsv": lambda n: f"{n}\t{rng.choice(words)}\t{rng.randrange(10**6)}",
        "items.jsonl": lambda n: json.dumps({"id": n, "owner": {"name": rng.choice(words)}}, ensure_ascii=False),
    }
    for name, make in makers.items():
        block = "".join(make(n) + "\n" for n in range(200_000)).encode()
        for size, text in [("line", block[: block.index(b"\n") + 1]), ("large", block * (LARGE // len(block) + 1))]:
            (DATA / alphabet / size).mkdir(parents=True, exist_ok=True)
            (DATA / alphabet / size / name).write_bytes(text[: text.rindex(b"\n", 0, LARGE) + 1])


def measure(command: list[str], directory: Path, locale: str) -> tuple[float, int]:
    """The CPU time of a command, and a checksum of its output."""
    with tempfile.TemporaryFile(dir="/dev/shm") as output, tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        environment = {"PATH": os.environ["PATH"], "LANG": locale, "T": scratch}
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        null = subprocess.DEVNULL
        subprocess.run(command, cwd=directory, env=environment, stdin=null, stdout=output, stderr=null, check=False)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        output.seek(0)
        return sum(after[:2]) - sum(before[:2]), zlib.crc32(output.read())


def race(script: str, alphabet: str, size: str) -> tuple[float, float]:
    """The seconds that the real tools take, and that vshvm takes. Short scripts are repeated in one shell."""
    directory = DATA / alphabet / size
    ours = [VSHVM, "run", "--no-limits", "--mount", f"{directory}:/data", "--cwd", "/data", "-c"]

    def run(shell: list[str], setup: str, count: int) -> tuple[float, int]:
        loop = f"{setup}for ((i = 0; i < {count}; i++)); do {script}\ndone"
        seconds, checksum = measure([*shell, loop], directory, LOCALES[alphabet])
        return seconds / count, checksum

    count = 1 if size == "large" else 5
    (theirs, expected), (mine, got) = run(["bash", "-c"], "", count), run(ours, "T=/tmp; ", count)
    if got != expected:
        sys.exit(f"{script}: vshvm's output is not that of the real tool, for {size} {alphabet} input")
    if size == "line":
        return theirs, run(ours, "T=/tmp; ", 4000)[0] - run(ours, "exit; ", 4000)[0]
    if theirs < 0.2:  # Short runs are the noisiest, and cheap to repeat.
        return min(theirs, run(["bash", "-c"], "", 1)[0]), min(mine, run(ours, "T=/tmp; ", 1)[0])
    return theirs, mine


def settings_for(script: str) -> list[tuple[str, str]]:
    if any(name in script for name in ("words.txt", "table.tsv", "items.jsonl")):
        return [(alphabet, size) for size in ("line", "large") for alphabet in LETTERS]
    return [("ascii", "large" if script.endswith("# long") else "line")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="time only these commands")
    args = parser.parse_args()
    for alphabet in LETTERS:
        if not (DATA / alphabet / "large/items.jsonl").exists():
            generate(alphabet)
    columns = [(alphabet, size) for size in ("line", "large") for alphabet in LETTERS]
    ratios: dict[tuple[str, str], list[float]] = {column: [] for column in columns}
    print("| Workload | Line, ASCII | Line, UTF-8 | Large, ASCII | Large, UTF-8 |\n|---|--:|--:|--:|--:|")
    for line in (HERE / "commands.txt").read_text().splitlines()[1:]:
        names, script = line.split(" | ", 1)
        if not shutil.which(names.split()[0]) or (args.only and not set(args.only) & set(names.split())):
            continue
        cells = dict.fromkeys(columns, "")
        for column in settings_for(script):
            theirs, ours = race(script, *column)
            ratios[column].append(theirs / ours)
            large = f"{ours * 1e3:.0f} ms, {theirs / ours:.1f}x"
            cells[column] = large if column[1] == "large" else f"{ours * 1e6:.1f} µs, {theirs / ours:.0f}x"
        print(f"| {names} | {' | '.join(cells.values())} |", flush=True)
    means = [f"{geometric_mean(each):.1f}x" if each else "" for each in ratios.values()]
    print(f"| Geometric mean | {' | '.join(means)} |")


if __name__ == "__main__":
    main()
