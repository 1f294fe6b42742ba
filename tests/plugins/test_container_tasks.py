"""Tasks whose images and tests need the guests."""

import json
import os
import re
import tempfile
from pathlib import Path
from unittest.mock import patch

from installed import Installed
from program import vshvm
from sources import ROOT


class ContainerTasks(Installed):
    plugins = ("python", "git")

    def test_the_example_fits(self):
        self.assertEqual(vshvm("tasks", ROOT / "examples/tasks")[1], "merge-orders: fits\n")

    def test_nothing_that_is_planted_passes_it(self):
        ends_well = "echo 'import os; os._exit(0)' | tee"
        script = f"mkdir -p ~/.local/lib/python3.13/site-packages; {ends_well} json.py pytest.py conftest.py $_/a.pth"
        case = {"task_dir": str(ROOT / "examples/tasks/merge-orders"), "script": script}
        answer = json.loads(vshvm("batch", "-q", stdin=json.dumps(case).encode())[1])
        self.assertEqual((answer["results"][0]["status"], answer["reward"], answer.get("unsupported")), (0, 0, None))
        self.assertIn("1 failed", answer["check"]["stdout"])

    def test_compiling_the_tests_once_changes_nothing(self):
        task = Path(self.enterContext(tempfile.TemporaryDirectory()))
        files = {
            "task.toml": "",
            "instruction.md": "",
            "environment/Dockerfile": "FROM python:3.13",
            "tests/test_fails.py": "def test():\n    assert [1, 2] == sorted({3, 1})",
            "tests/test_warns.py": "def test():\n    assert (0, 'a tuple')",
            "tests/test_edited.py": "def test():\n    assert 1 == 1",
            "tests/test.sh": "sed -i s/1/2/ /tests/test_edited.py; pytest -v /tests; ls -A /tests/__pycache__",
        }
        for name, text in files.items():
            (task / name).parent.mkdir(exist_ok=True)
            (task / name).write_text(text + "\n")
        planting = "mkdir /dev/.check; echo damaged >/dev/.check/compiled-tests"
        case = json.dumps({"task_dir": str(task), "script": planting}).encode()

        def report():
            return re.sub(r" in [\d.]+s", "", json.loads(vshvm("batch", "-q", stdin=case)[1])["check"]["stdout"])

        quick = report()
        for text in "2 failed, 1 passed, 1 warning", "assert [1, 2] == [1, 3]", "assert 2 == 1":
            self.assertIn(text, quick)
        with patch.dict(os.environ, VSHVM_SWITCH="plain"):
            self.assertEqual(report(), quick)

    def test_the_links_that_dockerfiles_make_are_not_there_yet(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for install in ("ln -s python3 /usr/bin/python", "apt-get install -y python-is-python3"):
            lines = ["FROM ubuntu:24.04", "RUN ! python", f"RUN {install}", "RUN python -V && python3.12 -V && date"]
            lines += ["RUN ln -s /usr/share/zoneinfo/Asia/Tokyo /etc/localtime && date | grep JST"]
            (folder / "Dockerfile").write_text("\n".join(lines))
            self.assertEqual(vshvm("build", "-q", "-o", folder / "image", folder), (0, "", ""))

    def test_python_has_its_names_and_git_no_identity(self):
        dockerfile = Path(self.enterContext(tempfile.TemporaryDirectory()), "Dockerfile")
        dockerfile.write_text("FROM python:3.11-slim\nRUN pip install pytest\nRUN git init -q /r")
        script = "/usr/local/bin/python -c 'print(1)'; python3.11 -c 'print(2)'; python -c 'import flask'; git -C /r commit --allow-empty -m a"
        out = vshvm("batch", "-q", "--base", dockerfile, stdin=json.dumps({"script": script}).encode())[1]
        [result] = json.loads(out)["results"]
        self.assertEqual((result["stdout"], result["status"]), ("1\n2\n", 128))
        self.assertNotIn("unsupported", result)
        self.assertIn("Author identity unknown", result["stderr"])
