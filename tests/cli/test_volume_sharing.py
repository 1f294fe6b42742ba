"""Calls of several processes that overlap on one volume, and their locks."""

import itertools
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from name_locks import NAME_LOCKS
from paused_call import PausedCall
from program import vshvm

DESCRIBE = "find . -type f -printf '%p %m %n ' -exec cksum {} ';' | sort"
START = "echo 1234567890 > f; echo 42 > g; : > empty; mkdir d; echo in > d/i"
# WHO is replaced by a text that differs between the two calls, in length too.
CHANGES = [
    "echo WHO > f",
    "echo WHO >> f",
    "printf WHO 1<> f",
    "printf WHO | dd of=f bs=1 seek=8 conv=notrunc status=none",
    "printf WHO 1<> empty",
    "printf WHO 1<> new",
    "echo WHO > new",
    "echo WHO >> new",
    ": > f",
    "truncate -s 5 f",
    "truncate -s +3 f",
    "rm f",
    "mv f g",
    "mv f new",
    "mv g f",
    "ln f new",
    "ln -f g f",
    "chmod 600 f",
    "chmod o+w f",
    "cp f g",
    "cp g f",
    "sed -i s/^/WHO/ f",
    "echo $(($(cat g) + 1)) > g",
    "echo $(($(cat new 2>/dev/null) + 1)) > new",
    "cat f >> g && rm f",
    "[ -s empty ] || echo head >> empty; echo WHO >> empty",
    "[ -e new ] || echo head > new; echo WHO >> new",
    "set -C; echo WHO > new",
    "echo WHO > d/$(ls d | wc -l)",
    "mv d e",
    "[ -s empty ] || echo WHO > empty",
    "echo WHO >> empty",
    "n=$(wc -c < f); echo $n > f",
    "find f -size -12c -delete",
    "[ -f f ] && echo WHO > f",
    "cp -n g new",
]
COUNT = "echo $(($(cat count 2>/dev/null) + 1)) > count"


