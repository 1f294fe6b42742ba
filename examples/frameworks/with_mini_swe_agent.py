"""mini-swe-agent, with a scripted model, at a task that was written for Docker."""

from pathlib import Path

from minisweagent.agents.default import DefaultAgent
from minisweagent.models.test_models import DeterministicModel, make_output
from vshvm.frameworks.mini_swe_agent import VshvmEnvironment

TASK = Path(__file__).parents[1] / "tasks/merge-orders"

commands = [(TASK / "solution/solve.sh").read_text(), "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"]
model = DeterministicModel(outputs=[make_output("", [{"command": command}]) for command in commands])

environment = VshvmEnvironment(dockerfile=str(TASK / "environment"))
agent = DefaultAgent(
    model, environment, system_template="You have a shell on {{system}}.", instance_template="{{task}}"
)
print(agent.run((TASK / "instruction.md").read_text())["exit_status"])

environment.container.files("root").copy_from_host(TASK / "tests", "/tests")
print("passed" if environment.container.run("pytest /tests").exit_code == 0 else "failed", environment.container.gaps)
