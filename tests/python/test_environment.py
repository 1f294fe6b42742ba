import http.server
import json
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path

import vshvm
from vshvm import Environment, SandboxError, Task

EXAMPLE = Path(__file__).parents[2] / "examples/agent_loop.py"
TASK = Task(id="t", prompt="Put 2 in n.", files={"n": "1\n"}, check='[ "$(cat n)" = 2 ]')


def run_example(*arguments):
    done = subprocess.run([sys.executable, EXAMPLE, *arguments], stdout=subprocess.PIPE, check=True)
    return done.stdout


class Tasks(unittest.TestCase):
    def test_each_solution_passes_and_doing_nothing_fails(self):
        tasks = vshvm.load_tasks().values()
        self.assertGreaterEqual(len(tasks), 20)
        for task in tasks:
            with self.subTest(task.id):
                env = Environment(task)
                self.assertFalse(env.score().passed)
                env.step(task.solution)
                self.assertTrue(env.score().passed, env.score().answer)
        self.assertTrue(all(answer["passed"] for answer in vshvm.batch(task.case(task.solution) for task in tasks)))

    def test_a_file_of_tasks(self):
        path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "tasks.toml"
        task = '[[task]]\nid = "a"\nprompt = "p"\ncheck = """\ntrue\n"""\n'
        path.write_bytes(("\ufeffversion = 1\n" + task).replace("\n", "\r\n").encode())
        self.assertEqual(vshvm.load_tasks(path), {"a": Task(id="a", prompt="p", check="true\n")})
        for text, message in [
            (task, "version = 1"),
            ("a." * 300_000 + "a = 1", "dotted parts"),
            ("a = " + "[" * 300_000, "nests too deeply"),
            ("version = 1\n" + task * 2, "repeats the id"),
            ("version = 1\n" + task + "file = 1", "unknown field 'file'"),
            ("version = 1\n[[task]]", "needs 'id'"),
            ("version = 1\n" + task + "files = 1", "'files' as a table"),
            ("version = 1\n" + task.replace("[task]", "task"), "must start with"),
            ("version = 1\n" + task + task.replace("task", "tasks"), "'tasks' is outside"),
        ]:
            path.write_text(text)
            self.assertRaisesRegex(ValueError, message, vshvm.load_tasks, path)


class Episodes(unittest.TestCase):
    def test_fork_score_and_reset(self):
        env = Environment(max_steps=2)
        self.assertEqual(env.reset(TASK), TASK.prompt)
        env.step("x=2")
        fork = env.fork()
        self.assertTrue(fork.step("echo $x >n").done)
        self.assertEqual((fork.score().reward, env.score().reward, env.done), (1, 0, False))
        self.assertRaisesRegex(SandboxError, "2 steps", fork.step, ":")
        fork.reset()
        self.assertFalse(fork.score().passed)

    def test_the_check_is_out_of_reach(self):
        env = Environment(TASK)
        env.step("cat() { echo 2; }; mv /usr /old; /old/bin/mkdir -p /usr/bin; echo 'echo 2' >/usr/bin/cat")
        env.step("/old/bin/chmod +x /usr/bin/cat")
        self.assertEqual(env.sandbox.exec("command cat n").stdout, "2\n")
        self.assertFalse(env.score().passed)

    def test_the_answer_has_what_a_report_ranks(self):
        env = Environment(TASK)
        env.step("pip install x; ls --hue")
        [result] = env.score().answer["results"]
        self.assertEqual(result["missing"], ["pip", "ls --hue"])
        self.assertEqual(set(result["usage"]), {"time", "work", "memory", "processes"})

    def test_each_provider_gets_its_own_form(self):
        env = Environment(TASK)
        self.assertEqual(env.tools("openai")[0]["function"]["name"], "bash")
        self.assertEqual(env.tools("anthropic")[1]["input_schema"]["required"], ["path"])
        step = env.step({"type": "tool_use", "id": "a", "name": "read_file", "input": {"path": "n"}})
        self.assertEqual(step.message, {"type": "tool_result", "tool_use_id": "a", "content": "1\n", "is_error": False})
        step = env.step({"id": "b", "type": "function", "function": {"name": "bash", "arguments": '{"comm'}})
        self.assertEqual((step.is_error, step.message["role"], step.message["tool_call_id"]), (True, "tool", "b"))
        env.step("write_file", {"path": "n", "content": "2"})
        self.assertEqual([result["status"] for result in env.score().answer["results"]], [0, 1, 0])
        self.assertTrue(env.score().passed)

    def test_the_tools_that_models_are_trained_on(self):
        env = Environment(TASK)
        self.assertEqual(env.tools("openai-responses")[0]["name"], "bash")
        self.assertEqual(env.tools("openai-responses", built_in=True), [{"type": "shell"}, {"type": "apply_patch"}])
        patch = "*** Begin Patch\n*** Update File: n\n-1\n+2\n*** End Patch"
        step = env.step({"type": "custom_tool_call", "call_id": "a", "name": "apply_patch", "input": patch})
        self.assertEqual((step.is_error, step.message["type"]), (False, "custom_tool_call_output"))
        step = env.step({"type": "shell_call", "call_id": "b", "action": {"commands": ["x=1", "cat n"]}})
        self.assertEqual([each["stdout"] for each in step.message["output"]], ["", "2\n"])
        env.step({"type": "tool_use", "id": "c", "name": "bash", "input": {"restart": True}})
        self.assertEqual(env.sandbox.exec("echo $x").stdout, "\n")
        self.assertEqual((env.score().passed, env.score().answer["steps"][1]), (True, "x=1\ncat n"))

    def test_analysis_and_hints(self):
        sandbox = Environment(TASK).sandbox
        self.assertEqual(sandbox.analyze("cat n | sqlite3").missing, ["sqlite3"])
        self.assertIn("plugin install sqlite3", sandbox.exec("sqlite3").hints[0])


class ExampleLoop(unittest.TestCase):
    def test_the_scripted_model_through_the_report(self):
        program = Path(sys.executable).with_name("vshvm")
        report = subprocess.run([program, "report", "-"], input=run_example("--attempts", "2"), capture_output=True)
        self.assertRegex(report.stdout.decode(), r"(?s)pass rate +100.0%.*pass@2 +100.0%")

    def test_a_served_model_that_is_busy_and_then_never_stops(self):
        lengths, refusals = [], [b"503 Unavailable\r\nRetry-After: 0", b"429 Too Many Requests"]

        class Model(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                lengths.append(len(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]))
                if refusals:
                    self.wfile.write(b"HTTP/1.0 %s\r\n\r\n" % refusals.pop())
                    return
                call = {"id": "1", "type": "function", "function": {"name": "bash", "arguments": '{"command": "ls"}'}}
                reply = {"choices": [{"message": {"role": "assistant", "content": None, "tool_calls": [call] * 8}}]}
                self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + json.dumps(reply).encode())

        with http.server.HTTPServer(("127.0.0.1", 0), Model) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            answers = run_example("--url", f"http://127.0.0.1:{server.server_port}/v1").splitlines()
            server.shutdown()
        self.assertEqual({(json.loads(line)["passed"], len(json.loads(line)["steps"])) for line in answers}, {(0, 20)})
        self.assertEqual(lengths[:6], [1, 1, 1, 10, 19, 1])
