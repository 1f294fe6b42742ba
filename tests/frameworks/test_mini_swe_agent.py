import pytest
import vshvm
import yaml
from minisweagent.config import builtin_config_dir
from minisweagent.environments import get_environment

CLASS = {"environment_class": "vshvm.frameworks.mini_swe_agent.VshvmEnvironment"}


def test_the_example(run_example):
    assert run_example("with_mini_swe_agent.py") == "Submitted\npassed Gaps(unsupported=[], limits=[])\n"


def test_a_configuration_for_docker_needs_only_another_class():
    config = yaml.safe_load((builtin_config_dir / "benchmarks/swebench.yaml").read_text())["environment"]
    environment = get_environment(config | CLASS | {"image": "python:3.13"})
    output = environment.execute({"command": "pwd; whoami; echo $PAGER >&2; exit 2"})
    assert output == {"output": "/testbed\nroot\ncat\n", "returncode": 2, "exception_info": ""}


def test_gaps_are_in_the_trajectory():
    environment = get_environment(CLASS)
    assert "time" in environment.execute({"command": "gcc; sleep 1000"}, timeout=1)["exception_info"]
    assert environment.serialize()["info"]["vshvm"] == {"unsupported": ["gcc"], "limits": ["time"]}


def test_what_cannot_be_obeyed_is_refused():
    with pytest.raises(vshvm.SandboxError, match="run_args"):
        get_environment(CLASS | {"run_args": ["--gpus", "all"]})
    with pytest.raises(vshvm.BuildError, match="alpine"):
        get_environment(CLASS | {"image": "alpine"})
    with pytest.raises(ValueError, match="plugin"):
        get_environment(CLASS | {"plugin": ["git"]})
