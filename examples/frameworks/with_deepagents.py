"""A deep agent with a scripted model. It needs `vshvm plugin install python`."""

from typing import Self

from deepagents import create_deep_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from vshvm.frameworks.deepagents import VshvmSandbox


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, *_: object, **__: object) -> Self:
        return self


def use(tool: str, **arguments: str) -> AIMessage:
    return AIMessage("", tool_calls=[{"name": tool, "args": arguments, "id": tool}])


replies = [
    use("edit_file", file_path="/home/user/greet.sh", old_string="Helo", new_string="Hello"),
    use("execute", command="bash greet.sh >greeting"),
    AIMessage("Done."),
]
sandbox = VshvmSandbox(files={"greet.sh": "echo Helo\n"})
agent = create_deep_agent(ScriptedModel(messages=iter(replies)), backend=sandbox)
agent.invoke({"messages": [{"role": "user", "content": "Fix greet.sh, and save its output as `greeting`."}]})
print(sandbox.execute("cat greeting").output, end="")
