import pytest
import vshvm
from langchain_tests.integration_tests import SandboxIntegrationTests
from vshvm.frameworks.deepagents import VshvmSandbox

pytestmark = pytest.mark.anyio

# The suite is older than deepagents 0.7, whose protocol requires the opposite of these. The test after it has that.
OUTDATED = {
    "test_write_existing_file_fails": "write() must replace a file",
    "test_glob_with_directories": "glob() must not give directories",
    **dict.fromkeys(
        [
            "test_glob",
            "test_glob_basic_pattern",
            "test_glob_hidden_files_explicitly",
            "test_glob_with_character_class",
            "test_glob_with_question_mark",
        ],
        "glob() must give absolute paths, since relative ones would get past deny rules",
    ),
}


class TestConformance(SandboxIntegrationTests):
    @pytest.fixture(autouse=True)
    def expect_outdated_to_fail(self, request):
        if reason := OUTDATED.get(request.node.originalname):
            request.applymarker(pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True))

    @pytest.fixture(scope="class")
    @classmethod
    def sandbox(cls):
        backend = VshvmSandbox()
        yield backend
        backend.close()


def test_writing_and_globbing_follow_the_protocol():
    sandbox = VshvmSandbox(files=dict.fromkeys(["/w/a1.txt", "/w/a2.txt", "/w/b10.py", "/w/.hidden", "/w/d/"], "old"))
    assert sandbox.write("/w/a1.txt", "new").error is None
    assert sandbox.execute("cat /w/a1.txt").output == "new"
    for pattern, names in {
        "*": ["a1.txt", "a2.txt", "b10.py"],
        "*.py": ["b10.py"],
        ".*": [".hidden"],
        "a[1].txt": ["a1.txt"],
        "??.*": ["a1.txt", "a2.txt"],
    }.items():
        assert sorted(match["path"] for match in sandbox.glob(pattern, "/w").matches) == [f"/w/{n}" for n in names]


def test_the_example(run_example):
    assert run_example("with_deepagents.py") == "Hello\n"


def test_it_says_when_python_is_missing():
    with pytest.raises(vshvm.SandboxError, match="plugin install python"):
        VshvmSandbox(plugins=[])


def test_gaps_are_logged(caplog):
    sandbox = VshvmSandbox(limits={"output": 100})
    assert sandbox.execute("gcc 2>/dev/null; yes").truncated
    assert caplog.messages == ["vshvm lacks gcc", "vshvm ended a command at its limit: output"]
