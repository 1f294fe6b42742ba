"""CPython, with pip, pytest and our own uv."""

from pathlib import Path

from ...host import say
from ...native import image_of
from ...package import Package
from ...sources import Tarball
from ...wasm import read_module
from .additions import change_interpreter
from .frozen import freeze, leave_room
from .interpreter import HERE, VERSION, configure_interpreter, link_interpreter
from .library import add_library

SOURCE = Tarball(
    "CPython 3.13.5",
    "93e583f243454e6e9e4588ca2c2662206ad961659863277afcdb96801647d640",
    "p/python3.13/python3.13_3.13.5.orig.tar.xz",
    "https://www.python.org/ftp/python/3.13.5/Python-3.13.5.tar.xz",
)
COMMANDS = {
    **dict.fromkeys(("python3", "python", f"python{VERSION}"), "Run a Python program."),
    **dict.fromkeys(("pip", "pip3"), "Install Python packages."),
    "pytest": "Run Python tests.",
    "uv": "Manage Python environments, with what is installed.",
    "uvx": "Run a Python tool in an environment of its own.",
}
# What each image has imported. A larger one takes longer to resume. main.c chooses between them.
STARTING = ("os", "runpy", "linecache")
COMMON = """argparse collections csv datetime hashlib importlib.util ipaddress json math pathlib re shutil subprocess
    tempfile traceback typing"""
IMAGES = {
    "usual": (*STARTING, *COMMON.split()),
    "pytest": (*STARTING, *COMMON.split(), "pytest", "_pytest_shortcuts", "faulthandler", "pdb"),
}


def add_first_image(package: Package, module: Path) -> None:
    image = package.work / "python.image"
    image.write_bytes(image_of(read_module(module.read_bytes())))
    package.add_image("python", "start", image)


def add_prepared_images(package: Package) -> None:
    say("Preparing Python's images")
    script = package.work / "prepare.py"
    script.write_bytes((HERE / "prepare.py").read_bytes())
    for name, modules in IMAGES.items():
        # The C library looks for the time zone again only if TZ has changed.
        command = f"TZ=PREPARED0 exec -a prepare-python python3 /work/prepare.py {' '.join(modules)}"
        package.run_script(f"({command}) >/work/{name}.image", {"/work": package.work})
        package.add_image("python", name, package.work / f"{name}.image")


def build(package: Package) -> None:
    source = SOURCE.unpack(package.work / "cpython")
    change_interpreter(source)
    configure_interpreter(source)
    leave_room(source)
    package.add_program("python", link_interpreter(source), COMMANDS)
    freeze(package, source)
    add_first_image(package, link_interpreter(source))
    add_library(package, source)
    add_prepared_images(package)
