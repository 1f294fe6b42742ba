"""The routes. Every answer is held to docs/openapi.json, and every operation there must be tried."""

import base64
import json
import random
import re
import socket
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import openapi_spec_validator
from server import Server, eventually
from sources import ROOT

SPEC = json.loads((ROOT / "docs/openapi.json").read_text())


def operation_of(method, path):
    for pattern, item in SPEC["paths"].items():
        if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", pattern), path.split("?")[0]):
            return item.get(method.lower())
    return None


def validate(value, schema):
    jsonschema.validate(value, {**schema, "components": SPEC["components"]})


class CheckedServer(Server):
    tried = set()

    def request(self, method, path, body=None, headers=None):
        answer = super().request(method, path, body, headers)
        operation = operation_of(method, path)
        if answer.status >= 400:
            validate(answer.json(), SPEC["components"]["schemas"]["Error"])
            return answer
        self.tried.add(operation["operationId"])
        if body is not None and not isinstance(body, bytes):
            validate(body, operation["requestBody"]["content"]["application/json"]["schema"])
        content = operation["responses"][str(answer.status)].get("content")
        if not content:
            assert not answer.body
        elif (kind := answer.headers.get_content_type()) in ("text/html", "text/plain", "application/octet-stream"):
            assert kind in content
        else:
            for line in [answer.body] if kind == "application/json" else filter(None, answer.body.split(b"\n")):
                validate(json.loads(line.removeprefix(b"data: ")), content[kind]["schema"])
        return answer


