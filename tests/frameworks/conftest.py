"""No test may reach a network service. These settings keep the frameworks from trying, and offline/ checks it."""

import os
import runpy
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples/frameworks"
OFFLINE = Path(__file__).with_name("offline")

for name in [name for name in os.environ if name.startswith(("AWS_", "LANGSMITH_", "LANGCHAIN_", "OTEL_"))]:
    del os.environ[name]
os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    AWS_EC2_METADATA_DISABLED="true",
    HARBOR_TELEMETRY="0",
    HF_HUB_OFFLINE="1",
    LANGSMITH_TRACING="false",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    MSWEA_SILENT_STARTUP="1",
    OPENAI_AGENTS_DISABLE_TRACING="1",
    PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    PYTHONPATH=str(OFFLINE),
)
runpy.run_path(str(OFFLINE / "sitecustomize.py"))


@pytest.fixture
def anyio_backend() -> str:
    return "asyncio"


@pytest.fixture
def run_example(tmp_path: Path) -> Callable[..., str]:
    def run(name: str, *arguments: str | Path) -> str:
        command = [*([sys.executable] if name.endswith(".py") else []), EXAMPLES / name, *arguments]
        environment = os.environ | {"HOME": str(tmp_path), "XDG_DATA_HOME": data_home()}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def data_home() -> str:
    return os.environ.get("XDG_DATA_HOME") or str(Path.home() / ".local/share")
