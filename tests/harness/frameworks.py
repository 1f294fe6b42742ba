"""The commands of the stage `frameworks`, which has a virtual environment of its own."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import installed
from program import VSHVM
from sources import BUILD, ROOT

Command = list[str | Path]

VENV = BUILD / "frameworks-venv"
PYTHON = VENV / "bin/python"
REPORT = BUILD / "frameworks.xml"
WITH_PLUGINS: Command = ["env", f"XDG_DATA_HOME={installed.STORE}"]
PYTEST: Command = [*WITH_PLUGINS, PYTHON, "-m", "pytest", "-q", f"--junitxml={REPORT}", "tests/frameworks"]


def find_python() -> Path | None:
    """One of 3.12 or later: the machine's, or else conda-forge's."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"), "versions")
    conda = BUILD / "frameworks-python"
    on_path = filter(None, (shutil.which(f"python3.{minor}") for minor in (12, 13, 14)))
    for path in (PYTHON, Path(sys.executable), *map(Path, on_path), *sorted(pyenv.glob("3.1[2-4]*/bin/python"))):
        check: Command = [path, "-c", "import sys; sys.exit(sys.version_info < (3, 12))"]
        if path.exists() and not subprocess.run(check, capture_output=True, check=False).returncode:
            return path
    if not shutil.which("micromamba"):
        return None
    subprocess.run(["micromamba", "create", "-qy", "-p", conda, "-c", "conda-forge", "python=3.12"], check=True)
    return conda / "bin/python"


def installation(interpreter: Path) -> list[Command]:
    """The package is built with the environment's own tools, so that a second build compiles only what has changed."""
    uv: Command = [sys.executable, "-m", "uv", "--quiet"]
    install: Command = [*uv, "pip", "install", "--python", PYTHON, "-r", "tests/frameworks/requirements.txt"]
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"].keys()
    package = f".[{','.join(sorted(extras - {'cluster'}))}]"
    return [
        *([] if interpreter == PYTHON else [[*uv, "venv", "--clear", "--python", interpreter, VENV]]),
        install,
        [*install, "--no-build-isolation-package=vshvm", "--reinstall-package=vshvm", package],
        [*WITH_PLUGINS, VSHVM, "plugin", "install", "python"],
    ]


def totals() -> tuple[int, int]:
    """How many passed, and how many did not. None may be skipped, and one that is known to fail is not counted."""
    cases = list(ElementTree.parse(REPORT).iter("testcase")) if REPORT.exists() else []
    cases = [case for case in cases if case.find("skipped[@type='pytest.xfail']") is None]
    others = [case for case in cases if any(part.tag in ("failure", "error", "skipped") for part in case)]
    for case in others:
        print(f"FAIL {case.get('classname')}.{case.get('name')}")
    return len(cases) - len(others), len(others)
