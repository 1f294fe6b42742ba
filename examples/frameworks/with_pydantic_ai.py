"""A Pydantic AI agent with a scripted model."""

from pydantic_ai import Agent, ModelMessage, ModelResponse, RunContext, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import AgentInfo, FunctionModel
from vshvm.frameworks.pydantic_ai import VshvmWorkspace


def scripted(messages: list[ModelMessage], _: AgentInfo) -> ModelResponse:
    if isinstance(last := messages[-1].parts[-1], ToolReturnPart):
        return ModelResponse([TextPart(f"There are {last.content}")])
    return ModelResponse([ToolCallPart("shell", {"command": "grep -c ERROR app.log"})])


agent = Agent(FunctionModel(scripted), capabilities=[VshvmWorkspace(files={"app.log": "ERROR a\nok\nERROR b\n"})])


@agent.tool
async def shell(context: RunContext[object], command: str) -> str:
    """Runs a shell command."""
    result = await context.workspace.run(command, shell=True)
    return result.stdout + result.stderr


print(agent.run_sync("How many errors does app.log have?").output, end="")
