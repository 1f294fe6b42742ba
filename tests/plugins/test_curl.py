"""curl and wget, against a server of the test's own on loopback. Host names come from the policy's `addresses`."""

import gzip
import json
import tempfile
import threading
import time
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

from program import vshvm


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path, self.headers, body))
        self.server.versions.append(self.request_version)
        path, _, query = self.path.partition("?")
        status, headers, reply = 200, {}, f"{self.command} {self.path} {body.decode()}\n".encode()
        if path.endswith("/go"):
            status, headers = 302, {"Location": unquote(query) or "go"}
        elif path.endswith("/login"):
            status, headers = 302, {"Location": "home", "Set-Cookie": "id=7"}
        elif path.endswith("/missing"):
            status = 404
        elif path.endswith("/flaky") and len(self.server.requests) < 2:
            status, reply = 503, b""
        elif path.endswith("/bomb"):
            headers, reply = {"Content-Encoding": "gzip"}, gzip.compress(bytes(5_000_000))
        elif path.endswith("/slow"):
            time.sleep(2)
            return
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(reply)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply * (self.command != "HEAD"))

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def log_message(self, *arguments):
        pass


class Network(unittest.TestCase):
    def setUp(self):
        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(server.shutdown)
        self.requests = server.requests = []
        self.versions = server.versions = []
        self.port = server.server_port
        self.origin = f"http://127.0.0.1:{self.port}"

    def run_with(self, script, *options, **network):
        """`$U` is the allowed prefix, and `$O` its origin."""
        path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "config.toml"
        network = {"urls": json.dumps([f"{self.origin}/api"]), "methods": '["GET", "HEAD", "POST", "PUT"]', **network}
        path.write_text("[network]\n" + "".join(f"{key} = {value}\n" for key, value in network.items()))
        variables = ["--env", f"O={self.origin}", "--env", f"U={self.origin}/api"]
        return vshvm("run", "--config", path, *variables, *options, "-c", script)

    def test_it_is_off_until_a_url_is_allowed(self):
        for plugin in ([], ["--plugin", "curl"]):
            self.assertIn("Couldn't connect", vshvm("run", *plugin, "-c", f"curl {self.origin}")[2])
            self.assertIn("no network access", vshvm("run", *plugin, "-c", f"curl http://site.test:{self.port}")[2])
        script = f"curl {self.origin}/a; curl -d x {self.origin}"
        refusal = "curl: (7) the sandbox's network policy does not allow the method POST\n"
        self.assertEqual(vshvm("run", "--allow-url", self.origin, "-c", script), (7, "GET /a \n", refusal))
        self.assertEqual(len(self.requests), 1)

    def test_bodies(self):
        script = r"""printf 'a\nb' >f; curl -d @f -d c $U; curl --data-binary @- $U <f; curl -T f $U/
            curl -G --data-urlencode 'q=a b&' $U; curl --json '{}' $U; curl -so /dev/null -F 'up=@f' $U"""
        expected = "POST /api ab&c\nPOST /api a\nb\nPUT /api/f a\nb\nGET /api?q=a+b%26 \nPOST /api {}\n"
        self.assertEqual(self.run_with(script), (0, expected, ""))
        self.assertEqual(self.requests[4][2]["Content-Type"], "application/json")
        self.assertIn(b'name="up"; filename="f"', self.requests[5][3])

    def test_output(self):
        script = r"""curl -O $U/one -o d/two --create-dirs $U/two; cat one d/two; curl -I $U | head -1
            curl -sL -o /dev/null -w '%{http_code} %{num_redirects}\n' $U/go?missing
            curl -fsS $U/missing; echo $?; curl -s -o no/dir $U; echo $?
            curl -f --max-redirs 3 -sL $U/go; echo $?"""
        expected = "GET /api/one \nGET /api/two \nHTTP/1.0 200 OK\r\n404 1\n22\n23\n47\n"
        self.assertEqual(self.run_with(script), (0, expected, "curl: (22) The requested URL returned error: 404\n"))

    def test_cookies_and_the_version(self):
        script = "curl -sL -c jar $U/login; curl -s --http1.0 --limit-rate 1M -b jar $U/again"
        self.assertEqual(self.run_with(script), (0, "GET /api/home \nGET /api/again \n", ""))
        self.assertEqual([headers["Cookie"] for _, _, headers, _ in self.requests], [None, "id=7", "id=7"])
        self.assertEqual(self.versions, ["HTTP/1.1", "HTTP/1.1", "HTTP/1.0"])

    def test_resolve_never_leaves_the_sandbox(self):
        script = f"curl -s --resolve '*:{self.port}:127.0.0.1' $U"
        self.assertEqual(self.run_with(script)[0], 7)
        self.assertEqual(self.requests, [])

    def test_retry(self):
        self.assertEqual(self.run_with("curl --retry 2 $U/flaky", "--seed", "1")[:2], (0, "GET /api/flaky \n"))

    def test_wget(self):
        script = "wget -q $U/a $U/a; ls; wget -qO- --post-data=x $U; wget -q $U/missing; echo $?; wget -q $O; echo $?"
        self.assertEqual(self.run_with(script), (0, "a\na.1\nPOST /api x\n8\n4\n", ""))

    def test_no_spelling_or_redirect_leaves_the_prefix(self):
        paths = ["s", "/../x", "/%2e%2E/x", "/..%2fx", "/%252e%252e/x", "/..;/x", r"/..\\x"]
        lines = [f"curl -s $U'{path}'" for path in paths] + [
            "curl -s $O@localhost:${O##*:}/api",
            "curl -sL $U/go?/x",
            "curl -sL $U/go?file:///etc/hostname",
            "curl -s -H 'Host: other' $U",
            r"curl -s -H $'A: b\r\n\r\nGET /x HTTP/1.1' $U",
            "curl -s -X 'GET /x' $U",
        ]
        _, out, _ = self.run_with("\n".join(f"{line} && echo passed" for line in lines))
        self.assertEqual(out, "")
        self.assertEqual({path.partition("?")[0] for _, path, _, _ in self.requests}, {"/api/go"})
        self.assertEqual(self.run_with("curl HTTP://127.0.0.1:${O##*:}/x/../%61pi/./a%2Fb")[1], "GET /api/a%2Fb \n")

    def test_a_private_address_has_to_be_named(self):
        url = f"http://site.test:{self.port}"
        site = {"urls": f'["{url}"]', "addresses": '{"site.test" = "127.0.0.1"}'}
        self.assertIn("leads to a private address", self.run_with(f"curl {url}", **site)[2])
        self.assertIn("Couldn't connect", self.run_with("curl $U", urls='["*"]')[2])
        self.assertEqual(self.requests, [])
        for named in ("site.test", "127.0.0.1"):
            self.assertEqual(self.run_with(f"curl {url}", **site, private_hosts=f'["{named}"]')[1], "GET / \n")

    def test_the_loopback_is_the_sandboxes_unless_the_policy_names_it(self):
        serve = rf"printf 'HTTP/1.1 200 OK\r\n\r\ninside\n' | nc -N -l {self.port} >/dev/null &"
        script = f"{serve} curl $U; curl localhost:{self.port}/api"
        self.assertEqual(self.run_with(script)[1], "GET /api \ninside\n")
        self.assertEqual(self.run_with(script, urls='["*"]', private_hosts='["127.0.0.1"]')[1], "GET /api \n" * 2)
        self.requests.clear()
        self.assertEqual(self.run_with(f"{serve} curl $U", urls='["*"]')[1], "inside\n")
        self.assertEqual(self.run_with(f"nc -z 127.0.0.1 {self.port} || : >/dev/tcp/127.0.0.1/{self.port}")[0], 1)
        self.assertEqual(self.requests, [])

    def test_each_hop_between_the_loopback_and_the_outside_is_checked(self):
        credentials = f'[{{url = "{self.origin}/api", header = "X-Key", value = "hunter2"}}]'
        script = r"""reply() { printf "HTTP/1.1 $1\r\n\r\n" | nc -N -l 81 >got & }
            reply "302 Found\r\nLocation: $U/a"; curl -sL localhost:81; wait
            reply "302 Found\r\nLocation: $O/other"; curl -sL localhost:81; echo $?; wait
            reply "200 OK"; curl -sL $U/go?http://localhost:81/back; wait; cat got"""
        out = self.run_with(script, credentials=credentials)[1]
        self.assertTrue(out.startswith("GET /api/a \n7\nGET /back HTTP/1.1\r\n"), out)
        self.assertNotIn("hunter2", out)
        self.assertEqual([path.partition("?")[0] for _, path, _, _ in self.requests], ["/api/a", "/api/go"])

    def test_the_plugin_adds_no_program(self):
        listing = "ls /usr/bin /usr/local/bin"
        self.assertEqual(self.run_with(listing), vshvm("run", "-c", listing))

    def test_credentials_go_only_to_their_prefix_and_are_never_shown(self):
        credentials = f'[{{url = "{self.origin}/api/private", header = "X-Key", value = "hunter2"}}]'
        _, out, err = self.run_with("curl -vL -H 'x-key: mine' $U/private/go?../open; env", credentials=credentials)
        self.assertEqual([headers.get_all("X-Key") for _, _, headers, _ in self.requests], [["hunter2"], ["mine"]])
        self.assertNotIn("hunter2", out + err)

    def test_a_response_is_limited_after_it_is_decompressed(self):
        status, _, err = self.run_with("curl --compressed -o f $U/bomb", max_response='"1M"')
        self.assertEqual(status, 63)
        self.assertIn("1048576 bytes", err)

    def test_a_slow_server_holds_up_nothing(self):
        script = "curl -s -m 0.05 $U/slow; echo $?; timeout 0.05 curl $U/slow; echo $?; curl $U/slow"
        self.assertEqual(self.run_with(script, "--limit", "time=1")[:2], (124, "28\n124\n"))
