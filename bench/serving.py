"""A load test of `vshvm serve` with wrk, on loopback. It also serves the other benchmarks that need a server."""

import http.client
import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

VSHVM = Path(__file__).resolve().parents[1] / "build/vshvm"
SESSIONS, SECONDS, ROUNDS = 10_000, 5, 3

REQUESTS = f"""
local requests, turn = {{}}, 0
function init()
  for n = 1, {SESSIONS} do
    requests[n] = wrk.format("POST", "/run", {{["X-Session-ID"] = "s" .. n}}, '{{"script": "echo hi"}}')
  end
end
function request()
  turn = (turn + 7919) % {SESSIONS}
  return requests[turn + 1]
end
"""


@contextmanager
def serve(*options: str) -> Iterator[http.client.HTTPConnection]:
    with subprocess.Popen([VSHVM, "serve", "--addr", "127.0.0.1:0", *options], stderr=subprocess.PIPE) as server:
        assert server.stderr
        try:
            yield http.client.HTTPConnection("127.0.0.1", int(server.stderr.readline().rsplit(b":", 1)[1]))
        finally:
            server.terminate()


def run(server: http.client.HTTPConnection, script: str, *arguments: str, session: str = "s") -> str:
    server.request("POST", "/run", json.dumps({"script": script, "args": arguments}), {"X-Session-ID": session})
    answer = json.load(server.getresponse())
    assert not answer["stderr"], answer
    return str(answer["stdout"])


def gauge(server: http.client.HTTPConnection, name: str) -> int:
    server.request("GET", "/metrics")
    return int(re.findall(rf"^{name} (\d+)", server.getresponse().read().decode(), re.MULTILINE)[0])


def rate(*words: str) -> float:
    report = subprocess.check_output(["wrk", "-t1", "-c32", f"-d{SECONDS}", *words], text=True)
    assert "Non-2xx" not in report and "errors" not in report, report
    return float(re.findall(r"Requests/sec: *(\S+)", report)[0])


def main() -> None:
    with serve() as server, tempfile.NamedTemporaryFile("w") as script:
        print(REQUESTS, file=script, flush=True)
        for number in range(SESSIONS):
            assert run(server, "echo hi", session=f"s{number + 1}") == "hi\n"
        address = f"http://127.0.0.1:{server.port}"
        print("| Sessions | `GET /health` | `POST /run` | Share | Memory |\n|--:|--:|--:|--:|--:|")
        for _ in range(ROUNDS):
            health, runs = rate(f"{address}/health"), rate("-s", script.name, address)
            sessions, memory = gauge(server, "vshvm_sessions"), gauge(server, "process_resident_memory_bytes")
            print(f"| {sessions:,} | {health:,.0f}/s | {runs:,.0f}/s | {runs / health:.2f} | {memory / 1e6:.0f} MB |")


if __name__ == "__main__":
    main()
