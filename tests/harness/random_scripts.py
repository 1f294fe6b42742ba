"""Compares vshvm with the installed bash 5.2 on seeded random scripts.

    random_scripts.py [--count N] [--first-seed N] [--show N] [--vshvm PATH]

The scripts run only builtins, on fixed file names in an empty directory. Output and status must be the same.
A difference is reported with its seed, cut down to the lines that cause it.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

from case_files import from_json

PRELUDE = """p() { printf '<%s>' "$@"; echo " $#"; }
a=abc b='x  y' c= d='a*' n=3 m=-2 s=/u/v.tar.gz w=' é ü ' r=b; arr=(one 'two 2' '' 4); sp=([2]=x [7]=y)
declare -A map=([k]=v ['a b']=c); set -- p1 'p 2' ''; : >a1 >a2 >b.txt >o; f() { p f "$@"; return 2; }
"""
SCALARS = ["a", "b", "c", "d", "n", "m", "s", "w", "u"]
LITERALS = ["a", "b1", "-", "x=y", "é", "0", "17", "a:b", "%", "a,b", ".", "+"]
PATTERNS = ["a", "*", "?", "a*", "*.", ".*", "[a-c]", "[!x]*", "*[[:space:]]", "b?", "\\*", '"*"', "${d}", '"$d"', "y"]
OPERATORS = ["+", "-", "*", "/", "%", "<", "<=", "==", "!=", ">", "&", "|", "^", "&&", "||", "<<", ">>", ","]
Outcome = tuple[bytes, int]


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.depth = 0
        self.loops = 0
        self.counters = 0

    def any_of(self, *choices: str) -> str:
        return self.random.choice(choices)

    def nested(self, leaves: list[Callable[[], str]], branches: list[Callable[[], str]], most: int = 4) -> str:
        self.depth += 1
        text = self.random.choice(leaves + branches if self.depth < most else leaves)()
        self.depth -= 1
        return text

    def several(self, make: Callable[[], str], separator: str, most: int = 3) -> str:
        return separator.join(make() for _ in range(self.random.randint(1, most)))

    def arithmetic(self) -> str:
        def leaf() -> str:
            return self.any_of("0", "1", "2", "7", "010", "0x1f", "2#11", "n", "m", "$n", "u", "${#a}", "arr[3]")

        return self.nested(
            [leaf],
            [
                lambda: f"{self.arithmetic()} {self.any_of(*OPERATORS)} {self.arithmetic()}",
                lambda: f"({self.arithmetic()} {self.any_of(*OPERATORS)} {self.arithmetic()})",
                lambda: f"{self.any_of('-', '!', '~')} {self.arithmetic()}",
                lambda: f"({self.arithmetic()} ? {self.arithmetic()} : {self.arithmetic()})",
                lambda: f"(n {self.any_of('=', '+=', '*=', '^=')} {self.arithmetic()})",
                lambda: self.any_of("n++", "--m", "arr[3]++", "2**3"),
            ],
            most=6,
        )

    def name(self) -> str:
        return self.any_of(*SCALARS, "1", "2", "3", "4", "arr[1]", "arr[n]", "arr[-1]", "map[k]", "sp[$n-1]", "!r")

    def list_name(self) -> str:
        return self.any_of("@", "*", "arr[@]", "arr[*]", "sp[@]", "map[@]")

    def pattern(self) -> str:
        return self.several(lambda: self.any_of(*PATTERNS), "", 2)

    def parameter(self) -> str:
        name = self.list_name() if self.random.random() < 0.25 else self.name()
        replacement = self.any_of("", "R", "[&]")
        offset = self.any_of("0", "1", "n", " -2", "9")
        return self.nested(
            [
                lambda: "$" + self.any_of(*SCALARS, "1", "2", "@", "*", "#") + self.any_of("", "."),
                lambda: f"${{{name}}}",
                lambda: f"${{#{name.lstrip('!')}}}",
                lambda: f"${{{name}{self.any_of('#', '##', '%', '%%')}{self.pattern()}}}",
                lambda: f"${{{name}{self.any_of('/', '//', '/#', '/%')}{self.pattern()}/{replacement}}}",
                lambda: f"${{{name}:{offset}{self.any_of('', ':1', ':2')}}}",
                lambda: f"${{{name}{self.any_of('^', '^^', ',,', '@Q', '@U')}}}",
                lambda: self.any_of("${!arr[@]}", "${!sp[*]}", "${!map[@]}"),
            ],
            [
                lambda: f"${{{name}{self.any_of('-', ':-', '+', ':+')}{self.word()}}}",
                lambda: f"${{{self.any_of('c', 'u')}{self.any_of('=', ':=')}{self.any_of(*LITERALS, '$b')}}}",
            ],
        )

    def expansion(self) -> str:
        return self.nested(
            [self.parameter, self.parameter, lambda: f"$(({self.arithmetic()}))"],
            [lambda: f"$(p {self.word()})", lambda: "`echo $b`"],
        )

    def word(self) -> str:
        def in_quotes() -> str:
            return self.expansion() if self.random.random() < 0.7 else self.any_of(" ", "*", "\\$", "\\a", "a b")

        def quoted() -> str:
            parts = [in_quotes() for _ in range(self.random.randint(1, 2))]
            # Next to an @ list, bash loses track of which of another operator's results were quoted. That is a bug.
            mixes = any("@" in one and other.startswith("${") for one, other in permutations(parts, 2))
            return quoted() if mixes else '"' + "".join(parts) + '"'

        def part() -> str:
            return self.nested(
                [
                    lambda: self.any_of(*LITERALS),
                    lambda: self.any_of("'q *'", "''", '""', "\\ ", "\\*", "$'t\\t'", "a?", "[ab]*", "{x,y}", "{1..3}"),
                ],
                [self.expansion, self.expansion, quoted],
            )

        return self.several(part, "", 2)

    def words(self) -> str:
        return self.several(self.word, " ")

    def test(self) -> str:
        number = self.any_of("$n", "1", '"$m"', "${#b}")
        return self.any_of(
            f"[[ {self.word()} {self.any_of('==', '!=')} {self.pattern()} ]]",
            f"[[ {self.any_of('-n', '-z', '-e')} {self.word()} {self.any_of('&&', '||')} ! {number} -lt 2 ]]",
            f"[[ ${self.any_of(*SCALARS)} =~ {self.any_of('^(a|x)(.*)$', '[0-9]+', 'b?c')} ]]",
            f"[ {number} {self.any_of('-eq', '-lt', '-ge')} 1 ]",
            f"[ {self.word()} {self.any_of('=', '!=')} {self.word()} ]",
            f"(({self.arithmetic()}))",
            self.any_of("true", "false", "f"),
        )

    def simple(self) -> str:
        variable = self.any_of("a", "b", "c", "u")
        jumps = ["break", "continue", "break 2"] if self.loops else ["false"]
        return self.nested(
            [
                *[lambda: f"p {self.words()}"] * 5,
                self.test,
                lambda: f"{variable}{self.any_of('=', '+=')}{self.word()}",
                lambda: f"arr{self.any_of('=', '+=')}({self.words()} 5 6 7 8); arr[3]=4",
                lambda: f"{self.any_of('sp[n&7]', 'map[z]', 'arr[1]')}={self.word()}",
                lambda: f"{variable}={self.word()} f {self.word()}",
                lambda: f"set -- {self.words()}",
                lambda: f"read {self.any_of('', '-r ')}a b <<<{self.word()}",
                lambda: f"p {self.word()} {self.any_of('>o', '>>o', '>&2', '2>&1', '>/dev/null', '3>o >&3', '<none')}",
                lambda: f"while read -r l; do p \"$l\"; done <<E\n{self.expansion()} \\$ 'x'\nE\n:",
                lambda: self.any_of("IFS=:", "IFS=' a'", "unset IFS", "set -f", "set -o pipefail", "shopt -s nullglob"),
                lambda: self.any_of("shift", "unset b 'arr[0]'", 'p "$(<o)"', 'p $? "${PIPESTATUS[@]}"', *jumps),
                lambda: self.any_of('p "${BASH_REMATCH[@]}"', "declare -p a arr sp map"),
            ],
            [],
        )

    def body(self) -> str:
        return self.several(self.command, "; ", 2)

    def with_loops(self, loops: int, make: Callable[[], str]) -> str:
        outer, self.loops = self.loops, loops
        text = make()
        self.loops = outer
        return text

    def loop(self) -> str:
        self.counters += 1
        i = f"i{self.counters}"
        head = self.any_of(f"for c in {self.words()}", f"for (({i} = 0; {i} < 2; {i}++))", f"until (({i}++ > 1))")
        return f"{head}; do {self.with_loops(self.loops + 1, self.body)}; done"

    def function(self) -> str:
        self.counters += 1
        name = f"g{self.counters}"
        return f"{name}() {{ local a={self.word()}; {self.with_loops(0, self.body)}; }}; {name} {self.words()}"

    def command(self) -> str:
        def apart() -> str:
            return self.with_loops(0, self.body)

        def item() -> str:
            return f"{self.pattern()}) {self.body()} {self.any_of(';;', ';;', ';&', ';;&')}"

        outer, self.depth = self.depth, -1
        simple = self.simple()
        self.depth = outer
        return self.nested(
            [lambda: simple] * 8,
            [
                lambda: f"{self.any_of('', '! ')}{self.test()} {self.any_of('&&', '||')} {{ {self.body()}; }}",
                lambda: f"if {self.test()}; then {self.body()}; else {self.body()}; fi",
                lambda: f"case {self.word()} in {self.several(item, ' ')} esac",
                lambda: f"( {self.any_of('', 'set -e; ', 'set -u; ')}{apart()} )",
                lambda: f'{{ {apart()}; }} | while read -r l; do p "$l"; done',
                lambda: f"{{ {self.body()}; }} {self.any_of('>>o', '2>/dev/null', '</dev/null')}",
                self.loop,
                self.function,
            ],
            most=3,
        )

    def commands(self) -> list[str]:
        return [self.command() for _ in range(self.random.randint(2, 6))]


def script_of(commands: list[str]) -> str:
    return PRELUDE + "\n".join(commands) + "\n"


def in_bash(script: str) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            ["bash", "-c", script],
            executable="/bin/bash",
            cwd=folder,
            env={"LANG": "C.UTF-8", "PATH": folder},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
            check=False,
        )
    return done.stdout, done.returncode


def in_vshvm(vshvm: str, scripts: list[str]) -> list[Outcome]:
    cases = "".join(json.dumps({"script": script}) + "\n" for script in scripts).encode()
    answers = subprocess.run([vshvm, "batch", "-q"], input=cases, stdout=subprocess.PIPE, check=True).stdout
    results = [json.loads(line)["results"][0] for line in answers.split(b"\n")[:-1]]
    return [(from_json(result["stdout"]), result["status"]) for result in results]


def report(vshvm: str, seed: int, commands: list[str]) -> None:
    def outcomes(kept: list[str]) -> tuple[Outcome, Outcome]:
        return in_bash(script_of(kept)), in_vshvm(vshvm, [script_of(kept)])[0]

    for index in reversed(range(len(commands))):
        fewer = commands[:index] + commands[index + 1 :]
        if len(set(outcomes(fewer))) > 1:
            commands = fewer
    print(f"--- seed {seed}", *commands, sep="\n")
    theirs, ours = ([*output.split(b"\n"), b"status %d" % status] for output, status in outcomes(commands))
    print(*next((f" bash: {a!r}", f"vshvm: {b!r}") for a, b in zip(theirs, ours, strict=False) if a != b), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--show", type=int, default=5, help="how many differences to print")
    parser.add_argument("--vshvm", default="build/vshvm")
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.count)
    scripts = [script_of(Generator(seed).commands()) for seed in seeds]
    with ThreadPoolExecutor(2) as pool:
        pairs = zip(seeds, pool.map(in_bash, scripts), in_vshvm(args.vshvm, scripts), strict=True)
        different = [seed for seed, theirs, ours in pairs if theirs != ours]
    for seed in sorted(different, key=lambda seed: len(scripts[seed - args.first_seed]))[: args.show]:
        report(args.vshvm, seed, Generator(seed).commands())
    print(f"{args.count - len(different)} passed, {len(different)} failed")
    sys.exit(bool(different))


if __name__ == "__main__":
    main()
