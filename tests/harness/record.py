"""Fills in the expected values of .cases files from real bash and the GNU tools."""

import argparse
import json
import os
import re
import subprocess
import sys
from pathlib import Path

from case_files import RESULTS, STREAMS, Case, FormatError, Json, Section, from_json, load_all

ORACLE = Path(os.environ.get("ORACLE", Path(__file__).resolve().parents[3] / "shared/tools/oracle.py"))


def ask_oracle(cases: list[Case]) -> dict[str, list[Json]]:
    """What each step gives, by the place of its case. Whatever varies from run to run is left out."""
    requests = "".join(json.dumps(case.request()) + "\n" for case in cases).encode()
    done = subprocess.run([ORACLE, "/dev/stdin"], input=requests, stdout=subprocess.PIPE, check=True)
    return {answer["id"]: answer["expect"] for answer in map(json.loads, done.stdout.split(b"\n")[:-1])}


def result_sections(expected: Json) -> list[Section]:
    sections = []
    for stream in STREAMS:
        if stream not in expected:
            sections.append(Section(stream, "any"))
        elif content := from_json(expected[stream]):
            unordered = stream == "stdout" and expected.get("unordered")
            sections.append(Section.holding(stream, content, ["unordered"] if unordered else []))
    if expected.get("status") != 0:
        sections.append(Section("status", str(expected.get("status", "any"))))
    return sections


def fill_in(case: Case, expectations: list[Json]) -> bool:
    """False if the case has no stable result."""
    steps = case.steps()
    if len(expectations) != len(steps):
        return False
    case.sections = []
    for step, expected in zip(steps, expectations, strict=True):
        case.sections += [section for section in step if section.keyword not in RESULTS] + result_sections(expected)
        if varying := [stream for stream in STREAMS if stream not in expected]:
            print(f"{case.place}: warning: {' and '.join(varying)} cannot be compared in '{case.name}'")
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="files, or folders to search")
    parser.add_argument("--only", default="", help="a regular expression for the names of cases")
    parser.add_argument("--new", action="store_true", help="only the cases that have no expected values yet")
    args = parser.parse_args()
    if not ORACLE.exists():
        sys.exit(f"record: there is no oracle at {ORACLE}; set ORACLE (see tests/README.md)")
    try:
        files = list(load_all(args.paths))
    except (FormatError, OSError) as error:
        sys.exit(str(error))
    cases = [case for file in files for case in file.cases if not case.is_specified and re.search(args.only, case.name)]
    if args.new:
        cases = [case for case in cases if not any(section.keyword in RESULTS for section in case.sections)]
    recorded = ask_oracle(cases)
    unstable = [case for case in cases if not fill_in(case, recorded.get(case.place, []))]
    for file in files:
        file.save()
    for case in unstable:
        print(f"{case.place}: '{case.name}' has no stable result: change it, or mark it ':: specified'")
    sys.exit(bool(unstable))


if __name__ == "__main__":
    main()
