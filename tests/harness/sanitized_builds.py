"""The builds with sanitizers, each in a folder of its own under build/."""

import os
import shutil
import subprocess
from pathlib import Path

from sources import BUILD, ROOT

COMPILERS = ["-DCMAKE_C_COMPILER=clang-22", "-DCMAKE_CXX_COMPILER=clang++-22"]
SHARED_OPTIONS = f"external_symbolizer_path={shutil.which('llvm-symbolizer-14') or ''}:halt_on_error=1"
# Each new block is filled with a byte that would spoil any output that it reached.
ENVIRONMENT = os.environ | {
    "ASAN_OPTIONS": f"{SHARED_OPTIONS}:detect_leaks=1:max_malloc_fill_size=1000000:allocator_may_return_null=1",
    "UBSAN_OPTIONS": f"{SHARED_OPTIONS}:print_stacktrace=1",
    "TSAN_OPTIONS": SHARED_OPTIONS,
}


def build(kind: str, *targets: str) -> Path:
    """Returns the folder. The kinds are those of cmake/sanitizers.cmake."""
    folder = BUILD / kind
    configure = ["cmake", "-GNinja", "-S", str(ROOT), "-B", str(folder), *COMPILERS, f"-DVSHVM_SANITIZE={kind}"]
    for command in configure, ["cmake", "--build", str(folder), "--target", *targets, "--", "--quiet"]:
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
        if done.returncode:
            raise SystemExit(done.stdout)
    return folder
