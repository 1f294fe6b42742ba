"""For tests of plugins that must be fetched. They come from the user's registries, once, into the build folder."""

import os
import subprocess
from unittest.mock import patch

from comparison import Comparison
from sources import BUILD

STORE = BUILD / "test-plugins"


class Installed(Comparison):
    plugins: tuple[str, ...] = ()

    @classmethod
    def setUpClass(cls) -> None:
        cls.enterClassContext(patch.dict(os.environ, XDG_DATA_HOME=str(STORE)))
        done = subprocess.run([BUILD / "vshvm", "plugin", "install", *cls.plugins], capture_output=True, check=False)
        assert not done.returncode, done.stderr
