"""Volumes, between processes and through crashes."""

import gzip
import os
import random
import resource
import sqlite3
import subprocess
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from program import VSHVM, vshvm
from server import Server
from sources import ROOT

DESCRIBE = "find . -mindepth 1 -printf '%p %y %m %n %T@ %l\\n' | sort; find . -type f -exec cksum {} + | sort"


class Volumes(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.volume = self.folder / "volume"

    def run_script(self, script, tag=""):
        return vshvm("run", "--volume", f"{self.volume}{tag}", "-c", script)

    def test_tags_and_warming(self):
        self.run_script("echo a > f", ":ann")
        self.run_script("mkdir d")
        self.assertEqual(vshvm("volume", "list", self.volume)[1], "ann\t1 files\t2 bytes\ndefault\t0 files\t0 bytes\n")
        self.assertRegex(vshvm("volume", "list", f"{self.volume}:ann")[1], r"^-rw-r--r-- +2 .* f\n$")
        for what in ("names", "contents"):
            self.assertEqual(vshvm("--volume", f"{self.volume}:ann", "--volume-warm", what, "-c", "cat *")[1], "a\n")
        self.assertEqual(vshvm("volume", "remove", f"{self.volume}:ann"), (0, "", ""))
        self.assertIn("no container 'ann'", vshvm("volume", "list", f"{self.volume}:ann")[2])
        self.assertIn("No such file", vshvm("volume", "list", self.folder / "none")[2])
        self.assertEqual(
            [(path.name, path.stat().st_mode & 0o777) for path in self.folder.iterdir()], [("volume", 0o600)]
        )

    def test_import_and_export(self):
        def host(folder, script):
            (self.folder / folder).mkdir(exist_ok=True)
            return subprocess.check_output(script, shell=True, cwd=self.folder / folder)

        host(
            "in",
            r"mkdir -p d/e; seq 99999 > .a; ln .a d/b; ln -s /none l; printf '\377' > $(printf 'x\376'); chmod 500 .a",
        )
        self.assertEqual(vshvm("volume", "import", f"{self.volume}:t", self.folder / "in"), (0, "", ""))
        self.assertEqual(vshvm("volume", "export", f"{self.volume}:t", self.folder / "out"), (0, "", ""))
        self.assertEqual(host("out", DESCRIBE), host("in", DESCRIBE))
        self.assertIn("not empty", vshvm("volume", "export", f"{self.volume}:t", self.folder / "out")[2])

    def test_import_and_export_reach_the_files_of_every_account(self):
        (self.folder / "in/d").mkdir(parents=True)
        (self.folder / "in/d/new").write_text("")
        self.run_script("sudo sh -c 'umask 077; mkdir d; echo kept >d/old'")
        self.assertEqual(vshvm("volume", "import", self.volume, self.folder / "in"), (0, "", ""))
        self.assertEqual(self.run_script("stat -c %U d/new d/old"), (0, "user\nroot\n", ""))
        self.assertEqual(vshvm("volume", "export", self.volume, self.folder / "out"), (0, "", ""))
        self.assertEqual((self.folder / "out/d/old").read_text(), "kept\n")

    def test_import_says_what_it_leaves_out(self):
        (self.folder / "in/d").mkdir(parents=True)
        os.mkfifo(self.folder / "in/d/pipe")
        status, _, errors = vshvm("volume", "import", self.volume, self.folder / "in")
        self.assertEqual(status, 0)
        self.assertIn("in/d/pipe was left out", errors)

    def test_import_leaves_out_the_volume_itself(self):
        (self.folder / "in/d").mkdir(parents=True)
        (self.folder / "in/d/v.txt").touch()
        (self.folder / "link").symlink_to("in")
        self.volume = self.folder / "link/d/v"
        status, _, errors = vshvm("volume", "import", self.volume, self.folder / "in")
        self.assertEqual((status, self.run_script("find . -type f")[1]), (0, "./d/v.txt\n"))
        self.assertIn("in/d/v and its logs were left out", errors)

    def test_a_listing_is_not_written_into_its_volume(self):
        vshvm("--volume", self.volume, "-c", "echo x >f")
        before = self.volume.read_bytes()
        with self.volume.open("ab") as file:
            done = subprocess.run([VSHVM, "volume", "list", self.volume], stdout=file, stderr=subprocess.PIPE)
        self.assertEqual((done.returncode, self.volume.read_bytes()), (2, before))

    def test_import_and_export_keep_holes(self):
        (self.folder / "in").mkdir()
        places = [1 << 20, (1 << 30) + 5, 200 << 30]
        with (self.folder / "in/f").open("wb") as file:
            for place in places:
                os.pwrite(file.fileno(), b"data", place)
            file.truncate(300 << 30)
        self.assertEqual(vshvm("volume", "import", self.volume, self.folder / "in"), (0, "", ""))
        self.assertEqual(vshvm("--volume", self.volume, "--no-limits", "-c", "cp f g; rm f"), (0, "", ""))
        self.assertEqual(vshvm("volume", "export", self.volume, self.folder / "out"), (0, "", ""))
        self.assertLess(self.volume.stat().st_size, 100_000)
        with (self.folder / "out/g").open("rb") as file:
            self.assertEqual({os.pread(file.fileno(), 6, place - 1) for place in places}, {b"\0data\0"})
            status = os.fstat(file.fileno())
        self.assertEqual(status.st_size, 300 << 30)
        self.assertLessEqual(status.st_blocks, (self.folder / "in/f").stat().st_blocks)

    def use_sample(self, version):
        self.volume.write_bytes(gzip.decompress((ROOT / f"tests/cli/format-{version}.volume.gz").read_bytes()))

    def test_a_volume_of_each_format_opens(self):
        script = "stat -c '%n %a %h %Y' d/f; cat hard link; cmp long <(seq 7000) && echo same; echo >> log"
        for version in (1, 2):
            self.use_sample(version)
            with ThreadPoolExecutor(4) as pool:
                results = set(pool.map(lambda _: self.run_script(script, ":kept"), range(4)))
            self.assertEqual(results, {(0, "d/f 640 2 1000000000\none\none\nsame\n", "")})
            self.assertEqual(self.run_script("wc -l < log", ":kept")[1], "4\n")
            self.assertEqual(vshvm("volume", "check", self.volume), (0, "", ""))

    def test_the_migration_keeps_every_row(self):
        def rows(database, root):
            tables = {"files": "id, container, kind, mode, links, size, accessed, modified, changed", "blocks": "*"}
            tables |= {"names": "directory, name, file", "search": "container, path, entry"}
            tables |= {"containers": f"name, {root}"}
            return [database.execute(f"SELECT {columns} FROM {name}").fetchall() for name, columns in tables.items()]

        self.use_sample(1)
        with closing(sqlite3.connect(self.volume, isolation_level=None)) as database:
            database.execute("INSERT INTO search VALUES(1, x'66', x'0102')")
            before = rows(database, "root")
            self.assertEqual(self.run_script("true", ":kept"), (0, "", ""))
            self.assertEqual(rows(database, "directory"), before)
            # The release that has format 1 begins each call with this.
            self.assertRaises(sqlite3.OperationalError, database.execute, "SELECT root FROM containers")

    def test_a_damaged_volume_of_format_1_is_not_migrated(self):
        self.use_sample(1)
        self.volume.write_bytes(content := self.volume.read_bytes().replace(b"\n200\n", b"\n201\n"))
        self.assertIn("damaged", self.run_script("true", ":kept")[2])
        self.assertEqual(self.volume.read_bytes(), content)

    def test_nor_is_a_large_one(self):
        self.use_sample(1)
        with closing(sqlite3.connect(self.volume, isolation_level=None)) as database:
            database.execute("INSERT INTO search VALUES(1, x'66', zeroblob(2000000))")
        self.volume.write_bytes(content := self.volume.read_bytes().replace(b"\n200\n", b"\n201\n"))
        for _, _, err in (vshvm("volume", "check", self.volume), self.run_script("true", ":kept")):
            self.assertIn("damaged", err)
            self.assertEqual(self.volume.read_bytes(), content)

    def test_only_reading_does_not_migrate(self):
        self.use_sample(1)
        content, kept = self.volume.read_bytes(), f"{self.volume}:kept"
        for words in (["check", kept], ["list", self.volume], ["list", kept], ["export", kept, self.folder / "out"]):
            status, _, err = vshvm("volume", *words)
            self.assertEqual((status, err, self.volume.read_bytes() == content), (0, "", True))
        self.assertEqual((self.folder / "out/hard").read_text(), "one\n")

    def test_a_volume_of_format_1_that_cannot_be_written_to_is_read_as_it_is(self):
        self.use_sample(1)
        self.volume.chmod(0o400)
        content = self.volume.read_bytes()
        unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
        command = [*unprivileged, VSHVM, "--volume", f"{self.volume}:kept", "-c", "cat hard link; ls d none"]
        self.assertEqual(subprocess.run(command, capture_output=True, check=False).stdout, b"one\none\nd:\nf\n")
        self.assertEqual(self.volume.read_bytes(), content)

    def test_many_processes_append_to_one_new_file(self):
        with ThreadPoolExecutor(6) as pool:
            results = set(
                pool.map(lambda n: self.run_script(f"mkdir -p d; echo {n} >> d/log; echo {n} >> d/log"), range(60))
            )
        self.assertEqual(results, {(0, "", "")})
        self.assertEqual(self.run_script("uniq d/log | sort -n")[1].split(), [str(n) for n in range(60)])

    def test_kill_9_leaves_every_finished_call_and_no_half_of_one(self):
        script = "n=$(($(cat count || echo 0) + 1)); echo $n > count; echo $n >> log; seq $n 9999 > new; mv new data"
        check = "n=$(cat count) && cmp log <(seq $n) && cmp data <(seq $n 9999) && [ ! -e new ] && echo $n"
        generator = random.Random(1)
        self.run_script(script)

        def call_until_killed(server):
            finished = 0
            try:
                while server.run(script)["exit_code"] == 0:
                    finished += 1
            except Exception:  # Whichever way the connection breaks.
                return finished
            raise AssertionError("a call failed")

        count = 1
        with ThreadPoolExecutor(1) as pool:
            for _ in range(300):
                with Server("--volume", self.volume) as server:
                    calls = pool.submit(call_until_killed, server)
                    time.sleep(generator.uniform(0, 0.015))
                before, count = count, int(self.run_script(check)[1])
                self.assertIn(count - before - calls.result(), (0, 1))
        self.assertGreater(count, 1)

    def test_a_full_disk(self):
        namespace = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
        mount = f"mount -t tmpfs -o size=1m none {self.folder}"
        if subprocess.run([*namespace, mount], capture_output=True, check=False).returncode:
            self.skipTest("this user cannot mount a small disk")
        scripts = ["echo kept > a", "echo lost > a; seq 400000 > b", "echo > c; cat a; ls"]
        commands = [f"{VSHVM} --volume {self.volume} -c '{script}'; echo $?" for script in scripts]
        done = subprocess.run([*namespace, "\n".join([mount, *commands])], capture_output=True, text=True, check=True)
        self.assertEqual(done.stdout, "0\n2\nkept\na\nc\n0\n")
        self.assertIn("No space left on device; nothing that this call wrote there is kept", done.stderr)

    def test_a_write_that_fails_at_any_point(self):
        self.run_script("echo 0 > a; echo 0 > b")
        for size in range(20_000, 400_000, 23_000):
            done = subprocess.run(
                [
                    VSHVM,
                    "--volume",
                    self.volume,
                    "-c",
                    f"echo {size} > a; seq {size} | head -c 150000 > b; echo {size} >> b",
                ],
                capture_output=True,
                restore_signals=False,  # So that SIGXFSZ stays ignored.
                preexec_fn=lambda size=size: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
                check=False,
            )
            first, last = self.run_script("cat a; tail -c 7 b")[1].split("\n", 1)
            self.assertEqual((first == str(size), last.endswith(first + "\n")), (done.returncode == 0, True))

    def test_a_wrong_file_is_refused_and_untouched(self):
        self.run_script("seq 30000 > f")
        sound = self.volume.read_bytes()

        def after(sql):
            self.volume.write_bytes(sound)
            with closing(sqlite3.connect(self.volume, isolation_level=None)) as database:
                database.execute(sql)
            return self.volume.read_bytes()

        for content, cause in [
            (after("PRAGMA user_version = 3"), "needs a newer vshvm"),
            (after("PRAGMA application_id = 0"), "not a volume"),
            (after("DELETE FROM files WHERE kind = 0"), "damaged"),
            (b"some text\n", "not a volume"),
            (b"\n", "not a volume"),
            (sound[: len(sound) // 2], "damaged"),
            (sound.replace(b"\n20000\n", b"\n20001\n"), "damaged"),
            (sound[:8192] + bytes(4096) + sound[12288:], "damaged"),
        ]:
            self.volume.write_bytes(content)
            status, out, err = self.run_script("echo ran; echo > g")
            self.assertEqual((status, out, self.volume.read_bytes() == content), (2, "", True))
            self.assertIn(cause, err)

    def test_damage_in_a_large_volume_is_found_when_it_is_read(self):
        self.run_script("seq 300000 > f")
        self.volume.write_bytes(content := self.volume.read_bytes().replace(b"\n20000\n", b"\n20001\n"))
        for status, _, err in (self.run_script("echo > g; wc -l f"), vshvm("volume", "check", self.volume)):
            self.assertEqual((status, self.volume.read_bytes() == content), (2, True))
            self.assertIn("damaged", err)

    def test_any_flipped_bit_of_a_row_is_found_and_never_believed(self):
        self.run_script("seq 200000 > large", ":padding")  # So that it is not checked whole when it is opened.
        self.run_script("mkdir d; echo 1 > d/one; echo 2 > two; ln -s two link; truncate -s 99K hole; echo 3 >> hole")
        probes = ["cat d/one two", "ls -lR --full-time", "cksum hole link"]
        expected = [self.run_script(probe) for probe in probes]
        with closing(sqlite3.connect(self.volume)) as database:
            database.execute("VACUUM")  # It leaves no unused bytes between cells.
            roots = dict(database.execute("SELECT name, rootpage FROM sqlite_schema"))
        sound = self.volume.read_bytes()
        # The cells of a table that fits in one page lie at its end, and the header says from where.
        places, tables = [], ("containers", "files", "names")
        for page in ((roots[table] - 1) * 4096 for table in tables):
            places += range(page + int.from_bytes(sound[page + 5 : page + 7]), page + 4096)

        def read_rows(volume):
            with closing(sqlite3.connect(volume)) as database:
                return [database.execute(f"SELECT * FROM {name}").fetchall() for name in tables]

        def flip(place):
            content = bytearray(sound)
            content[place] ^= 1 << place % 7
            volume = self.folder / str(place)
            volume.write_bytes(content)
            results = [vshvm("run", "--volume", volume, "-c", probe) for probe in probes]
            is_believed = any(
                got != right and "damaged" not in got[2] for got, right in zip(results, expected, strict=True)
            )
            # A few bits, such as some in the placeholder for a row's number, mean nothing.
            is_found = "damaged" in vshvm("volume", "check", volume)[2] or read_rows(volume) == rows
            volume.unlink()
            return None if is_found and not is_believed else (place, is_found, results)

        rows = read_rows(self.volume)
        with ThreadPoolExecutor(4) as pool:
            self.assertEqual([wrong for wrong in pool.map(flip, places) if wrong], [])
