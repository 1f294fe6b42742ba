"""Starts the program for the tests that are written in Python."""

import os
import subprocess
from pathlib import Path

from sources import BUILD

VSHVM = BUILD / "vshvm"
os.environ["XDG_CONFIG_HOME"] = str(BUILD / "no-configuration")  # Whoever runs the tests may have one.
os.environ["XDG_DATA_HOME"] = str(BUILD / "no-plugins")
os.environ.pop("VSHVM_API_KEY", None)


def vshvm(*arguments: str | Path, stdin: bytes = b"") -> tuple[int, str, str]:
    done = subprocess.run([VSHVM, *arguments], input=stdin, capture_output=True, check=False, timeout=60)
    return done.returncode, done.stdout.decode(), done.stderr.decode()
