import json
import shutil
from pathlib import Path

import pytest

TASK = Path(__file__).parents[2] / "examples/tasks/merge-orders"


@pytest.fixture
def trials(run_example, tmp_path):
    def run(*arguments):
        run_example("with_harbor.sh", "--jobs-dir", tmp_path / "jobs", *arguments)
        results = {path.parent: json.loads(path.read_text()) for path in tmp_path.glob("jobs/*/*/result.json")}
        return {result["task_name"]: (folder, result) for folder, result in results.items()}

    return run


def gaps_in(folder):
    return [json.loads(line) for path in folder.glob("vshvm-gaps.jsonl") for line in path.read_text().splitlines()]


def test_the_example(trials):
    folder, result = trials()["merge-orders"]
    assert (result["exception_info"], result["verifier_result"]["rewards"]) == (None, {"reward": 1})
    assert "1 passed" in (folder / "verifier/test-stdout.txt").read_text()
    assert gaps_in(folder) == []


def test_failures_and_gaps(trials, tmp_path):
    changes = {
        "wants-gcc": ("solution/solve.sh", "gcc a.c || true\n"),
        "fills-memory": ("solution/solve.sh", "x=$(yes)\n"),
        "cannot-build": ("environment/Dockerfile", "FROM debian\nRUN apt-get install -y gcc\n"),
    }
    for name, (file, text) in changes.items():
        (shutil.copytree(TASK, tmp_path / "tasks" / name) / file).write_text(text)
    found = trials("--path", tmp_path / "tasks", "--environment-kwarg", 'limits={"memory": "256M"}')
    assert {name: gaps_in(folder) for name, (folder, _) in found.items()} == {
        "wants-gcc": [{"unsupported": "gcc"}],
        "fills-memory": [{"limit": "memory"}],
        "cannot-build": [{"unsupported": "package gcc"}],
    }
    assert found["wants-gcc"][1]["verifier_result"]["rewards"] == {"reward": 0}
    assert found["cannot-build"][1]["exception_info"]["exception_type"] == "BuildError"
