import inspect_ai
import pytest
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import bash, bash_session, text_editor
from inspect_ai.util import ComposeConfig, ComposeService, SandboxEnvironmentSpec
from inspect_ai.util._sandbox.self_check import *  # noqa: F403
from vshvm import SandboxError
from vshvm.frameworks.inspect_ai import VshvmConfig, VshvmSandboxEnvironment

pytestmark = pytest.mark.anyio


@pytest.fixture
async def sandbox_env():
    environments = await VshvmSandboxEnvironment.sample_init("checks", None, {})
    yield environments["default"]
    await VshvmSandboxEnvironment.sample_cleanup("checks", None, environments, False)


@pytest.fixture
def evaluate(tmp_path):
    def run(tool, calls, sandbox="vshvm"):
        """Gives the sample of the log, after a model has made those calls of the tool."""
        name = tool.__qualname__.partition(".")[0]
        outputs = [ModelOutput.for_tool_call("mockllm", name, call) for call in calls]
        outputs.append(ModelOutput.from_content("mockllm", "Done."))
        for output in outputs:
            output.usage = ModelUsage()
        task = inspect_ai.Task([Sample("Go.")], solver=[use_tools(tool), generate()], sandbox=sandbox)
        model = get_model("mockllm/model", custom_outputs=outputs)
        [log] = inspect_ai.eval(task, model=model, log_dir=str(tmp_path / "logs"), display="none")
        assert log.status == "success", log.error.traceback
        return read_eval_log(log.location).samples[0]

    return run


def replies_in(sample):
    return [
        f"error: {each.error.message}" if each.error else each.text for each in sample.messages if each.role == "tool"
    ]


def test_the_example(run_example):
    assert run_example("with_inspect.py") == "accuracy 1.0\n"


def test_a_dockerfile_and_a_configuration(evaluate, tmp_path):
    dockerfile = tmp_path / "Dockerfile"
    dockerfile.write_text("FROM debian\nWORKDIR /app\nENV A=b\nRUN echo built >f\n")
    call = {"command": "echo $(whoami) $PWD $A $(cat f) $(type -t python3)"}
    assert replies_in(evaluate(bash(), [call], ("vshvm", str(dockerfile)))) == ["root /app b built file\n"]
    spec = SandboxEnvironmentSpec("vshvm", VshvmConfig(dockerfile=str(tmp_path), plugins=[], limits={"time": 9}))
    assert replies_in(evaluate(bash(), [call], spec)) == ["root /app b built\n"]


def test_a_compose_file_of_one_service(evaluate, tmp_path):
    (tmp_path / "a.Dockerfile").write_text("FROM debian\nRUN echo built >/f\nCMD serve\n")
    (tmp_path / "compose.yaml").write_text("""
        services:
          default:
            build: {context: ., dockerfile: a.Dockerfile}
            command: tail -f /dev/null
            working_dir: /work
            user: nobody
            environment: [A=b=c]
            network_mode: none
    """)
    call = {"command": "echo $(whoami) $PWD $A $(cat /f 2>/dev/null)"}
    assert replies_in(evaluate(bash(), [call], ("vshvm", str(tmp_path / "compose.yaml")))) == [
        "nobody /work b=c built\n"
    ]
    service = ComposeService(
        image="python:3.12", command=["sleep", "infinity"], working_dir="/w", environment={"A": "1"}
    )
    spec = SandboxEnvironmentSpec("vshvm", ComposeConfig(services={"default": service}))
    assert replies_in(evaluate(bash(), [call], spec)) == ["root /w 1\n"]


