"""Compares what `vshvm disasm` prints for each script of tests/compiler with the listing below it."""

import argparse
import difflib
import re
import sys

from program import vshvm
from sources import ROOT

# "=== NAME", a script, and then its listing under ":: bytecode" unless it is new.
ENTRY = re.compile(r"^(=== [^\n]*\n)(.*?)(?:^:: bytecode\n.*?)?(?=^=== |\Z)", re.MULTILINE | re.DOTALL)


def as_compiled(entry: re.Match[str]) -> str:
    script = entry[2].rstrip("\n")
    _, listing, complaint = vshvm("disasm", "-c", script)
    return f"{entry[1]}{script}\n:: bytecode\n{listing}{complaint}\n"


def run(records: bool = False) -> tuple[int, int]:
    """Passed and failed. Each file counts as a test, and so does that no instruction is left out."""
    outcomes = []
    unseen = set(re.findall(r"^OP\((\w+)", (ROOT / "compiler/opcodes.def").read_text(), re.MULTILINE))
    for path in sorted((ROOT / "tests/compiler").glob("*.bytecode")):
        expected = path.read_text()
        actual = ENTRY.sub(as_compiled, expected).rstrip("\n") + "\n"
        unseen -= set(re.findall(r"^ +\d+  (\w+)", actual, re.MULTILINE))
        if records:
            path.write_text(actual)
        else:
            name = str(path.relative_to(ROOT))
            sys.stdout.writelines(difflib.unified_diff(expected.splitlines(True), actual.splitlines(True), name, "now"))
        outcomes.append(records or actual == expected)
    if unseen:
        print("no script of tests/compiler compiles to", ", ".join(sorted(unseen)))
    outcomes.append(not unseen)
    return outcomes.count(True), outcomes.count(False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="write the listings anew")
    sys.exit(run(parser.parse_args().record)[1] > 0)
