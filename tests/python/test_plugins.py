import asyncio
import os
import pickle
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest.mock import patch

import vshvm
from vshvm import Embedder, Sandbox, SandboxError

PROGRAM = Path(sys.executable).with_name("vshvm")
NOTES = {"a": "The cat sleeps.\n", "b": "Café prices rose.\n"}
TOPICS = [("cat", "pet"), ("Café", "drink")]


def by_topic(texts):
    return [[0.01 + any(word in text for word in topic) for topic in TOPICS] for text in texts]


def description(sandbox):
    return sandbox.tools("anthropic")[0]["description"]


class Plugins(unittest.TestCase):
    def setUp(self):
        self.enterContext(patch.dict(os.environ, XDG_DATA_HOME=self.enterContext(tempfile.TemporaryDirectory())))

    def test_each_sandbox_has_those_that_it_names(self):
        subprocess.run([PROGRAM, "plugin", "install", "git", "sqlite3"], capture_output=True, check=True)
        self.assertEqual(vshvm.installed_plugins(), ["git", "sqlite3"])
        self.assertEqual(Sandbox().exec("git; sqlite3").missing, ("git", "sqlite3"))
        sandbox = Sandbox(plugins=["git", "sqlite3"])
        sandbox.exec("git init -q; sqlite3 db 'create table t(n); insert into t values (7)'; git add db")
        result = pickle.loads(pickle.dumps(sandbox)).exec("git status -s; sqlite3 db 'select n * 6 from t'")
        self.assertEqual((result.stdout, result.stderr), ("A  db\n42\n", ""))
        self.assertIn("Also installed: git", description(sandbox))

    def test_one_that_is_missing_is_named(self):
        for name in ["sgrep", "python"]:
            self.assertRaisesRegex(SandboxError, f"'{name}' is not installed", Sandbox, plugins=[name])
        self.assertRaisesRegex(TypeError, "plugins", Sandbox, plugins="git")


class Search(unittest.TestCase):
    def test_a_function_gives_the_meaning(self):
        sandbox = Sandbox(files=NOTES, embedder=Embedder("topics", by_topic))
        for each in [sandbox, sandbox.fork(), pickle.loads(pickle.dumps(sandbox))]:
            self.assertEqual(each.exec("sgrep -k1 pet; sgrep -lk1 drink").stdout, "a:The cat sleeps.\nb\n")
        self.assertEqual([": sgrep" in description(each) for each in (sandbox, Sandbox())], [True, False])
        [answer] = vshvm.batch([{"script": "", "check": "[ $(sgrep -lk1 drink) = b ]"}], base=sandbox)
        self.assertTrue(answer["passed"], answer)

    def test_a_volume_keeps_the_index(self):
        path, seen = Path(self.enterContext(tempfile.TemporaryDirectory()), "notes.db"), []
        embedder = Embedder("topics", lambda texts: seen.append(texts) or by_topic(texts), batch_size=1)
        Sandbox(volume=path, files=NOTES, embedder=embedder).exec("sgrep pet")
        self.assertEqual(Sandbox(volume=path, embedder=embedder).exec("sgrep -lk1 drink").stdout, "b\n")
        self.assertEqual(seen, [["pet"], ["The cat sleeps."], ["Café prices rose."], ["drink"]])

    def test_a_coroutine_runs_on_the_loop(self):
        async def search():
            async def embed(texts):
                self.assertIs(asyncio.get_running_loop(), loop)
                return by_topic(texts)

            loop = asyncio.get_running_loop()
            return await vshvm.AsyncSandbox(files=NOTES, embedder=Embedder("topics", embed)).exec("sgrep -lk1 drink")

        self.assertEqual(asyncio.run(search()).stdout, "b\n")

    def test_failures(self):
        def refuse(texts):
            raise SandboxError("out of credit")

        def search(embed):
            return Sandbox(files=NOTES, embedder=Embedder("bad", embed)).exec("sgrep pet")

        self.assertEqual(search(refuse).stderr, "sgrep: out of credit\n")
        self.assertEqual(search(lambda _: []).stderr, "sgrep: the embedder gave 0 vectors for 1 texts\n")
        self.assertRaises(ZeroDivisionError, search, lambda _: 1 / 0)
        self.assertRaisesRegex(TypeError, "result of embed", search, lambda _: [["x"]])
        self.assertRaisesRegex(TypeError, "Embedder", Sandbox, embedder=by_topic)
