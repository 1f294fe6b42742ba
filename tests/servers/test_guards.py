"""What keeps a server safe and up."""

import contextlib
import http.client
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from program import vshvm
from server import Server, eventually

ECHO = {"script": "echo hi"}


def connect(server):
    return socket.create_connection(("127.0.0.1", server.ports["http"]), timeout=30)


def exchange(server, data):
    with connect(server) as connection:
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        return connection.makefile("rb").read()


def session_count(server):
    return server.request("GET", "/health").json()["sessions"]


class Access(unittest.TestCase):
    @unittest.skipUnless(os.geteuid() == 0, "only root can be another user")
    def test_without_a_key_only_its_own_user_is_admitted(self):
        def status_for_nobody(server, path, *options):
            command = ["curl", "-q", "--noproxy", "*", "-so", "/dev/null", "-w", "%{http_code}", *options]
            return subprocess.check_output([*command, server.address + path], user=65534, cwd="/", text=True)

        upgrade = ["-H", "Connection: Upgrade", "-H", "Upgrade: websocket"]
        for switch in ("", "plain"):  # Each has its own way to ask the kernel.
            with Server(env={"VSHVM_SWITCH": switch}) as server:
                self.assertEqual(status_for_nobody(server, "/run", "-d", '{"script": ":"}'), "403")
                self.assertEqual(status_for_nobody(server, "/terminal", *upgrade), "403")
                self.assertEqual(status_for_nobody(server, "/health"), "200")
                self.assertEqual(server.run("echo hi")["stdout"], "hi\n")
        with Server("--api-key", "k") as server:
            self.assertEqual(status_for_nobody(server, "/sessions", "-H", "X-API-Key: k"), "200")

    def test_unsafe_or_wrong_options_are_refused_at_the_start(self):
        for options, cause in [
            (["--addr", "0.0.0.0:0"], "not a loopback address"),
            (["--addr", ":0"], "not a loopback address"),
            (["--addr", "127.0.0.1:0", "--cors-origin", "*"], "needs --api-key"),
            (["--addr", "127.0.0.1:0", "--cors-origin", "example.com"], "expected an origin"),
            (["--addr", "8080"], "expected an address"),
            (["--api-key", ""], "cannot be empty"),
            (["--timeout", "soon"], "needs a time"),
            (["--mount", "/no/such/folder:/m"], "No such file"),
        ]:
            status, _, err = vshvm("serve", *options)
            self.assertEqual(status, 2)
            self.assertIn(cause, err)

    def test_the_key(self):
        for options, env in [(["--api-key", "s3cret"], {}), ([], {"VSHVM_API_KEY": "s3cret"})]:
            with Server(*options, env=env) as server:
                for headers, status in [
                    ({}, 401),
                    ({"Authorization": "Bearer s3cre"}, 401),
                    ({"Authorization": "Bearer s3cret"}, 200),
                    ({"X-API-Key": "s3cret"}, 200),
                ]:
                    self.assertEqual(server.request("POST", "/run", ECHO, headers).status, status)
                statuses = [server.request("GET", path).status for path in ("/", "/health", "/metrics", "/terminal")]
                self.assertEqual(statuses, [200, 200, 401, 401])
                seen = server.request("POST", "/run", {"script": "set"}, {"X-API-Key": "s3cret"}).body
                self.assertNotIn(b"s3cret", seen + Path(f"/proc/{server.process.pid}/cmdline").read_bytes())
            self.assertNotIn("s3cre", server.log)

    def test_other_sites_are_refused(self):
        with Server("--cors-origin", "https://friend.example", "--allow-host", "proxy.example") as server:
            for headers, status in [
                ({"Origin": "https://other.example"}, 403),
                ({"Origin": "null"}, 403),
                ({"Origin": "http://127.0.0.1:1"}, 403),
                ({"Host": "other.example", "Origin": "http://other.example"}, 403),
                ({"Host": "127.0.0.1.other.example"}, 403),
                ({"Origin": f"http://{server.address}"}, 200),
                ({"Host": "localhost:9"}, 200),
                ({"Host": "proxy.example", "Origin": "https://proxy.example"}, 200),
            ]:
                answer = server.request("POST", "/run", ECHO, headers)
                self.assertEqual(
                    (answer.status, answer.headers["Access-Control-Allow-Origin"]), (status, None), headers
                )
            for method, status in [("OPTIONS", 204), ("POST", 200)]:
                answer = server.request(method, "/run", ECHO, {"Origin": "https://friend.example"})
                self.assertEqual(
                    (answer.status, answer.headers["Access-Control-Allow-Origin"]), (status, "https://friend.example")
                )


