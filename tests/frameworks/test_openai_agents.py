import pytest
from agents import ShellActionRequest, ShellCallData, ShellCommandRequest
from vshvm.frameworks.openai_agents import VshvmShell


def test_the_example(run_example):
    assert run_example("with_openai_agents.py") == "passed Gaps(unsupported=[], limits=[])\n"


@pytest.mark.anyio
async def test_each_command_has_its_outcome(caplog):
    action = ShellActionRequest(["echo a; echo b >&2; exit 3", "gcc", "sleep 1000"], timeout_ms=1000)
    result = await VshvmShell()(ShellCommandRequest(None, ShellCallData("1", action)))
    assert (result.output[0].stdout, result.output[0].stderr) == ("a\n", "b\n")
    assert [(each.outcome.type, each.exit_code) for each in result.output] == [
        ("exit", 3),
        ("exit", 127),
        ("timeout", None),
    ]
    assert caplog.messages == ["vshvm lacks gcc", "vshvm ended a command at its limit: time"]
