"""Runs a model on the tasks that come with vshvm, and writes an answer for each episode.

    python agent_loop.py | vshvm report -
    python agent_loop.py --url http://localhost:8000/v1 --model NAME --attempts 5 > answers.jsonl

The URL is of any server with OpenAI's chat completions API, and its key is read from $OPENAI_API_KEY. Without one,
a scripted model plays each task's reference solution.
"""

import argparse
import json
import os
import random
import sys
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from typing import Any

import vshvm

Message = dict[str, Any]
Model = Callable[[list[Message], list[Message]], Message]  # From the messages so far and the tools, to the next.

RETRIES = 8


def run_episode(task: vshvm.Task, model: Model) -> vshvm.Score:
    env = vshvm.Environment(max_steps=20)
    messages: list[Message] = [{"role": "user", "content": env.reset(task)}]
    tools = env.tools("openai")
    while True:
        reply = model(messages, tools)
        messages.append(reply)
        calls = reply.get("tool_calls")
        if not calls or env.done:
            return env.score(reply.get("content") or "")
        for call in calls:
            if env.done:
                return env.score("")
            step = env.step(call)
            assert step.message
            messages.append(step.message)


def scripted_model(script: str) -> Model:
    """Runs the script, and then answers with its output."""

    def model(messages: list[Message], tools: list[Message]) -> Message:
        if messages[-1]["role"] == "tool":
            return {"role": "assistant", "content": messages[-1]["content"].rpartition("[exit status")[0]}
        function = {"name": "bash", "arguments": json.dumps({"command": script})}
        return {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": function}]}

    return model


def fetch_json(request: urllib.request.Request, retries: int = RETRIES) -> Message:
    """Tries again while the server is busy or failing, after as long as it asks for or else ever longer."""
    try:
        with urllib.request.urlopen(request, timeout=600) as response:
            answer: Message = json.load(response)
        return answer
    except urllib.error.HTTPError as error:
        if not retries or not (error.code in (408, 429) or error.code >= 500):
            raise
        asked = error.headers.get("Retry-After", "")
        seconds = int(asked) if asked.isdecimal() else min(2 ** (RETRIES - retries), 60) * random.uniform(0.5, 1)
        print(f"{error}; trying again in {seconds:.0f} s", file=sys.stderr)
    time.sleep(seconds)
    return fetch_json(request, retries - 1)


def served_model(url: str, name: str) -> Model:
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {os.environ.get('OPENAI_API_KEY', '')}"}

    def model(messages: list[Message], tools: list[Message]) -> Message:
        body = json.dumps({"model": name, "messages": messages, "tools": tools}).encode()
        request = urllib.request.Request(f"{url.rstrip('/')}/chat/completions", body, headers)
        reply: Message = fetch_json(request)["choices"][0]["message"]
        return reply

    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--url")
    parser.add_argument("--model", default="")
    parser.add_argument("--tasks", help="a TOML file of your own")
    parser.add_argument("--attempts", type=int, default=1, help="for each task")
    options = parser.parse_args()
    for task in vshvm.load_tasks(options.tasks).values():
        model = served_model(options.url, options.model) if options.url else scripted_model(task.solution or "")
        for attempt in range(1, options.attempts + 1):
            print(json.dumps(run_episode(task, model).answer | {"id": f"{task.id}/{attempt}"}), flush=True)


if __name__ == "__main__":
    main()
