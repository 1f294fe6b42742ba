"""The builds with sanitizers, each in a folder of its own under build/."""

import subprocess
from pathlib import Path

from sources import BUILD, ROOT

COMPILERS = ["-DCMAKE_C_COMPILER=clang-22", "-DCMAKE_CXX_COMPILER=clang++-22"]


def build(kind: str, *targets: str) -> Path:
    """Returns the folder. The kinds are those of cmake/sanitizers.cmake."""
    folder = BUILD / kind
    configure = ["cmake", "-GNinja", "-S", str(ROOT), "-B", str(folder), *COMPILERS, f"-DVSHVM_SANITIZE={kind}"]
    for command in configure, ["cmake", "--build", str(folder), "--target", *targets]:
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
        if done.returncode:
            raise SystemExit(done.stdout)
    return folder
