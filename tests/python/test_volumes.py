import asyncio
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import vshvm
from vshvm import Mount, Sandbox, SandboxError, Volume


def run_python(program, folder):
    return subprocess.run([sys.executable, "-c", program], cwd=folder, stdout=subprocess.PIPE, check=True, timeout=60)


class Volumes(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.path = self.folder / "notes.db"

    def names(self, container="default"):
        return Sandbox(volume=Volume(self.path, container)).exec("ls").stdout.split()

    def test_files_last_in_their_own_container(self):
        Sandbox(volume=f"{self.path}:a").exec("echo one >f; echo two >/tmp/g")
        Sandbox(volume=self.path, files={"given": "x"})
        self.assertEqual((self.names("a"), self.names()), (["f"], ["given"]))
        volume = Volume(self.path, warm="contents", cache_bytes=1 << 20, create=False)
        self.assertEqual(volume.containers(), [("a", 1, 4), ("default", 1, 1)])
        volume.container("a").destroy()
        volume.check()
        self.assertEqual([each.name for each in volume.containers()], ["default"])

    def test_mounts_anywhere_and_inside(self):
        volume = Volume(self.path)
        mounts = [Mount(volume.container("team"), "/home/user/team"), Mount(volume, "/copy", "overlay")]
        sandbox = Sandbox(mounts=mounts, volume=volume)
        sandbox.files.mount(Mount(volume.container("team"), "/read", "ro"))
        sandbox.exec("touch own team/shared /copy/passing /read/refused")
        self.assertEqual((self.names(), self.names("team")), (["own"], ["shared"]))

    def test_forks_and_batches_only_read(self):
        sandbox = Sandbox(volume=self.path, files={"f": "a\n"})
        self.assertEqual(sandbox.fork().exec("touch g; ls").stdout, "f\ng\n")
        answers = vshvm.batch([{"script": "echo b >>f; cat f"}] * 50, base=sandbox)
        self.assertEqual({answer["results"][0]["stdout"] for answer in answers}, {"a\nb\n"})
        self.assertEqual(sandbox.exec("cat *").stdout, "a\n")

    def test_asyncio(self):
        asyncio.run(vshvm.AsyncSandbox(volume=self.path).exec("touch f"))
        self.assertEqual(self.names(), ["f"])

    def test_the_tools_say_what_lasts(self):
        sandbox = Sandbox(volume=self.path, mounts=[Mount(self.folder, "/src", "rw")])
        sandbox.files.mount(Mount(self.folder, "/later", "ro"))
        text = sandbox.tools("anthropic")[0]["description"]
        self.assertRegex(text, r"are real.*: /src\n.*later sessions.*: /home/user\n.*: /later \(read-only\)")
        self.assertNotIn(str(self.folder), text)
        text = sandbox.fork().tools("anthropic")[0]["description"]
        self.assertIn("/home/user (changes stay in the sandbox), /src (changes stay in the sandbox)", text)

    def test_a_pickle_goes_on_writing_to_the_volume(self):
        volume = Volume(self.path, "a")
        sandbox = Sandbox(volume=volume, mounts=[Mount(volume.container("b"), "/home/user/b", "ro")])
        sandbox.exec("seq 100000 >large; mkdir d; cd d; x=1; echo kept >/tmp/f")
        stored = pickle.dumps(sandbox)
        self.assertLess(len(stored), 100_000)
        result = pickle.loads(stored).exec("touch ../new$x; pwd; cat /tmp/f")
        self.assertEqual((result.stdout, self.names("a")), ("/home/user/d\nkept\n", ["d", "large", "new1"]))

    def test_the_pickle_of_a_fork_has_the_files(self):
        with Sandbox(volume=self.path, files={"f": "a\n"}) as sandbox:
            linked, whole = pickle.dumps(sandbox), pickle.dumps(sandbox.fork())
        self.assertEqual(os.listdir(self.folder), ["notes.db"])
        self.path.unlink()
        self.assertEqual(pickle.loads(whole).exec("cat f").stdout, "a\n")
        self.assertRaisesRegex(FileNotFoundError, "notes.db", pickle.loads, linked)

    def test_the_file_is_whole_when_python_has_exited(self):
        run_python("import vshvm; s = vshvm.Sandbox(volume='notes.db'); s.session().exec('touch f')", self.folder)
        self.path = shutil.copy(self.path, self.folder / "copy.db")
        self.assertEqual(self.names(), ["f"])

    def test_a_forked_process_is_refused(self):
        program = """
import os, vshvm
volume = vshvm.Volume("notes.db")
sandbox, plain = vshvm.Sandbox(volume=volume), vshvm.Sandbox()
if os.fork() == 0:
    for use in [sandbox.fork, lambda: vshvm.Sandbox(volume=volume), vshvm.Volume("notes.db").check]:
        try:
            use()
        except vshvm.SandboxError as error:
            print("spawn" in str(error))
    print(plain.exec("echo child").stdout, end="")
else:
    os.wait()
    sandbox.exec("touch f")
"""
        self.assertEqual((run_python(program, self.folder).stdout, self.names()), (b"True\n" * 3 + b"child\n", ["f"]))

    def test_mistakes_name_their_cause(self):
        (self.folder / "text").write_text("not a database\n")
        inside = Sandbox(volume=self.path, mounts=[Mount(None, "/home/user/scratch")])
        for error, message, action in [
            (SandboxError, "text", lambda: Sandbox(volume=self.folder / "text")),
            (SandboxError, "container", lambda: Sandbox(volume=f"{self.path}:")),
            (SandboxError, "container", lambda: Volume(self.path, "a:b")),
            (SandboxError, "No such file", lambda: Volume(self.folder / "none", create=False)),
            (SandboxError, "warms", lambda: Volume(self.path, warm="all")),
            (TypeError, "cache_bytes", lambda: Volume(self.path, cache_bytes=-1)),
            (TypeError, "Mount", lambda: Sandbox(mounts=[Volume(self.path)])),
            (pickle.PicklingError, "scratch", lambda: pickle.dumps(inside)),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message):
                action()
