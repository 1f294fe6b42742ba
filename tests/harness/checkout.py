"""A git repository of the checkout as it is now, for the tests that install from a URL."""

import shutil
import subprocess
from pathlib import Path

from sources import ROOT


def commit_copy(repository: Path) -> Path:
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.run(listing, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout.split("\0"):
        if (ROOT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, repository / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for command in (["init", "-b", "main"], ["add", "--force", "."], ["commit", "-m", "The checkout"]):
        subprocess.run(["git", *identity, *command], cwd=repository, stdout=subprocess.DEVNULL, check=True)
    return repository
