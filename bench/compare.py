"""Times build/vshvm beside the installed shells and tools, and prints the tables of docs/performance.md.

    compare.py [shell] [tools] [tree] [process] [--only TEXT] [--chart FILE]

A time is whole-process wall time, the best of three. A rival counts only where its output is that of bash, and a
different output from vshvm is an error.
"""

import argparse
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

HERE = Path(__file__).resolve().parent
VSHVM = str(HERE.parent / "build/vshvm")
DATA = HERE.parent / "build/bench-data"


@dataclass
class Rival:
    name: str
    command: list[str]
    locale: str = "C.UTF-8"


@dataclass
class Row:
    workload: str
    rival: str
    theirs: float
    ours: float

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


def generate() -> None:
    rng = random.Random(7)
    words = ["über", "Überall", "naïve"] + [
        "".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 9))) for _ in range(5000)
    ]

    def request(_: int) -> str:
        method = rng.choices(["GET", "POST", "DELETE"], [80, 19, 1])[0]
        status = rng.choices([200, 404], [9, 1])[0]
        path = "/".join(rng.choices(words[:300], k=2))
        return f"10.0.{rng.randrange(99)}.{rng.randrange(256)} {method} /{path} {status} {rng.randrange(90000)}"

    def item(n: int) -> str:
        sizes = rng.sample(range(999), 4)
        return json.dumps(
            {"id": n, "kind": rng.choice(words[3:9]), "owner": {"name": rng.choice(words)}, "sizes": sizes}
        )

    DATA.mkdir(parents=True)
    for name, count, line in [
        ("access.log", 800_000, request),
        ("items.jsonl", 100_000, item),
        ("table.tsv", 500_000, lambda n: f"{n}\t{rng.choice(words[3:])}\t{rng.randrange(10**6)}"),
        ("words.txt", 400_000, lambda _: " ".join(rng.choices(words, k=rng.randint(3, 14)))),
    ]:
        (DATA / name).write_text("".join(line(n) + "\n" for n in range(count)))


def measure(rival: Rival, repeats: int = 3) -> tuple[list[float], bytes]:
    times = []
    for _ in range(repeats):
        with tempfile.TemporaryFile(dir="/dev/shm") as output:
            environment = {"PATH": ":".join(map(str, search_path())), "LANG": rival.locale}
            start = time.perf_counter()
            subprocess.run(
                rival.command, cwd=DATA, env=environment, stdout=output, stderr=subprocess.DEVNULL, check=False
            )
            times.append(time.perf_counter() - start)
            output.seek(0)
            written = output.read()
    return times, written


def search_path() -> list[Path]:
    """The system's tools, and whichever jq comes first on the caller's PATH."""
    return [Path(shutil.which("jq") or "/usr/bin/jq").parent, Path("/usr/bin"), Path("/bin")]


def race(name: str, script: str, rivals: list[Rival]) -> Row:
    times, expected = measure(Rival("bash", ["bash", "-c", script]))
    if not expected:
        sys.exit(f"{name}: it prints nothing, so its result cannot be checked")
    best = [(min(times), "bash")]
    for rival in rivals:
        if shutil.which(rival.command[0]):
            times, output = measure(rival)
            best += [(min(times), rival.name)] * (output == expected)
    command = [VSHVM, "run", "--no-limits", "--mount", f"{DATA}:/data", "--cwd", "/data", "-c", script]
    times, output = measure(Rival("vshvm", command))
    if output != expected:
        sys.exit(f"{name}: vshvm's output is not that of bash")
    return Row(name, min(best)[1], min(best)[0], min(times))


def shell_rows(only: str) -> list[Row]:
    workloads = [text.split("\n", 1) for text in (HERE / "shell.txt").read_text().split("\n=== ")[1:]]
    return [
        race(name, script, [Rival(shell, [shell, "-c", script]) for shell in ("ksh93", "dash")])
        for name, script in workloads
        if only in name
    ]


def tool_rows(only: str) -> list[Row]:
    rows = []
    for line in (HERE / "tools.txt").read_text().splitlines()[1:]:
        name, scripts = line.split(" | ", 1)
        script, *others = scripts.split(" || ")
        rivals = [Rival("C locale", ["bash", "-c", script], "C"), *(Rival("rg", ["bash", "-c", s]) for s in others)]
        rivals += [Rival("mawk", ["bash", "-c", "m" + script], "C")] * script.startswith("awk ")
        if only in name:
            rows.append(race(name, script, rivals))
    return rows


