import asyncio
import gc
import tempfile
import time
import unittest
import weakref
from pathlib import Path

from vshvm import BuildError, Gaps, Image, Mount, Sandbox, SandboxError


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


class Containers(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def start(self, dockerfile=None, **options):
        if dockerfile:
            (self.folder / "Dockerfile").write_text(dockerfile)
            options["dockerfile"] = self.folder
        return self.enterContext(Image(**options).start())

    def test_only_files_last(self):
        container = self.start(env={"A": "1"}, cwd="/w", files={"f": "x"})
        container.run("cd /; export A=2; f() { :; }; echo y >>/w/f")
        self.assertEqual(container.run("echo $A $PWD $(type -t f) $(<f)").stdout, "1 /w xy\n")
        self.assertEqual(container.run(["printf", "%s|", "a b", "$A"]).stdout, "a b|$A|")

    def test_containers_of_one_image_share_nothing(self):
        image = Image(base=Sandbox(files={"f": "1\n"}))
        image.start().run("echo 2 >f")
        self.assertEqual(image.start().run("cat f").stdout, "1\n")

    def test_a_dockerfile_on_a_base(self):
        dockerfile = "FROM debian\nRUN useradd -mG root ann && cat /f >/g\nUSER ann\nENV HOME=/elsewhere\n"
        container = self.start(dockerfile, base=Sandbox(files={"/f": "x"}))
        script = "echo $(id -Gn) $HOME $(</g)"
        self.assertEqual(container.run(script, user="root").stdout, "root /root x\n")
        self.assertEqual(container.run(script).stdout, "ann root /elsewhere x\n")
        self.assertRaises(PermissionError, container.files().write, "/g", "")
        self.assertRaisesRegex(SandboxError, "nobody-here", container.run, "true", user="nobody-here")

    def test_an_account_with_a_group(self):
        container = self.start(user="7:8")
        container.run("true", user="root")
        self.assertEqual(container.run("id -u; id -g").stdout, "7\n8\n")

    def test_the_entry_point_and_jobs_run_between_commands(self):
        entry = "while [ ! -e /go ]; do sleep 0.01; done; touch /went; sleep 1000"
        container = self.start(f'FROM debian\nENTRYPOINT ["bash", "-c", "({entry}) & exec \\"$@\\"", "-"]\n')
        container.files().write("/go", "")
        self.assertTrue(eventually(lambda: container.files().exists("/went")))
        pid = container.run("sleep 2000 & echo $!", user="65534").stdout.strip()
        self.assertEqual(container.run(f"ps -o args= {pid}").stdout, "sleep 2000\n")

    def test_a_job_does_not_keep_its_container(self):
        container = Image().start()
        container.run("sleep 1000 &")
        reference = weakref.ref(container)
        del container
        self.assertTrue(eventually(lambda: gc.collect() >= 0 and reference() is None))

    def test_commands_overlap_and_are_cancelled(self):
        async def main(container):
            waiting = asyncio.create_task(container.arun("touch a; until [ -e b ]; do sleep 0.01; done; echo $A"))
            await container.arun("until [ -e a ]; do sleep 0.01; done; touch b")
            with self.assertRaises(TimeoutError):
                await asyncio.wait_for(container.arun("exec 3>lock; flock 3; sleep 1000"), 0.2)
            return (await waiting).stdout, (await container.arun("flock lock echo free", timeout=60)).stdout

        self.assertEqual(asyncio.run(main(self.start(env={"A": "1"}))), ("1\n", "free\n"))

    def test_writes_reach_a_mount_and_a_volume(self):
        volume = str(self.folder / "notes.db")
        self.start(mounts=[Mount(self.folder, "/m", "rw")], volume=volume).run("echo a >/m/f; echo b >note")
        self.assertEqual((self.folder / "f").read_text(), "a\n")
        self.assertEqual(self.start(volume=volume).run("cat note").stdout, "b\n")

    def test_time_is_limited_only_on_request(self):
        self.assertIsNone(self.start().sandbox._limits["time"])
        with self.assertLogs("vshvm"):
            self.assertEqual(self.start(limits={"time": 0.1}).run("sleep 1000", timeout=2000).limit, "time")

    def test_each_gap_is_told_once(self):
        with self.assertLogs("vshvm") as logs:
            container = self.start("FROM debian\nRUN gcc || true\n", limits={"output": 1000})
            container.run("gcc 2>&-; (sleep 0.05; cargo 2>&-) &")
            self.assertTrue(eventually(lambda: "cargo" in container.gaps.unsupported))
            container.run("yes")
        self.assertEqual((container.gaps, len(logs.output)), (Gaps(["gcc", "cargo"], ["output"]), 3))

    def test_mistakes(self):
        self.assertRaisesRegex(TypeError, "plugin", Image, plugin=["git"])
        self.assertRaisesRegex(SandboxError, "cannot be given plugins", Image, base=Sandbox(), plugins=["git"])
        self.assertRaisesRegex(SandboxError, "one name", Image, image="debian\nRUN true")
        self.assertRaisesRegex(BuildError, "^alpine: ", Image(image="alpine").start, on_gap=lambda *_: None)
        container = self.start()
        container.close()
        self.assertRaisesRegex(SandboxError, "closed", container.run, "true")