class Protocol(unittest.TestCase):
    def test_chunks_pipelines_and_old_clients(self):
        with Server() as server:
            chunked = b"POST /run HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
            chunked += b'5\r\n{"scr\r\nf\r\nipt":"echo hi"}\r\n0\r\n\r\n'
            answers = exchange(server, chunked + b"HEAD /health HTTP/1.1\r\n\r\nGET /health HTTP/1.0\r\n\r\n")
            self.assertEqual([answers.count(part) for part in (b"HTTP/1.1 200", b'"stdout":"hi', b"uptime")], [3, 1, 1])

    def test_what_is_too_large_or_not_http(self):
        with Server("--max-request", "1K") as server:
            self.assertIn("--max-request", server.run(":" * 5_000_000)["error"])
            for data, status in [
                (b"\0\1\2\r\n\r\n", b"400"),
                (b"POST /run HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n{}", b"400"),
                (b"POST /run HTTP/1.1\r\nContent-Length: 9\r\n\r\n{", b"408"),
                (b"POST /run HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nfffff\r\n", b"413"),
                (b"GET / HTTP/1.1\r\nA: " + b"a" * 100_000, b"431"),
            ]:
                self.assertEqual(exchange(server, data).split()[1], status)
            self.assertEqual(server.run("echo hi")["stdout"], "hi\n")


class Limits(unittest.TestCase):
    def test_sessions_are_limited_and_expire(self):
        with Server("--max-sessions", "2") as server:
            errors = [server.run(":", name)["error"] for name in "abac"]
            self.assertEqual(errors[:3], ["", "", ""])
            self.assertIn("--max-sessions", errors[3])
        with Server("--session-ttl", "100ms") as server:
            self.assertEqual(server.run("sleep .6; echo kept", "a")["stdout"], "kept\n")
            eventually(lambda: session_count(server) == 0)

    def test_scripts_and_jobs_run_out_of_time(self):
        with Server("--timeout", "100ms", "--job-timeout", "300ms") as server:
            self.assertEqual(server.run("while :; do :; done", "s", timeout=1000)["limit"], "time")
            job = server.run("trap '' TERM; while :; do :; done", "s", background=True)["job"]["id"]
            log = eventually(
                lambda: (log := server.request("GET", f"/session/s/jobs/{job}").json())["exit_code"] and log
            )
            self.assertIn("longer than", log["stderr"])

    def test_total_memory(self):
        with Server("--max-memory", "100M") as server:
            server.run("x=kept", "small")
            self.assertEqual(server.run("head -c 200M /dev/urandom > f; sleep 20", "large")["limit"], "cancelled")
            server.request("DELETE", "/session/large")
            eventually(lambda: server.run("echo $x", "small").get("stdout") == "kept\n")

    def test_silent_clients_make_room(self):
        with Server("--max-connections", "4") as server:
            for _ in range(4):
                self.enterContext(connect(server)).sendall(b"GET / HT")
            time.sleep(0.3)
            self.assertEqual(server.run("echo hi")["stdout"], "hi\n")

    def test_runaways_hold_up_nobody_else(self):
        with ThreadPoolExecutor(8) as pool, Server("--timeout", "unlimited") as server:
            loops = [pool.submit(server.run, "while :; do :; done & while :; do :; done", f"s{n}") for n in range(8)]
            eventually(lambda: session_count(server) == 8)
            self.assertEqual(server.run("echo hi", "other")["stdout"], "hi\n")
            for n in range(8):
                server.request("DELETE", f"/session/s{n}")
            self.assertEqual({loop.result()["limit"] for loop in loops}, {"cancelled"})


