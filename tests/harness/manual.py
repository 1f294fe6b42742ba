"""Runs the examples of README.md and docs/, as tests/README.md describes. Alone, it takes the names of stages."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from installed import STORE
from program import VSHVM
from sources import BUILD, ROOT

FOR_DEVELOPERS = ("guests.md", "performance.md")  # Their commands build and time things.
PAGES = [ROOT / "README.md", *(page for page in sorted(ROOT.glob("docs/*.md")) if page.name not in FOR_DEVELOPERS)]
LANGUAGES = ("sh", "console", "toml", "json", "python", "js", "cpp")
OWN_STAGES = ("browser", "host-programs")
CPP_PRELUDE = "#include <iostream>\n#include <thread>\n#include <vshvm/sandbox.h>\nusing namespace std::literals;\n"


@dataclass(frozen=True)
class Example:
    page: Path
    line: int
    language: str
    words: tuple[str, ...]
    text: str

    @property
    def plugins(self) -> list[str]:
        return [word for word in self.words if word not in ("sandbox", *OWN_STAGES)]

    @property
    def stage(self) -> str:
        if named := [word for word in self.words if word in OWN_STAGES]:
            return named[0]
        if "[[task]]" in self.text or "python examples/" in self.text:  # These need the Python package too.
            return "python"
        return {"python": "python", "js": "node"}.get(self.language, "plugins" if self.plugins else "docs")


def blocks(page: Path) -> Iterator[Example]:
    text = page.read_text()
    for found in re.finditer(r"(?ms)^```([^\n]*)\n(.*?)^```$", text):
        language, *words = found[1].split() or [""]
        if language in LANGUAGES and "untested" not in words:
            yield Example(page, text.count("\n", 0, found.start()) + 1, language, tuple(words), found[2])


def examples(page: Path) -> Iterator[Example]:
    """A page's Python is one program. So is its C++, in which each block is a scope inside the one before it."""
    found = list(blocks(page))
    yield from (each for each in found if each.language not in ("python", "cpp"))
    if python := [each for each in found if each.language == "python"]:
        words = tuple(word for each in python for word in each.words)
        yield replace(python[0], words=words, text="".join(each.text for each in python))
    if cpp := [each for each in found if each.language == "cpp"]:
        body = "".join("{\n" + each.text for each in cpp) + "}" * len(cpp)
        includes = "".join(re.findall("#include .*\n", body))
        yield replace(cpp[0], text=f"{CPP_PRELUDE}{includes}int main() {re.sub('#include .*', '', body)}")


def as_script(example: Example) -> str:
    """A command of the host's shell, which finds the example's text in $EXAMPLE."""
    if example.language == "console":
        return "\n".join(re.findall(r"(?m)^\$ (.*)", example.text))
    if "sandbox" in example.words:
        return 'vshvm run -c "set -e; $EXAMPLE"'
    if "[[task]]" in example.text:
        return 'echo "$EXAMPLE" >tasks.toml; python -c \'import vshvm; assert vshvm.load_tasks("tasks.toml")\''
    return {
        "sh": example.text,
        "toml": f'cc -shared -fPIC -I"{ROOT}/embed/include" examples/plugin.c -o greet.so\n'
        'echo "$EXAMPLE" >config.toml; HOME=$PWD EXAMPLE_TOKEN=x vshvm run --config config.toml -c :',
        "json": 'echo "$EXAMPLE" | vshvm batch -q',
        "python": 'python -c "$EXAMPLE"',
        "js": 'node --input-type=module -e "$EXAMPLE"',
        "cpp": f'echo "$EXAMPLE" | c++ -std=c++20 -I"{ROOT}/embed/include" -xc++ - -L"{BUILD}" -lvshvm -o example\n'
        f'LD_LIBRARY_PATH="{BUILD}" ./example',
    }[example.language]


def failure(example: Example) -> str:
    """Empty if the example does what the page says."""
    # Inside the checkout, where Node finds the package by its own name.
    with tempfile.TemporaryDirectory(dir=BUILD) as name:
        folder = Path(name)
        shutil.copytree(ROOT / "tests/manual", folder, dirs_exist_ok=True)
        shutil.copytree(ROOT / "examples", folder / "examples")
        (folder / "build").symlink_to(BUILD)
        environment = os.environ | {
            "EXAMPLE": example.text,
            "PATH": f"{BUILD}:{Path(sys.executable).parent}:{os.environ['PATH']}",
        }
        if example.plugins:  # They go where the other tests keep them.
            environment["XDG_DATA_HOME"] = str(BUILD / "test-model" if "sgrep" in example.plugins else STORE)
            subprocess.run([VSHVM, "plugin", "install", *example.plugins], env=environment, capture_output=True)
        command = ["bash", "-e", "-c", as_script(example)]
        done = subprocess.run(
            command, cwd=folder, env=environment, input="", capture_output=True, text=True, timeout=300
        )
    promised = re.findall(r"(?:#|//) prints (.*)", example.text)
    is_right = all(text in done.stdout for text in promised)
    if example.language == "console":
        is_right = done.stdout == re.sub(r"(?m)^\$ .*\n", "", example.text)
    return "" if is_right and not done.returncode else f"status {done.returncode}\n{done.stdout}{done.stderr}"


def run(stage: str) -> tuple[int, int]:
    """How many of that stage's examples passed, and how many failed."""
    chosen = [example for page in PAGES for example in examples(page) if example.stage == stage]
    failures = [(example, text) for example in chosen if (text := failure(example))]
    for example, text in failures:
        print(f"FAIL {example.page.relative_to(ROOT)}:{example.line}: {text}")
    return len(chosen) - len(failures), len(failures)


if __name__ == "__main__":
    passed, failed = map(sum, zip(*map(run, sys.argv[1:] or ["docs"]), strict=True))
    print(f"{passed} passed, {failed} failed")
    sys.exit(failed > 0)