class Api(unittest.TestCase):
    def setUp(self):
        self.server = self.enterContext(CheckedServer())
        self.run_script, self.request = self.server.run, self.server.request

    def job(self, session, job, query=""):
        return self.request("GET", f"/session/{session}/jobs/{job}{query}").json()

    def ended(self, session, job):
        return eventually(lambda: (log := self.job(session, job))["state"] == "ended" and log)

    def test_a_result(self):
        result = self.run_script("cd /tmp; echo a; echo b >&2; echo c | less; exit 3")
        expected = {"output": "a\nb\nc\n", "stdout": "a\nc\n", "stderr": "b\n", "exit_code": 3, "cwd": "/tmp"}
        self.assertEqual(result, expected | {"pager": True, "error": "exit status 3"})
        self.assertEqual([self.run_script(":")[name] for name in ("pager", "error")], [False, ""])

    def test_every_field_of_a_request(self):
        result = self.run_script("cat; echo $V $2 $PWD", stdin="in\n", env={"V": "é"}, args=["a", "b"], cwd="/tmp")
        self.assertEqual(result["stdout"], "in\né b /tmp\n")
        late = self.run_script("echo a; sleep 9", timeout=0.05)
        self.assertEqual(late["limit"], "time")
        self.assertIn("exceeded; raise it with --timeout\n", late["stderr"])

    def test_any_bytes_come_back(self):
        generator = random.Random(1)
        for size in (1, 2, 3, 100, 300_000):
            data = generator.randbytes(size) + b"\xff"
            result = self.run_script("cat", stdin_base64=base64.b64encode(data).decode())
            self.assertEqual(base64.b64decode(result["stdout_base64"]), data)

    def test_sessions_keep_their_state_and_to_themselves(self):
        self.run_script("x=1; f() { echo f; }; cd /tmp; echo data > file", "a")
        self.assertEqual(self.run_script("echo $x; f; cat file", "a")["stdout"], "1\nf\ndata\n")
        for other in ("b", None):
            self.assertEqual(self.run_script("echo $x; ls /tmp", other)["stdout"], "\n")
        made = self.run_script(":", "new")["session_id"]
        listed = {each["id"]: each["cwd"] for each in self.request("GET", "/sessions").json()}
        self.assertEqual(listed, {"a": "/tmp", "b": "/home/user", made: "/home/user"})
        self.assertEqual(self.request("GET", "/health").json()["sessions"], 3)
        self.assertEqual([self.request("DELETE", "/session/a").status for _ in range(2)], [204, 404])
        self.assertEqual(self.run_script("echo $x", "a")["stdout"], "\n")

    def test_requests_to_one_session_take_turns(self):
        with ThreadPoolExecutor(8) as pool:
            counts = pool.map(
                lambda _: int(self.run_script("m=$n; sleep .001; echo $((n = m + 1))", "s")["stdout"]), range(40)
            )
        self.assertEqual(sorted(counts), list(range(1, 41)))

    def test_input_is_a_pipe_only_if_it_is_given(self):
        script = "test -p /dev/stdin"
        statuses = [self.run_script(script, **fields)["exit_code"] for fields in ({}, {"stdin": ""})]
        self.assertEqual(statuses, [1, 0])

    def test_a_fresh_start_is_never_silent(self):
        self.assertEqual([self.run_script(":", "s").get("is_new") for _ in range(2)], [True, None])
        answer = self.run_script(":", "new")
        self.assertIn(answer["session_id"], answer["warning"])

    def test_fork(self):
        self.run_script("x=1; echo a > f", "a")
        copy = self.request("POST", "/session/a/fork").json()["session_id"]
        self.assertEqual(self.run_script("echo $x; x=2; echo b >> f; cat f", copy)["stdout"], "1\na\nb\n")
        self.assertEqual(self.run_script("echo $x; cat f", "a")["stdout"], "1\na\n")
        self.assertEqual(
            [self.request("POST", "/session/a/fork", {"session_id": "b"}).status for _ in range(2)], [200, 409]
        )

    def test_snapshot(self):
        self.run_script(r"x=1; cd /tmp; printf '\377' > f", "a")
        snapshot = self.request("GET", "/session/a/snapshot").json()
        for name in ("new", "b"):
            made = self.request("POST", f"/session/{name}/snapshot", snapshot).json()["session_id"]
            self.assertEqual(self.run_script("echo $x; xxd -p f", made)["stdout"], "1\nff\n")
        damaged = snapshot | {"snapshot": snapshot["snapshot"][:-12]}
        self.assertIn("damaged", self.request("POST", "/session/a/snapshot", damaged).json()["error"])
        self.assertEqual(self.run_script("echo $x", "a")["stdout"], "1\n")

    def test_files_go_in_and_come_out(self):
        data = random.Random(2).randbytes(200_000)
        self.assertEqual(self.request("PUT", "/session/s/file?path=in/a+b%2B&mode=750", data).status, 204)
        self.assertEqual(self.run_script("cp 'in/a b+' copy; ln -s copy link", "s")["exit_code"], 0)
        self.assertEqual(self.request("GET", "/session/s/file?path=/home/user/link").body, data)
        entries = self.request("GET", "/session/s/files?path=in").json()
        self.assertEqual(entries, [{"name": "a b+", "kind": "file", "size": len(data), "mode": 0o750}])
        kinds = [entry["kind"] for entry in self.request("GET", "/session/s/files").json()]
        self.assertEqual(kinds, ["file", "directory", "symlink"])
        for method, path, status in [
            ("GET", "/session/s/file?path=none", 404),
            ("GET", "/session/other/file?path=copy", 404),
            ("GET", "/session/s/file?path=/etc/shadow", 403),
            ("GET", "/session/s/file?path=in", 400),
            ("GET", "/session/s/file", 400),
            ("PUT", "/session/s/file?path=f&mode=rw", 400),
            ("GET", "/session/s/diff?since=other", 404),
        ]:
            self.assertEqual(self.request(method, path).status, status, path)

    def test_the_diff_of_a_session(self):
        self.run_script("echo 1 >a", "s")
        self.request("POST", "/session/s/fork", {"session_id": "kept"})
        self.run_script("echo 2 >b", "s")
        whole = self.request("GET", "/session/s/diff?root=/home/user").json()
        self.assertEqual([change["path"] for change in whole["changes"]], ["/home/user/a", "/home/user/b"])
        self.assertEqual(self.run_script("patch -sp1; cat a b", stdin=whole["patch"])["stdout"], "1\n2\n")
        later = self.request("GET", "/session/s/diff?since=kept").json()
        self.assertEqual(later["changes"], [{"action": "added", "path": "/home/user/b", "kind": "file"}])

    def test_a_patch_that_is_not_utf8_never_comes_as_text(self):
        self.run_script(r"printf 'caf\351\n' >a", "s")
        diff = self.request("GET", "/session/s/diff").json()
        self.assertNotIn("patch", diff)
        self.assertIn(b"+caf\xe9\n", base64.b64decode(diff["patch_base64"]))

    def test_analysis_knows_the_session_and_runs_nothing(self):
        self.run_script("cd /tmp", "s")
        found = self.request("POST", "/analyze", {"script": "gcc >log"}, {"X-Session-ID": "s"}).json()
        self.assertEqual((found["missing"], found["writes"]), (["gcc"], ["/tmp/log"]))
        self.assertEqual(self.run_script("ls", "s")["stdout"], "")

    def test_what_is_lacking_goes_to_the_client_and_not_to_the_streams(self):
        result = self.run_script("gcc 2>/dev/null")
        self.assertEqual((result["output"], result["unsupported"]), ("", ["gcc"]))
        self.assertIn("host programs", result["hints"][0])

    def test_a_whole_url_as_target_and_empty_lines_before_it(self):
        def answer_to(url):
            with socket.create_connection(("127.0.0.1", self.server.ports["http"])) as connection:
                connection.sendall(f"\r\n\r\nGET {url} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
                return connection.recv(4096).decode()

        answer = answer_to(f"http://{self.server.address}/health")
        self.assertRegex(answer, r"^HTTP/1.1 200 OK\r\nDate: \w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT\r\n")
        self.assertRegex(answer_to("http://elsewhere.invalid/sessions"), "^HTTP/1.1 403")

    def test_streams(self):
        body = {"script": r"printf 'a\303'; sleep .05; printf '\251'; echo b >&2; false", "stream": True}
        for accept in ("*/*", "text/event-stream"):
            lines = self.request("POST", "/run", body, {"Accept": accept}).body.split(b"\n")
            *output, last = [json.loads(line.removeprefix(b"data: ")) for line in lines if line]
            self.assertEqual((output, last["exit_code"]), ([{"stdout": "a"}, {"stdout": "é"}, {"stderr": "b\n"}], 1))

    def test_curl_gets_output_while_the_script_runs(self):
        body = json.dumps({"script": "echo first; sleep 1000", "stream": True})
        command = ["curl", "-sN", "--noproxy", "*", "-H", "X-Session-ID: s", "-d", body, f"{self.server.address}/run"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as curl:
            self.assertEqual(json.loads(curl.stdout.readline()), {"stdout": "first\n"})
            self.request("DELETE", "/session/s")
            self.assertEqual(json.loads(curl.stdout.readlines()[-1])["limit"], "cancelled")

    def test_a_background_job_has_its_own_output(self):
        self.run_script('x="it\'s"; mkfifo go', "s")
        job = self.run_script("echo \"$x\" 'a'; read < go; echo b >&2; exit 4", "s", background=True)["job"]["id"]
        eventually(lambda: self.job("s", job)["stdout"])
        self.assertEqual(self.run_script("echo > go; wait", "s")["output"], "")
        log = self.ended("s", job)
        self.assertEqual([log[name] for name in ("stdout", "stderr", "exit_code")], ["it's a\n", "b\n", 4])
        self.assertEqual(self.job("s", job, "?stdout_offset=5")["stdout"], "a\n")

    def test_jobs_of_the_shell_go_on_between_requests(self):
        first, second = self.run_script("(sleep .05; echo a | tee f) & echo $!; sleep 1000 & echo $!", "s")[
            "stdout"
        ].split()
        self.assertEqual(self.ended("s", first)["stdout"], "a\n")
        states = [(job["id"], job["state"]) for job in self.request("GET", "/session/s/jobs").json()]
        self.assertEqual(states, [(int(first), "ended"), (int(second), "running")])
        self.request("DELETE", f"/session/s/jobs/{second}?signal=15")
        self.assertEqual(self.ended("s", second)["exit_code"], 143)
        self.assertEqual(self.request("GET", "/session/s/jobs/1").status, 404)

    def test_a_job_keeps_the_end_of_its_output(self):
        started = self.run_script("seq 1000000", background=True)
        log = self.ended(started["session_id"], started["job"]["id"])
        self.assertTrue(log["stdout"].endswith("\n1000000\n"))
        self.assertEqual((log["stdout_start"] + len(log["stdout"]), log["stdout_end"]), (6888896, 6888896))
        self.assertLess(len(log["stdout"]), 3 << 20)

    def test_wrong_requests_name_the_cause(self):
        for body, cause in [
            (b"", "needs a script"),
            (b"{", "not JSON"),
            (b"[]", "object"),
            (b"[" * 100_000, "not JSON"),
            (b'{"script": 1}', "script must be a string"),
            (b'{"script": ":", "cmd": 1}', "no option 'cmd'"),
            (b'{"script": ":", "limits": {"time": 99}}', "no option 'limits'"),
            (b'{"script": ":", "env": {"a=b": ""}}', "a=b"),
            (b'{"script": ":", "cwd": "/none"}', "/none"),
            (b'{"script": ":", "background": true, "stream": true}', "no other field"),
        ]:
            answer = self.request("POST", "/run", body)
            self.assertEqual(answer.status, 400)
            self.assertIn(cause, answer.json()["error"])
        self.assertIn("session id", self.run_script(":", "../x")["error"])
        self.assertEqual([self.request("GET", path).status for path in ("/run", "/none", "/session")], [405, 404, 404])
        self.assertEqual(self.request("POST", "/run", b'\xef\xbb\xbf{"script": ":"}\r\n').status, 200)

    def test_metrics(self):
        self.run_script("sleep 9", "s", timeout=0.01)
        lines = self.request("GET", "/metrics").body.decode().splitlines()
        samples = {name: float(value) for name, value in (line.split() for line in lines if line[0] != "#")}
        for name in ("vshvm_sessions", 'vshvm_limits_hit_total{limit="time"}', 'vshvm_run_seconds_bucket{le="+Inf"}'):
            self.assertEqual(samples[name], 1)

    def test_the_description_is_valid_and_served(self):
        openapi_spec_validator.validate(SPEC)
        self.assertEqual(self.request("GET", "/openapi.json").json(), SPEC)
        self.assertIn("frame-ancestors 'none'", self.request("GET", "/").headers["Content-Security-Policy"])


class Coverage(unittest.TestCase):
    """It runs after Api, in the order of their names."""

    def test_every_operation_was_tried(self):
        operations = [each for item in SPEC["paths"].values() for each in item.values() if "operationId" in each]
        self.assertEqual({each["operationId"] for each in operations} - CheckedServer.tried, {"terminal"})