@pytest.mark.parametrize(
    ("services", "reason"),
    [
        ("a: {image: debian}, b: {image: debian}", "exactly one service"),
        ("a: {image: debian, volumes: ['.:/src']}", "cannot obey the service's volumes"),
        ("a: {image: debian, command: nginx}", "does not start the service's command, nginx"),
        ("a: {build: .}", "does not start the service's command, serve"),
        ("a: {build: {context: .., dockerfile: d/Dockerfile}}", "directly in the build's context"),
        ("a: {image: '${IMAGE}'}", "does not fill in"),
        ("a: {image: debian, environment: [TOKEN]}", "TOKEN needs a value"),
    ],
)
async def test_what_a_compose_file_cannot_have(tmp_path, services, reason):
    (tmp_path / "Dockerfile").write_text("FROM debian\nCMD serve\n")
    (tmp_path / "compose.yaml").write_text(f"services: {{{services}}}")
    with pytest.raises(SandboxError, match=f"compose.yaml: .*{reason}"):
        await VshvmSandboxEnvironment.sample_init("task", str(tmp_path / "compose.yaml"), {})


def test_gaps_are_in_the_log(evaluate):
    spec = SandboxEnvironmentSpec("vshvm", VshvmConfig(limits={"memory": "16M"}))
    sample = evaluate(bash(), [{"command": "gcc 2>/dev/null"}, {"command": "x=$(yes)"}], spec)
    assert sample.store["vshvm"] == {"unsupported": ["gcc"], "limits": ["memory"]}
    warnings = [event.message.message.splitlines()[-1] for event in sample.events if event.event == "logger"]
    assert warnings == ["vshvm lacks gcc", "vshvm ended a command at its limit: memory"]


@pytest.mark.parametrize("image", [None, "debian"])
def test_text_editor(evaluate, image):
    view, undo = {"command": "view"}, {"command": "undo_edit"}
    calls = [
        {"command": "create", "file_text": "a\nb\n"},
        {"command": "str_replace", "old_str": "b", "new_str": "c"},
        {"command": "insert", "insert_line": 0, "insert_text": "top"},
        view,
        {"command": "str_replace", "old_str": "absent", "new_str": ""},
        *(undo, undo, view, undo, view, undo),
    ]
    spec = SandboxEnvironmentSpec("vshvm", VshvmConfig(image=image))
    sample = evaluate(text_editor(), [call | {"path": "/tmp/f"} for call in calls], spec)
    replies = replies_in(sample)
    assert (replies[3], replies[7]) == ("     1\ttop\n     2\ta\n     3\tc\n", "     1\ta\n     2\tb\n")
    assert [number for number, reply in enumerate(replies) if reply.startswith("error:")] == [4, 9, 10]
    assert "vshvm" not in sample.store


def test_text_editor_has_the_rights_of_its_user(evaluate):
    call = {"command": "view", "path": "/etc/shadow"}
    assert "Permission denied" in replies_in(evaluate(text_editor(), [call]))[0]
    assert "root:" in replies_in(evaluate(text_editor(user="root"), [call]))[0]


def test_bash_session(evaluate):
    def submit(text):
        return {"action": "type_submit", "input": text}

    steps = [
        (submit("cd /tmp; x=1"), "$ "),
        ({"action": "type", "input": "echo $x "}, "$ "),
        (submit("$PWD"), "1 /tmp\n$ "),
        (submit("cat <<E"), "> "),
        (submit("$x\nE"), "1\n$ "),
        (submit("printf 'name? '; read name; echo hi $name"), "name? "),
        (submit("ann"), "hi ann\n$ "),
        (submit("wc -l\na\nb"), ""),
        ({"action": "type", "input": "\x04"}, "2\n$ "),
        (submit("echo started; sleep 1000; echo never"), "started\n"),
        ({"action": "interrupt"}, "vshvm: cancelled\n$ "),
        (submit("read; echo never"), ""),
        ({"action": "interrupt"}, "vshvm: cancelled\n$ "),
        (submit("gcc 2>/dev/null; echo $x"), "1\n$ "),
        ({"action": "restart"}, "Bash session restarted."),
        (submit("echo $x $PWD"), "/home/user\n$ "),
    ]
    sample = evaluate(bash_session(), [call for call, _ in steps])
    assert replies_in(sample) == [reply for _, reply in steps]
    assert sample.store["vshvm"] == {"unsupported": ["gcc"], "limits": []}
