"""An Inspect task. For a real model: `inspect eval with_inspect.py --model NAME`."""

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import bash


@inspect_ai.task
def count_errors() -> inspect_ai.Task:
    sample = Sample("How many errors does app.log have?", target="2", files={"app.log": "ERROR a\nok\nERROR b\n"})
    return inspect_ai.Task([sample], solver=[use_tools(bash()), generate()], scorer=includes(), sandbox="vshvm")


def scripted(messages: list[inspect_ai.model.ChatMessage], *_: object) -> ModelOutput:
    if messages[-1].role == "tool":
        output = ModelOutput.from_content("mockllm", messages[-1].text)
    else:
        output = ModelOutput.for_tool_call("mockllm", "bash", {"command": "grep -c ERROR app.log"})
    output.usage = ModelUsage()  # Or Inspect would fetch a tokenizer to count with.
    return output


if __name__ == "__main__":
    [log] = inspect_ai.eval(count_errors(), model=get_model("mockllm/model", custom_outputs=scripted), display="none")
    assert log.results, log.error
    print("accuracy", log.results.scores[0].metrics["accuracy"].value)