class Lifetime(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_sigterm_drains(self):
        with ThreadPoolExecutor() as pool, Server() as server, connect(server):
            slow = pool.submit(server.run, "sleep 1000 & sleep .5; echo done", "s")
            eventually(lambda: session_count(server))
            self.assertEqual((server.stop(), slow.result()["stdout"]), (0, "done\n"))

    def test_sessions_survive_a_restart(self):
        (self.folder / "host").mkdir()
        (self.folder / "host/f").write_text("host\n")
        options = [
            "--state-dir",
            self.folder / "state",
            "--mount",
            f"{self.folder}/host:/m",
            "--cwd",
            "/m",
            "--env",
            "V=0",
        ]
        with Server(*options) as server:
            server.run("echo changed >> f; V=1; cd /tmp", "a")
            server.run(":", "gone")
            eventually((self.folder / "state/gone.snapshot").exists)
            server.request("DELETE", "/session/gone")
            self.assertIn("in use", vshvm("serve", "--addr", "127.0.0.1:0", *options)[2])
            self.assertEqual(server.stop(), 0)
        (self.folder / "state/bad.snapshot").write_text("damaged")
        with Server(*options) as server:
            self.assertEqual(server.run("cat /m/f; echo $V $PWD", "a")["stdout"], "host\nchanged\n1 /tmp\n")
            self.assertEqual(session_count(server), 1)
            self.assertEqual([path.read_text() for path in self.folder.glob("state/bad*")], ["damaged"])
            server.run("x=saved", "b")
            eventually((self.folder / "state/b.snapshot").exists)
            server.stop(signal.SIGKILL)
        with Server(*options) as server:
            self.assertEqual(server.run("echo $x", "b")["stdout"], "saved\n")
        self.assertEqual((self.folder / "state/a.snapshot").stat().st_mode & 0o777, 0o600)

    def test_a_session_whose_memory_is_full_survives_a_restart(self):
        options = ["--state-dir", self.folder, "--limit", "memory=8M"]
        with Server(*options) as server:
            self.assertEqual(server.run("echo keep >notes; yes >big", "a")["limit"], "memory")
            self.assertEqual(server.stop(), 0)
        with Server(*options) as server:
            self.assertEqual(server.run("rm big; cat notes", "a")["output"], "keep\n")

    def test_a_failed_save_is_told_to_the_client_and_again_at_the_restart(self):
        (self.folder / "host/d").mkdir(parents=True)
        options = ["--state-dir", self.folder / "state", "--limit", "memory=2M", "--mount", f"{self.folder}/host:/m"]
        with Server(*options) as server:
            server.run("x=old", "a")
            eventually((self.folder / "state/a.snapshot").exists)
            (self.folder / "host/d/big").write_bytes(b"x" * (3 << 20))
            server.run("mv /m/d /m/moved", "a")
            self.assertIn("could not be saved", eventually(lambda: server.run("x=new", "a").get("warning")))
            self.assertEqual(server.stop(), 1)
            self.assertIn("cannot save the session a", server.log)
        with Server(*options) as server:
            self.assertIn("back at an older state", server.log)
            self.assertEqual(server.run("echo $x", "a")["output"], "old\n")

    def test_only_the_changes_to_a_mount_are_saved(self):
        host = self.folder / "host"
        for name in ("big", "gone", "same", "d/edited", "d/kept", "old/f", "remade/stale", "linked/f"):
            (host / name).parent.mkdir(parents=True, exist_ok=True)
            (host / name).write_text("x" * (5 << 20) if name == "big" else name + "\n")
        (self.folder / "real").mkdir()
        (self.folder / "real/f").write_text("precious")
        options = ["--state-dir", self.folder / "state", "--mount", f"{self.folder}/real:/real:rw"]
        options += ["--mount", f"{host}:/m", "--mount", f"{host}:/ro:ro", "--cwd", "/m"]
        show = "find . -path ./linked -prune -o -type f -printf '%p %m %n %s\\n' | sort; cat d/edited"
        with Server(*options) as server:
            changes = "rm -r gone remade linked/f; mkdir remade; echo 2 >>d/edited; chmod 700 d/kept; mv old new"
            before = server.run(f"{changes}; echo >one; ln one d/two; {show}", "s")["output"]
            self.assertEqual(server.stop(), 0)
        self.assertLess((self.folder / "state/s.snapshot").stat().st_size, 100_000)
        (host / "linked").rename(self.folder / "elsewhere")
        (host / "linked").symlink_to("/real")
        for _ in range(2):
            with Server(*options) as server:
                self.assertEqual(server.run(show, "s")["output"], before)
                self.assertEqual(server.stop(), 0)
        self.assertEqual((self.folder / "real/f").read_text(), "precious")

    def test_a_request_that_is_still_running_is_saved(self):
        (self.folder / "host").mkdir()
        for name in ("gone", "kept"):
            (self.folder / "host" / name).touch()
        saved = self.folder / "state/s.snapshot"
        options = ["--state-dir", saved.parent, "--mount", f"{self.folder}/host:/m"]
        with Server(*options) as server:
            server.run("cd /m; x=earlier$((1 + 1))", "s")
            eventually(lambda: saved.exists() and b"earlier2" in saved.read_bytes())
            connection = self.enterContext(contextlib.closing(http.client.HTTPConnection(server.address)))
            script = {"script": "rm gone; echo written$((1 + 1)) >f; sleep 1000"}
            connection.request("POST", "/run", json.dumps(script), {"X-Session-ID": "s"})
            eventually(lambda: b"written2" in saved.read_bytes())
        with Server(*options) as server:
            self.assertEqual(server.run("echo $x $(<f) *", "s")["output"], "earlier2 written2 f kept\n")

    def test_saving_is_not_charged_to_the_session(self):
        def memory_after(script):
            used = []
            for number in range(1000, 1006):
                server.run(script.format(number), "s")
                eventually(lambda mark=f"saved{number}": mark.encode() in saved.read_bytes())
                used.append(server.request("GET", "/sessions").json()[0]["memory"])
            return used[-1] - used[1]

        saved = self.folder / "s.snapshot"
        with Server("--state-dir", self.folder) as server:
            server.run(":", "s")
            eventually(saved.exists)
            self.assertLess(memory_after("echo saved{} >f"), 2000)
            self.assertLess(memory_after("echo saved{} >f; sleep 0.4"), 50_000)

    def test_changes_to_an_overlay_are_not_lost_to_a_start_without_it(self):
        (self.folder / "host").mkdir()
        for name in ("gone", "kept"):
            (self.folder / "host" / name).touch()
        state, mount = ["--state-dir", self.folder / "state"], f"{self.folder}/host:/m"
        with Server(*state, "--mount", mount, "--mount", f"{self.folder}/host:/unchanged") as server:
            server.run("rm /m/gone; touch /m/added; ls /unchanged", "s")
            self.assertEqual(server.stop(), 0)
        for other in ([], ["--mount", mount + ":ro"], ["--mount", mount + ":rw"]):
            with self.assertRaisesRegex(RuntimeError, "changes to an overlay at /m"), Server(*state, *other):
                pass
        with Server(*state, "--mount", mount) as server:
            self.assertEqual(server.run("ls /m", "s")["output"], "added\nkept\n")

    def test_a_session_file_of_format_1_opens(self):
        (self.folder / "host").mkdir()
        for name in ("gone", "kept"):
            (self.folder / "host" / name).write_text(name + "\n")
        shutil.copy(Path(__file__).with_name("format-1.session"), self.folder / "s.snapshot")
        with Server("--state-dir", self.folder, "--mount", f"{self.folder}/host:/m") as server:
            self.assertEqual(server.run("echo $x; cat /m/*", "s")["output"], "first\nadded\nkept\n")

    def test_a_restart_keeps_an_overlay_inside_a_volume_and_a_fork_of_both(self):
        (self.folder / "host").mkdir()
        options = ["--state-dir", self.folder / "state", "--volume", self.folder / "v"]
        options += ["--mount", f"{self.folder}/host:/home/user/a/m"]
        with Server(*options) as server:
            server.run("echo 1 | tee f a/m/f", "s")
            server.request("POST", "/session/s/fork", {"session_id": "fork"})
            server.run("echo 2 >> f", "fork")
            server.stop()
        with Server(*options) as server:
            self.assertEqual(server.run("echo 3 >> f; cat f a/m/f", "s")["output"], "1\n3\n1\n")
            self.assertEqual(server.run("cat f a/m/f", "fork")["output"], "1\n2\n1\n")
            self.assertEqual(server.run("cat f; ls a/m")["output"], "1\n3\n")

    def test_a_restart_runs_no_program_that_a_script_has_replaced(self):
        for name in ("outer", "inner"):
            (self.folder / name).mkdir()
        (self.folder / "outer/.env").write_text("secret")
        (self.folder / "config.toml").write_text('hidden = ["/w/.env"]')
        options = ["--config", self.folder / "config.toml", "--state-dir", self.folder / "state"]
        options += ["--mount", f"{self.folder}/outer:/w:rw", "--mount", f"{self.folder}/inner:/w/in"]
        with Server(*options) as server:
            server.run("echo n >/w/in/new; sudo mv /usr/bin/cp /cp; printf '#!/cp /w/.env\\n' >/tmp/cp", "s")
            self.assertEqual(server.run("sudo install /tmp/cp /usr/bin", "s")["exit_code"], 0)
            server.stop()
        with Server(*options) as server:
            self.assertEqual(server.run("ls -A /w/in", "s")["output"], "new\n")

    def test_the_rc_file_runs_on_first_use(self):
        (self.folder / "vshvm").mkdir()
        (self.folder / "vshvm/rc").write_bytes(b"\xef\xbb\xbfecho noise\r\n((++n))\r\n")
        with Server(env={"XDG_CONFIG_HOME": str(self.folder)}) as server:
            self.assertEqual([server.run("echo $n", name)["output"] for name in ("a", "a", None)], ["1\n"] * 3)
