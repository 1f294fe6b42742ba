"""The files that Python brings: its library and packages, with their bytecode."""

import shutil
from pathlib import Path

from ...host import cache_folder, say
from ...package import Package
from ...toolchain import toolchain
from .additions import change_library
from .interpreter import HERE, VERSION
from .packages import add_packages

FOLDER = f"/usr/lib/python{VERSION}"
PIP_FOLDER = "/etc/xdg/pip"
# Debian has them in other packages too.
LEFT_OUT = ("test", "idlelib", "tkinter", "turtledemo", "turtle.py", "__pycache__", "*.exe")
# main.c runs all but the first for the commands of the same names.
SCRIPTS = {
    "compile-tests": ("_sandbox.compiled_tests", "main"),
    "pip": ("_sandbox.pip_command", "main"),
    "pytest": ("pytest", "console_main"),
    "uv": ("_sandbox.uv.commands", "main"),
    "uvx": ("_sandbox.uv.commands", "run_tool"),
}


def copy_sources(source: Path, library: Path) -> None:
    shutil.rmtree(library, ignore_errors=True)
    shutil.copytree(source / "Lib", library, ignore=shutil.ignore_patterns(*LEFT_OUT))
    shutil.copy(source / "LICENSE", library / "LICENSE.txt")
    shutil.copy(HERE / "ssl_on_host.py", library / "_ssl.py")
    shutil.copy(HERE / "hashing.py", library / "_hashlib.py")
    shutil.copy(HERE / "pytest_shortcuts.py", library / "_pytest_shortcuts.py")
    for folder in ("lib-dynload", "scripts"):  # Python finds its home by the first.
        (library / folder).mkdir()
    shutil.copytree(HERE / "sandbox", library / "_sandbox", ignore=shutil.ignore_patterns("__pycache__"))
    change_library(library)
    add_packages(library)
    for name, (module, function) in SCRIPTS.items():
        (library / "scripts" / name).write_text(
            f"import sys\nfrom {module} import {function}\n\nif __name__ == '__main__':\n    sys.exit({function}())\n"
        )


def write_configuration(package: Package, source: Path, library: Path) -> None:
    """For `sysconfig`. It must tell a sandbox nothing of this machine's folders."""
    script = "cd /source; _PYTHON_PROJECT_BASE=/source python3 -B -S -m sysconfig --generate-posix-vars"
    package.run_script(script, {"/source": source})
    (made,) = source.glob("build/*/_sysconfigdata_*.py")
    text = made.read_text().replace(f"{toolchain()}/bin/", "")
    for folder in (package.work, cache_folder()):
        text = text.replace(str(folder), "/build")
    (library / made.name).write_text(text)


def write_pip_settings(folder: Path) -> None:
    """Otherwise each install from a file would complain that there is no network."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "pip.conf").write_text("[global]\ndisable-pip-version-check = true\n")


def add_library(package: Package, source: Path) -> None:
    library = package.root / FOLDER.lstrip("/")
    copy_sources(source, library)
    package.add_folders([FOLDER])
    write_configuration(package, source, library)
    say("Compiling Python's library")
    # The files never change, so Python need not look at their times.
    package.run_script(
        f"python3 -m compileall -q --invalidation-mode unchecked-hash -d {FOLDER} /library", {"/library": library}
    )
    write_pip_settings(package.root / PIP_FOLDER.lstrip("/"))
    package.add_folders([FOLDER, PIP_FOLDER])
