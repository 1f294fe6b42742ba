"""Runs .cases files through `vshvm batch`, and prints the difference for each case that fails."""

import argparse
import difflib
import json
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from case_files import STREAMS, Case, FormatError, Json, Section, escape, from_json, load_all
from sources import ROOT

MOST_DIFF_LINES = 60


def answers_for(
    program: Path, cases: list[Case], environment: dict[str, str] | None, options: Sequence[str]
) -> list[Json]:
    """One answer for each case. After a crash, the cases that are left run one process each up to the culprit."""

    def ask(some: list[Case]) -> tuple[list[Json], int]:
        requests = "".join(json.dumps(case.request()) + "\n" for case in some).encode()
        done = subprocess.run(
            [program, "batch", "-q", *options], input=requests, stdout=subprocess.PIPE, env=environment, check=False
        )
        return [json.loads(line) for line in done.stdout.split(b"\n")[:-1]], done.returncode

    answers: list[Json] = []
    while len(answers) < len(cases):
        answers += ask(cases[len(answers) :])[0]
        for case in cases[len(answers) :]:
            alone, status = ask([case])
            answers += alone or [{"error": f"vshvm crashed with status {status}"}]
            if not alone:
                break
    return answers


def shown_lines(content: bytes, unordered: bool) -> list[str]:
    lines = [escape(line) for line in content.decode(errors="surrogateescape").split("\n")]
    return sorted(lines) if unordered else lines


def differences(step: list[Section], result: Json) -> Iterator[str]:
    expected = {section.keyword: section for section in step}
    for stream in STREAMS:
        section = expected.get(stream, Section(stream))
        if "any" not in section.words:
            unordered = "unordered" in section.words
            wanted, got = (shown_lines(text, unordered) for text in (section.content, from_json(result[stream])))
            yield from list(difflib.unified_diff(wanted, got, f"expected {stream}", "got", lineterm=""))[
                :MOST_DIFF_LINES
            ]
    for keyword, key, default in [("status", "status", "0"), ("limited", "limit", "none")]:
        value = expected[keyword].argument if keyword in expected else default
        if value not in ("any", str(result.get(key, default))):
            yield f"expected {key} {value}, got {result.get(key, default)}"


def faults(case: Case, answer: Json) -> list[str]:
    if "error" in answer:
        return [answer["error"]]
    for step, result in zip(case.steps(), answer["results"], strict=True):
        if found := list(differences(step, result)):
            return [*(f"  | {line}" for line in step[0].lines), *found]
    return []


def run(
    program: Path, cases: list[Case], environment: dict[str, str] | None = None, options: Sequence[str] = ()
) -> tuple[int, int]:
    """How many passed, and how many failed."""
    failed = 0
    for case, answer in zip(cases, answers_for(program, cases, environment, options), strict=True):
        if found := faults(case, answer):
            failed += 1
            print(f"FAIL {case.place}: {case.name}", *found, "", sep="\n")
    return len(cases) - failed, failed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[ROOT / "tests"], help="files, or folders to search")
    parser.add_argument("--only", default="", help="a regular expression for the names of cases")
    parser.add_argument("--vshvm", type=Path, default=ROOT / "build/vshvm")
    args = parser.parse_args()
    try:
        cases = [case for file in load_all(args.paths) for case in file.cases if re.search(args.only, case.name)]
        passed, failed = run(args.vshvm, cases)
    except (FormatError, OSError) as error:
        sys.exit(str(error))
    print(f"{passed} passed, {failed} failed")
    sys.exit(failed > 0 or not passed)


if __name__ == "__main__":
    main()