def tree_rows(only: str) -> list[Row]:
    """Over a mounted tree of thousands of files. The real tools give names in another order."""
    if not (DATA / "tree").exists():
        rng, lines = random.Random(7), (DATA / "words.txt").read_text().splitlines(keepends=True)
        for number in range(8000):
            path = DATA / f"tree/part{number % 20}/module{number % 700}/file{number}{rng.choice(['.py', '.c', '.md'])}"
            path.parent.mkdir(parents=True, exist_ok=True)
            start = rng.randrange(len(lines))
            path.write_text("".join(lines[start : start + int(rng.lognormvariate(4.5, 1))]))
    searches = {
        "rg": "rg -n 'Überall e' tree",
        "rg-glob": "rg -c -g '*.py' 'naïve [a-z]+ ' tree",
        "rg-files": "rg --files tree",
        "grep-r": "grep -rn 'Überall e' tree",
        "find-name": "find tree -name '*.c'",
        "find-size": "find tree -type f -size +8k",
    }
    return [race(name, f"{script} | sort", []) for name, script in searches.items() if only in name]


def process_rows(_: str) -> list[Row]:
    starts = [median(measure(Rival("", [*shell, "-c", ":"]), 300)[0]) for shell in (["bash"], [VSHVM, "run"])]
    cases = DATA / "cases.jsonl"
    script = "mkdir -p a/b; seq 200 >a/b/n; grep -c 1 a/b/n; awk '{ s += $1 } END { print s }' a/b/n; ls -R | sort"
    cases.write_text((json.dumps({"script": script}) + "\n") * 50_000)
    jobs = [min(measure(Rival("", [VSHVM, "batch", "--jobs", count, str(cases)]))[0]) for count in "12"]
    return [Row("start-up, median", "bash", *starts), Row("50,000 cases on two cores", "--jobs 1", *jobs)]


def print_table(rows: list[Row]) -> None:
    print("| Workload | Fastest rival | Its time | vshvm | Ratio |\n|---|---|--:|--:|--:|")
    for row in rows:
        times = f"{row.theirs * 1e3:.1f} ms | {row.ours * 1e3:.1f} ms"
        print(f"| {row.workload} | {row.rival} | {times} | {row.ratio:.1f}x |")


def chart(rows: list[Row]) -> str:
    """Bars on a linear scale, cut at 60x."""
    left, step, scale = 110, 22, 8
    parts = ['<text x="10" y="22" font-weight="bold">Times faster than the fastest of bash, ksh93 and dash</text>']
    for index, row in enumerate(sorted(rows, key=lambda row: -row.ratio)):
        y, width = 36 + index * step, min(row.ratio, 60) * scale
        parts += [
            f'<text x="{left - 8}" y="{y + 13}" text-anchor="end">{row.workload}</text>',
            f'<rect x="{left}" y="{y}" width="{width:.0f}" height="17" fill="#2f6fb0"/>',
            f'<text x="{left + width + 6:.0f}" y="{y + 13}">{row.ratio:.0f}x{" (bar cut)" * (row.ratio > 60)}</text>',
        ]
    size = f'width="700" height="{44 + len(rows) * step}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])


def main() -> None:
    kinds: dict[str, Callable[[str], list[Row]]] = {
        "shell": shell_rows,
        "tools": tool_rows,
        "tree": tree_rows,
        "process": process_rows,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=", ".join(kinds))
    parser.add_argument("--only", default="", help="part of a workload's name")
    parser.add_argument("--chart", type=Path, help="write the shell figures here as SVG")
    args = parser.parse_args()
    if unknown := set(args.kinds) - set(kinds):
        parser.error(f"no kind is called {min(unknown)}")
    if not DATA.exists():
        generate()
    for kind in args.kinds or kinds:
        rows = kinds[kind](args.only)
        print_table(rows)
        if rows and kind != "process":
            print(f"\n{kind}: geometric mean {geometric_mean(row.ratio for row in rows):.1f}x\n")
        if kind == "shell" and args.chart:
            args.chart.write_text(chart(rows))


if __name__ == "__main__":
    main()
