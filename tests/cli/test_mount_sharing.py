"""Mounted files that the host changes or locks while a script has them open."""

import fcntl
import itertools
import os
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from name_locks import NAME_LOCKS
from paused_call import PausedCall
from program import vshvm


class MountSharing(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def options(self, mode="rw"):
        return "--mount", f"{self.folder}:/m:{mode}", "--cwd", "/m"

    def host(self, script):
        done = subprocess.run(["bash", "-c", script], cwd=self.folder, capture_output=True, text=True, check=False)
        return done.stdout

    def across(self, before, meanwhile, after, mode="rw"):
        with PausedCall(*self.options(mode), script=f"{before}\npause\n{after}") as call:
            self.host(meanwhile)
            return call.finish()[1:]

    def test_an_open_file_is_as_under_bash_whatever_becomes_of_its_name(self):
        start = "rm -rf *; mkdir d; seq 30000 > d/f; seq 5 50000 > g"
        before = "exec 3<> d/f 4< d/f 5>> d/f; read -u 4"
        after = "echo A >&3; echo B >&5; cksum <&4; stat -Lc '%s %h' /dev/fd/3; chmod 600 /dev/fd/3; cksum < /dev/fd/4"
        describe = "find . -type f -printf '%p %m ' -exec cksum {} ';' | sort"
        moves = ["mv g d/f", "rm d/f", "rm d/f; cp g d/f", "mv d/f h", "mv d/f h; cp g d/f", "mv d e", "rm -r d"]
        for move in [*moves, "ln d/f h; rm d/f", "rm d/f; mkdir d/f", "rm d/f; ln -s ../g d/f"]:
            for look in ("", f"{describe} >/dev/null; "):
                expected = self.host(f"{start}; {before}; {move}; {after}; {describe}")
                with self.subTest(move, look=look, by="the host"):
                    self.host(start)
                    self.assertEqual(self.across(before, move, f"{look}{after}; {describe}"), (expected, ""))
                with self.subTest(move, look=look, by="the script"):
                    self.host(start)
                    self.assertEqual(self.across(before, ":", f"{move}; {look}{after}; {describe}"), (expected, ""))

    def test_every_mode_reads_the_file_that_was_opened(self):
        for mode in ("ro", "overlay", "rw"):
            self.host("echo old > f; echo newer > g")
            self.assertEqual(self.across("exec 3< f", "mv g f", "cat f - <&3", mode), ("newer\nold\n", ""))

    def test_a_large_file_is_readable_once_it_is_removed(self):
        self.host("seq 3000000 > f")
        expected = self.host("cksum < f")
        self.assertEqual(self.across("exec 3< f; rm f", ":", "cksum <&3"), (expected, ""))

    def test_a_removed_file_counts_until_it_is_closed(self):
        script = "exec 3> f; seq 10000 >&3; rm f; {}; seq 10000 > g"
        for middle, is_limited in (("exec 3>&-", False), (":", True)):
            self.host("rm -f g")
            status = vshvm("run", *self.options(), "--limit", "file_bytes=70000", "-c", script.format(middle))[0]
            self.assertEqual(status != 0, is_limited)

    def test_more_open_files_than_are_held_fail_loudly(self):
        self.host("for i in {1..40}; do echo old > $i; done")
        opens = "for i in {1..40}; do exec {n}<> $i; all+=($n); done"
        uses = "for n in ${all[@]}; do cat <&$n; echo mine >&$n; done"
        out, err = self.across(opens, "for i in {1..40}; do echo new > t; mv t $i; done", uses)
        self.assertEqual((out, err.count("Stale file handle")), ("old\n" * 32, 2 * 8))
        self.assertEqual(self.host("cat *"), "new\n" * 40)

    def test_an_overlay_never_mixes_a_large_file_with_later_bytes(self):
        for change in ("printf x 1<> f", "seq 2 1000001 > g; mv g f", "rm f", ": > f"):
            self.host("seq 1000000 > f; touch -d 2001-01-01 f")
            out, err = self.across("echo end >> f", change, "cat f", "overlay")
            self.assertEqual((out, err), ("", "cat: f: Stale file handle\n"), change)

    def test_locks_hold_against_the_host(self):
        for name, before in [("lock", ":"), (".", ":"), ("link", "ln lock link")]:
            with PausedCall(*self.options(), script=f"{before}; exec 9>> lock; flock 9; exec 7< .; flock -s 7; pause"):
                self.assertEqual(self.host(f"flock -n {name} echo wrong; flock -ns . echo shared"), "shared\n")
        with PausedCall(*self.options(), script="flock lock true; exec 9< lock; flock 9; flock -u 9; pause"):
            self.assertEqual(self.host("flock -n lock echo free"), "free\n")

    def test_the_hosts_locks_hold_and_the_next_holder_sees_its_work(self):
        self.host("echo old > f")
        lock = os.open(self.folder / "lock", os.O_CREAT)
        self.addCleanup(os.close, lock)
        fcntl.flock(lock, fcntl.LOCK_EX)
        script = "flock -n lock true || flock -w .01 lock true || { cat f >/dev/null; pause; flock lock cat f; }"
        with PausedCall(*self.options(), script=script) as call:
            call.resume()
            self.host("echo newer > f")
            fcntl.flock(lock, fcntl.LOCK_UN)
            self.assertEqual(call.finish(), (0, "newer\n", ""))

    def test_a_counter_shared_with_the_host_misses_no_step(self):
        script = "for i in {1..100}; do flock lock sh -c 'n=$(cat count); echo $((n + 1)) > count'; done"
        self.host("echo 0 > count")
        with ThreadPoolExecutor(3) as pool:
            pool.submit(self.host, script)
            list(pool.map(lambda _: vshvm("run", *self.options(), "-c", script), range(2)))
        self.assertEqual(self.host("cat count"), "300\n")

    def test_a_name_is_a_lock_against_the_host(self):
        for take, release in NAME_LOCKS:
            with self.subTest(take):
                step = f"until {take}; do :; done 2>/dev/null; read n < count; echo $((n + 1)) > count; {release}"
                script = f"for i in {{1..40}}; do {step}; done"
                self.host("rm -rf *; echo 0 > count")
                with ThreadPoolExecutor(3) as pool:
                    pool.submit(self.host, f"me=host; {script}")
                    for me in "ab":
                        pool.submit(vshvm, "run", *self.options(), "-c", f"me={me}; {script}")
                self.assertEqual(self.host("cat count"), "120\n")

    def test_the_working_directory_never_becomes_another(self):
        changes = ["rm -f *", "echo x > f", "echo x >> f", "mkdir n", "mv f g", "mv f /m/g", "chmod 700 .", "cat f"]
        describe = "find . -printf '%p %m %s\\n' | sort"
        moves = ["mv p/d e; mkdir p/d", "mv p q; mkdir -p p/d"]
        if self.host("stat -fc %T .") != "overlayfs\n":  # There, a number that is used again cannot be told.
            moves.append("rm -r p/d; mkdir p/d")
        for move, change, look in itertools.product(moves, changes, ["", "ls -R /m >/dev/null; "]):
            with self.subTest(move, change=change, look=look):
                self.host("rm -rf *; mkdir -p p/d; echo old > p/d/f")
                with PausedCall(*self.options(), script=f"cd p/d; pause; {look}{change}; cd $PWD; cat f") as call:
                    expected = self.host(f"{move}; echo newer > p/d/f; {describe}")
                    _, out, err = call.finish()
                self.assertEqual((out, self.host(describe)), ("newer\n", expected))
                self.assertIn("Stale file handle", err)

    def test_the_working_directory_may_be_moved_by_the_script_and_changed_by_the_host(self):
        self.host("mkdir d; echo old > d/f")
        found = self.across("cd d; mv ../d ../e; mkdir ../d", "touch e/g; chmod 700 e", "rm f; ls")
        self.assertEqual(found, ("g\n", ""))
