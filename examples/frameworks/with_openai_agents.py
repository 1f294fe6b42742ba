"""An agent of the OpenAI Agents SDK, with a scripted model, at a task that was written for Docker."""

from pathlib import Path

from agents import Agent, RunConfig, Runner, ShellTool
from agents.testing import ScriptedModel, assistant_message
from openai.types.responses import ResponseFunctionShellToolCall
from vshvm.frameworks.openai_agents import VshvmShell

TASK = Path(__file__).parents[1] / "tasks/merge-orders"

action = {"commands": [(TASK / "solution/solve.sh").read_text()]}
call = {"type": "shell_call", "id": "1", "call_id": "1", "status": "completed", "action": action}
model = ScriptedModel([[ResponseFunctionShellToolCall.model_validate(call)], [assistant_message("Done.")]])

shell = VshvmShell(dockerfile=TASK / "environment")
agent = Agent(name="analyst", model=model, tools=[ShellTool(executor=shell)])
Runner.run_sync(agent, (TASK / "instruction.md").read_text(), run_config=RunConfig(tracing_disabled=True))

shell.container.files("root").copy_from_host(TASK / "tests", "/tests")
print("passed" if shell.container.run("pytest /tests").exit_code == 0 else "failed", shell.container.gaps)
