"""SQLite's shell. Where releases agree, the host's is the judge."""

import sqlite3
from contextlib import closing

from installed import STORE, Installed
from program import VSHVM
from screen import Screen

TABLE = r"""sqlite3 db "create table t(id integer primary key autoincrement, name text, score real);
insert into t(name, score) values ('plain', 1.5), ('a,b \"q\" it''s <&>', -2), ('é☃', null);
create index by_name on t(name)"
"""
FOREVER = "with recursive c(n) as (select 1 union all select n + 1 from c)"
JOURNAL_MODES = ("delete", "truncate", "persist", "memory", "wal")


class Sqlite(Installed):
    plugins = ("sqlite3",)

    def test_modes_import_and_dump(self):
        self.assert_same(
            TABLE
            + """for mode in list csv json quote; do sqlite3 -header db ".mode $mode" 'select * from t'; done
            sqlite3 db .dump >sql; sqlite3 copy '.read sql' .schema '.backup b' '.open b' 'select count(*) from t'
            seq 3 | sqlite3 '' '.import --csv /dev/stdin n' 'select * from n'
            sqlite3 db '.output g' 'select 5' .output '.shell cat g' '.once "|tr 6 7"' 'select 6'"""
        )

    def test_it_has_the_usual_extensions(self):
        self.assert_same(
            r"""echo '[{"a": 1}, {"a": 2}]' >f
            for kind in fts4 fts5; do sqlite3 '' "create virtual table f using $kind(body);
              insert into f values ('x y'), ('z'); select * from f where f match 'y'"; done
            sqlite3 db "select value ->> 'a' from json_each(cast(readfile('f') as text))" "select 'ab12' regexp '[0-9]+$'" \
              'create virtual table r using rtree(id, a, b); insert into r values (1, 2, 3); select id from r where b > 2' \
              "select count(*) > 0, floor(exp(2)), soundex('Robert'), hex(sha3('a')) from dbstat" \
              'create table t as select * from generate_series(1, 5); delete from t order by 1 limit 2; select * from t'
            sqlite3 a.zip -Ac f; rm f; sqlite3 a.zip -Ax; cat f
            TZ=Asia/Tokyo sqlite3 '' "select datetime(0, 'unixepoch', 'localtime')" """
        )

    def test_help_comes_from_the_source(self):
        self.assertRegex(self.sandboxed("sqlite3 '' '.help mode'")[1], r"^USAGE: \.mode \[MODE\].*\n\nChange the")

    def test_files_pass_between_it_and_the_hosts_library(self):
        folder = self.folder()
        with closing(sqlite3.connect(folder / "db", isolation_level=None)) as real:
            real.executescript("pragma journal_mode = wal; create table t(n); insert into t values (1)")
            for mode in "ro", "overlay":  # The row is only in the log so far.
                outcome = self.sandboxed("sqlite3 /m/db 'select * from t'", f"--mount={folder}:/m:{mode}")
                self.assertEqual(outcome, (0, "1\n", ""))
        script = "seq 2 20000 | sqlite3 /m/db '.import /dev/stdin t' 'create index i on t(n)' vacuum"
        self.assertEqual(self.sandboxed(script, f"--mount={folder}:/m:rw"), (0, "", ""))
        with closing(sqlite3.connect(folder / "db")) as real:
            self.assertEqual(real.execute("pragma integrity_check").fetchall(), [("ok",)])
            self.assertEqual(real.execute("select sum(n) from t").fetchall(), [(200010000,)])

    def test_writers_take_turns_in_every_journal_mode(self):
        for mode in JOURNAL_MODES:
            script = f"""use() {{ sqlite3 -cmd '.timeout 20000' -cmd 'pragma journal_mode = {mode}' db "$@"; }}
            use 'create table t(n); insert into t values (0)' >/dev/null
            for job in 1 2 3; do yes 'update t set n = n + 1;' | head -700 | use >/dev/null & done; wait
            use 'select * from t' 'pragma integrity_check'"""
            folder = self.folder()
            for place in [], [f"--volume={folder}/v"]:
                with self.subTest(mode=mode, place=place):
                    self.assertEqual(self.sandboxed(script, *place), (0, f"{mode}\n2100\nok\n", ""))

    def test_a_killed_writer_is_rolled_back_and_only_wal_lets_readers_in(self):
        script = """sqlite3 db 'pragma journal_mode = {}; create table t(n); insert into t values (0)' >/dev/null
        mkfifo in out; sqlite3 db <in >out & exec 3>in
        echo 'pragma cache_size = 1; update t set n = 7; begin; update t set n = zeroblob(1e6); select 1;' >&3; read <out
        sqlite3 db 'select * from t' 2>&1 | grep -o '7\\|database is locked'
        kill -9 $!; wait $! 2>/dev/null; sqlite3 db 'select * from t'"""
        self.assertEqual(self.sandboxed(script.format("delete")), (0, "database is locked\n7\n", ""))
        self.assertEqual(self.sandboxed(script.format("wal")), (0, "7\n7\n", ""))

    def test_hidden_paths_and_read_only_mounts(self):
        read = """f() { sqlite3 '' ".import $1 t" 'select * from t'; }; f"""
        self.assert_confined(read, """f() { sqlite3 $1.db 'create table t(n)'; }; f""")

    def test_a_seed_fixes_time_and_randomness(self):
        script = """sqlite3 '' "select date('now', 'localtime'), random(), hex(randomblob(9))" """
        first = self.sandboxed(script, "--seed=1")
        self.assertRegex(first[1], r"^2025-01-01\|-?\d+\|\w{18}\n$")
        self.assertEqual(first, self.sandboxed(script, "--seed=1"))
        self.assertNotEqual(first, self.sandboxed(script, "--seed=2"))

    def test_endless_recursion_ends_only_that_process(self):
        script = "{ echo 'select 1'; yes 'collate nocase' | head -500000; echo ';'; } | sqlite3; echo status $?"
        self.assertRegex(self.sandboxed(script)[1], r"^status (1|139)\n$")

    def test_runaway(self):
        self.assert_ends_at("time=0.2", f"sqlite3 '' '{FOREVER} select count(*) from c'")
        self.assert_ends_at("work=5M", f"sqlite3 -box '' '{FOREVER} select * from c'")
        self.assert_ends_at("memory=16M", f"sqlite3 -box '' '{FOREVER} select * from c'")
        self.assert_ends_at("memory=16M", "sqlite3 '' 'select randomblob(9e8)'")
        self.assertEqual(self.sandboxed(f"sqlite3 '' '{FOREVER} select * from c' | head -1"), (0, "1\n", ""))

    def test_one_long_step_is_cut_short(self):
        expression = "printf('%.*c', 20000000, 'a') like '%' || printf('%.*c', 40000, 'a') || 'b'"
        self.assert_ends_at("work=200M", f"""sqlite3 '' "select {expression}" """)

    def test_its_prompt_has_editing_and_history(self):
        with Screen(["env", f"XDG_DATA_HOME={STORE}", VSHVM]) as screen:
            screen.enter("sqlite3", "sqlite>")
            screen.enter("select 6 * 7;", " 42 ")
            screen.press("Up", "Up", "Left", "0", "Enter")
            self.assertIn("sqlite> select 6 * 70;\n", screen.expect(" 420 "))

    def test_ctrl_c_interrupts_the_query_and_keeps_the_shell(self):
        with Screen(["env", f"XDG_DATA_HOME={STORE}", VSHVM]) as screen:
            screen.enter("sqlite3", "sqlite>")
            screen.enter(
                f"create table t as select 6 * 7; select 'be' || 'gun'; {FOREVER} select max(n) from c;", "begun"
            )
            screen.press("C-c")
            screen.expect("interrupted")
            screen.enter("select * from t;", "42")
            screen.press("C-d")
            screen.await_prompt()