class Sharing(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.volume = self.folder / "volume"

    def run_script(self, script, *options):
        return vshvm("run", "--volume", self.volume, *options, "-c", script)

    def paused(self, script, *options):
        return PausedCall("--volume", self.volume, *options, script=script)

    def overlap(self, first, second):
        """The second runs in the midst of the first, whose result this is."""
        with self.paused(f"{first}\npause") as call:
            self.assertEqual(self.run_script(second)[0], 0)
            return call.finish()

    def test_any_two_changes_end_as_in_some_order_or_the_later_fails_whole(self):
        def in_memory(*scripts):
            calls = "".join(f"({script}) 2>/dev/null\n" for script in scripts)
            return vshvm("run", "-c", f"{START}\n{calls}{DESCRIBE}")[1]

        def try_pair(pair):
            first, second = pair[0].replace("WHO", "first"), pair[1].replace("WHO", "2nd")
            volume = shutil.copy(self.volume, tempfile.mkdtemp(dir=self.folder))
            with PausedCall("--volume", volume, script=f"{first}\npause") as call:
                vshvm("run", "--volume", volume, "-c", second)
                status, _, err = call.finish()
            found = vshvm("run", "--volume", volume, "-c", DESCRIBE)[1]
            if status:
                is_right = "nothing that this call wrote there is kept" in err and found == in_memory(second)
            else:
                is_right = found in (in_memory(first, second), in_memory(second, first))
            return None if is_right and vshvm("volume", "check", volume)[0] == 0 else (first, second, err, found)

        self.run_script(START)
        with ThreadPoolExecutor(4) as pool:
            self.assertEqual([wrong for wrong in pool.map(try_pair, itertools.product(CHANGES, CHANGES)) if wrong], [])

    def test_a_name_that_serves_as_a_lock_loses_no_update(self):
        for take, release in NAME_LOCKS:
            for end in (release, ":"):
                with self.subTest(take, end=end):
                    self.run_script("rm -rf *")
                    script = f"if {take}; then {COUNT}; {end}; fi"
                    status, _, err = self.overlap(f"me=a; {script}", f"me=b; {script}")
                    self.assertNotEqual(status, 0)
                    self.assertIn("nothing that this call wrote there is kept", err)

    def test_calls_that_need_not_fail_do_not(self):
        for first, second, probe, expected in [
            ("echo a >> f; cat f >/dev/null", "echo b >> f", "tail -n2 f", "b\na\n"),
            ("[ -f f ] && echo a >> f", "echo b >> f", "tail -n2 f", "b\na\n"),
            ("echo a > new", "echo longer > new", "cat new", "a\n"),
            ("echo a > t; mv t f", "echo b > u; mv u f", "cat f", "a\n"),
            ("cp g f", "echo b > f", "cat f", "42\n"),
            ("cat f > copy", "echo b > f", "cat copy f", "1234567890\nb\n"),
            ("ls >/dev/null; echo a > a", "ls; echo b > b", "cat a b", "a\nb\n"),
            ("mkdir -p x/y; echo a >> x/y/z", "mkdir -p x/y; echo b >> x/y/z", "cat x/y/z", "b\na\n"),
            ("cp g new", "cp f new", "cat new", "42\n"),
            ("gzip -kf f", "gzip -kf f", "zcat f.gz", "1234567890\n"),
            ("truncate -s0 f", "echo b >> f", "wc -c < f", "0\n"),
            ("iconv -f utf8 -t utf8 g -o f", "echo b > f", "cat f", "42\n"),
            ("tar c g | tar x -C d", "echo b > d/g", "cat d/g", "42\n"),
            ("zip -q /tmp/z g; unzip -qo /tmp/z -d d", "echo b > d/g", "cat d/g", "42\n"),
            ("cp g f", "rm f", "cat f", "42\n"),
            ("install g f", "echo b >> f", "cat f", "42\n"),
            ("echo a > t; mv t new", "echo b > u; mv u new", "cat new", "a\n"),
            ("rm f", "echo b >> f", "ls", "d\nempty\ng\n"),
            ("rm -f f none; echo a >> g", "rm -f f; echo b | tee none >> g", "cat g", "42\nb\na\n"),
            ("[ -d x ] || mkdir -p x; echo a > x/a", "mkdir -p x; echo b > x/b", "cat x/*", "a\nb\n"),
            ("[ -e lock ] || touch lock", "touch lock", "ls lock", "lock\n"),
            ("[ -s f ]; touch g; echo a > a", "echo b >> f; touch g", "cat a", "a\n"),
            ("printf a 1<> f", "chmod 600 f; printf b 1<> g", "stat -c %a f; cat f g", "600\na234567890\nb2\n"),
        ]:
            with self.subTest(first):
                self.run_script(f"rm -rf *; {START}")
                self.assertEqual(self.overlap(first, second), (0, "", ""))
                self.assertEqual(self.run_script(probe)[1], expected)

    def assert_later_fails(self, start, first, second):
        with self.subTest(first=first, second=second):
            self.run_script(f"rm -rf *; {start}")
            with self.paused(f"{first}\npause") as call:
                self.assertEqual(self.run_script(second), (0, "", ""))
                committed = self.run_script("ls -lR --full-time")
                self.assertIn("another call has changed", call.finish()[2])
            self.assertEqual(self.run_script("ls -lR --full-time"), committed)

    def test_a_call_that_acts_on_attributes_loses_nothing_of_anothers(self):
        start = "touch -d 2001-01-01 f; echo g > g"
        for first in [
            "[ -s f ] || echo init > f",
            "[ -s f ] || mv g f",
            "[ -s f ] || rm -f f",
            "[ -s /dev/stdin ] < f || cp g f",
            "find . -type f -empty -delete",
            "find . -type f -mtime +30 -delete",
            "n=$(wc -c < f); echo $n > f",
            "[ g -nt f ] && cp g f",
            "cp -u g f",
            "mv -u g f",
        ]:
            self.assert_later_fails(start, first, "echo precious >> f")
        self.assert_later_fails("seq 3 > f", "n=$(wc -c < f); echo $n > f", "echo precious >> f")
        self.assert_later_fails("seq 3 > f", "find f -size -9c -delete", "echo precious >> f")
        self.assert_later_fails(start, "[ -x f ] || rm -f f", "chmod +x f")
        self.assert_later_fails(start, "find . -type f -mtime +30 -delete", "touch f")

    def test_what_a_link_points_to_counts_as_read(self):
        for script in ("x=$(readlink l); ln -sfn ${x}A l", "x=$(realpath l); ln -sfn ${x}A l"):
            self.assert_later_fails("touch t; ln -s t l", script, script)
        self.assert_later_fails("touch t; ln -s t l", "cat l; echo a >> log", "ln -sf u l; echo b >> log")
        self.assertEqual(self.overlap("ln -sf a l", "ln -sf b l"), (0, "", ""))
        self.assertEqual(self.run_script("readlink l")[1], "a\n")

    def test_one_call_wins_a_claim(self):
        claims = ["mkdir L", "(set -C; : > L)", "dd of=L conv=excl status=none < /dev/null", "ln job L", "ln -s job L"]
        claims += ["mv -n WHO L", "rm job", "unlink job", "rmdir d", "rm -r d", "mv job WHO"]
        for claim, prize in itertools.product(claims, ["", " && echo WHO >> won", " && echo > won-WHO"]):
            script = claim + prize
            self.assert_later_fails("touch job a b; mkdir d", script.replace("WHO", "a"), script.replace("WHO", "b"))

    def test_looks_take_bounded_room_and_are_not_forgotten(self):
        looks = "p=$(printf '%0250d/' {1..15}); mkdir -p $p; cd $p; for i in {1..60000}; do [ -e $i ]; done; cd"
        self.run_script("echo 1 > count")
        with self.paused(f"{looks}; n=$(cat count); pause; echo $((n + 1)) > count") as call:
            spilled = [file.stat().st_size for file in Path(f"/proc/{call.process.pid}/fd").iterdir()]
            self.run_script(COUNT)
            self.assertIn("another call has changed", call.finish()[2])
        self.assertLess(sum(spilled), 70 << 20)
        with self.paused(f"{looks}; n=$(cat count); pause; flock lock true; echo $((n + 1)) > count") as call:
            self.run_script(COUNT)
            self.assertIn("another call has changed", call.finish()[2])
        self.assertEqual(self.overlap(f"{looks}; echo a > a", "echo b > b"), (0, "", ""))

    def test_many_locks_are_held_as_one(self):
        script = "exec 9> kept; flock 9; for i in {1..9000}; do flock f$i true || exit; done; pause"
        with self.paused(script) as call:
            self.assertEqual(self.run_script("for f in kept f1 f9000; do flock -n $f echo $f; done")[1], "")
            self.assertEqual(vshvm("run", "--volume", f"{self.volume}:other", "-c", "flock -n f1 true")[0], 0)
            self.assertEqual(call.finish(), (0, "", ""))
        self.assertEqual(self.run_script("flock -n f1 true")[0], 0)

    def test_a_counter_misses_no_step(self):
        scripts = {
            "plain": COUNT,
            "command": f"flock lock sh -c '{COUNT}'",
            "descriptor": f"exec 9> lock; flock 9; {COUNT}",
            "itself": f"echo >> log; cat count &>/dev/null; flock count sh -c '{COUNT}'",
            "directory": f"flock . sh -c '{COUNT}'",
        }
        for name, script in scripts.items():
            with self.subTest(name), ThreadPoolExecutor(4) as pool:
                self.run_script("rm -f *; touch count" if name == "itself" else "rm -f *")
                statuses = [status for status, _, _ in pool.map(self.run_script, [script] * 40)]
                self.assertEqual(int(self.run_script("cat count")[1]), statuses.count(0))
                if name != "plain":
                    self.assertEqual(set(statuses), {0})

    def test_a_lock_holds_until_the_call_commits(self):
        self.run_script("touch lock other; ln lock link")
        with self.paused("flock lock sh -c 'echo mine > f'; pause") as call:
            script = "flock -n lock true; echo $?; flock -sw .01 link true; echo $?; flock -n other echo free"
            self.assertEqual(self.run_script(script), (0, "1\n1\nfree\n", ""))
            self.assertEqual(vshvm("run", "--volume", f"{self.volume}:other", "-c", "flock -n lock true")[0], 0)
            for options in ([], ["--seed", "1"]):
                script = "flock lock true & sleep .01; echo others run; wait"
                _, out, err = self.run_script(script, "--limit", "time=1", *options)
                self.assertEqual(out, "others run\n")
                self.assertIn("time", err)
            with self.paused("cat f 2>/dev/null; pause; flock lock cat f") as waiter:
                waiter.resume()
                self.assertEqual(call.finish(), (0, "", ""))
                self.assertEqual(waiter.finish(), (0, "mine\n", ""))

    def test_readers_share_a_lock_and_a_crash_drops_it(self):
        with self.paused("exec 9> lock; flock -s 9; pause"):
            self.assertEqual(self.run_script("flock -ns lock echo shared; flock -n lock true"), (1, "shared\n", ""))
        self.assertEqual(self.run_script("flock -n lock true"), (0, "", ""))

    def test_what_was_read_before_the_lock_is_not_written_back(self):
        self.run_script("echo 1 > count")
        with self.paused("n=$(cat count); pause; flock lock true; echo $((n + 1)) > count") as call:
            self.run_script(COUNT)
            self.assertIn("another call has changed 'count'", call.finish()[2])
        self.assertEqual(self.run_script("cat count")[1], "2\n")

    def test_of_two_calls_that_wait_for_each_other_one_fails(self):
        script = "flock {0} sh -c 'echo {0} >> log'; pause; flock {1} true"
        with self.paused(script.format("a", "b")) as first, self.paused(script.format("b", "a")) as second:
            first.resume()
            second.resume()
            results = {"a\n": first.finish(), "b\n": second.finish()}
        self.assertIn("each wait for a lock", "".join(err for _, _, err in results.values()))
        self.assertEqual(self.run_script("cat log")[1], "".join(who for who in results if results[who][0] == 0))

    def test_an_open_file_that_another_call_replaces_is_not_mixed_with_it(self):
        self.run_script("echo old > f")
        with self.paused("exec 3<> f; pause; flock lock true; cat <&3; echo mine >&3") as call:
            self.run_script("rm f; echo new > f")
            self.assertEqual(call.finish()[2].count("Stale file handle"), 2)
        self.assertEqual(self.run_script("cat f")[1], "new\n")

    def test_reading_the_volume_through_a_mount_keeps_its_locks(self):
        with self.paused("echo a > a; grep -r x /src &>/dev/null; pause", "--mount", f"{self.folder}:/src") as call:
            # Each would remove the log on leaving, if it believed that it was the last.
            self.run_script("echo b > b")
            with closing(sqlite3.connect(self.volume)) as database:
                database.execute("SELECT * FROM containers").fetchall()
            self.assertTrue(Path(f"{self.volume}-wal").exists())
            self.run_script("echo c > c")
            self.assertEqual(call.finish(), (0, "", ""))
        self.assertEqual(self.run_script("cat *")[1], "a\nb\nc\n")

    def test_its_locks_hold_with_those_of_plain_sqlite(self):
        checkpoints = """
import select, sqlite3, sys
while not select.select([sys.stdin], [], [], 0.002)[0]:
    database = sqlite3.connect(sys.argv[1], isolation_level=None, timeout=60)
    database.executescript("CREATE TABLE IF NOT EXISTS own(a); INSERT INTO own VALUES(1)")
    database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
    database.close()
    print()
"""
        self.run_script("true")
        command = [sys.executable, "-c", checkpoints, self.volume]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
            with ThreadPoolExecutor(3) as pool:
                results = set(pool.map(lambda n: self.run_script(f"echo {n} >> log"), range(90)))
            inserted = len(other.communicate()[0])
        self.assertEqual((results, other.returncode), ({(0, "", "")}, 0))
        self.assertEqual(self.run_script("sort -n log")[1].split(), [str(n) for n in range(90)])
        with closing(sqlite3.connect(self.volume)) as database:
            self.assertEqual(database.execute("SELECT count(*) FROM own").fetchone()[0], inserted)

    def test_a_script_cannot_harm_the_volume_through_a_mount(self):
        (self.folder / "in").mkdir()
        self.volume = self.folder / "in/v"
        self.run_script("echo kept > f")
        (self.folder / "link").hardlink_to(self.volume)
        harms = ["echo x > N", "echo x >> N", "truncate -s 9 N", "rm N", "mv N moved", "mv other N", "ln N more"]
        scripts = [harm.replace("N", name) for harm in harms for name in ("in/v", "in/v-wal", "in/v-shm", "link")]
        scripts += ["chmod 0 in/v", "mv in out", "echo x > in/v-journal", "mv other in/v-journal", "flock in/v true"]
        script = "cd /src; echo > other; " + "; ".join(scripts) + "; echo more >> ~/f; echo fine > in/v-note"
        status, _, err = self.run_script(script, "--mount", f"{self.folder}:/src:rw")
        self.assertEqual((status, err.count(": Device or resource busy\n")), (0, len(scripts)), err)
        self.assertEqual(self.run_script("cat f"), (0, "kept\nmore\n", ""))

    def test_the_working_directory_never_becomes_another(self):
        for move in ("mv d e", "rm -r d"):
            with self.subTest(move):
                self.run_script("rm -rf *; mkdir d; echo old > d/f")
                with self.paused("cd d; pause; flock ~/lock rm -f f; cd $PWD; cat f") as call:
                    self.run_script(f"{move}; mkdir d; echo newer > d/f")
                    self.assertEqual(call.finish(), (0, "newer\n", "rm: cannot remove 'f': Stale file handle\n"))

    def test_a_directory_kept_by_a_write_stays_usable_and_private(self):
        self.run_script("mkdir -p p/q; chmod 700 p/q")
        with self.paused("cd p/q; echo a > a; pause; flock ~/lock ls; stat -c %a .") as call:
            self.run_script("rm -r p")
            self.assertEqual(call.finish(), (0, "a\n700\n", ""))

    def test_a_working_directory_that_two_calls_made_stays_usable(self):
        with self.paused("mkdir -p d; cd d; echo a > a; pause; flock ~/lock ls") as call:
            self.run_script("mkdir -p x/y d; echo b > d/b")
            self.assertEqual(call.finish(), (0, "a\nb\n", ""))
