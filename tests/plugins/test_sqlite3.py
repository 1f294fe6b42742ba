"""sqlite3, beside the real one."""

import sqlite3
from contextlib import closing

from comparison import Comparison

TABLE = r"""sqlite3 db "create table t(id integer primary key autoincrement, name text, score real, data blob);
insert into t(name, score, data) values ('plain', 1.5, null), ('a,b \"q\" it''s <&>', -2, x'4142'), ('é☃', 1e100, ''),
  ('two' || char(10) || 'lines' || char(9) || 'tab', 0.1, 7), (printf('%.70c', 'x'), null, null);
create index by_name on t(name); create view v as select name, 1 + 1 as \"a b\" from t;
create table \"order\"(a, b as (a + 1)); insert into \"order\" values (1);
create trigger g after insert on t begin select 1; end;"
"""
MODES = "list csv tabs line json quote html ascii column box table markdown"


class Sqlite(Comparison):
    options = ("--plugin=sqlite3",)

    def test_modes(self):
        for mode in MODES.split():
            with self.subTest(mode):
                self.assert_same(
                    f"""{TABLE} for header in -batch -header -noheader; do
                      sqlite3 $header -{mode} db 'select * from t' 'select 1 where 0'
                      sqlite3 $header db '.mode {mode}' '.nullvalue NIL' 'select * from t; select 1 as a, 2 as b'
                    done"""
                )

    def test_settings(self):
        self.assert_same(
            TABLE
            + r"""sqlite3 -separator ';' -newline '#' -nullvalue - -cmd '.print a "b c"' db 'select id, score from t'
            sqlite3 db '.mode insert x' 'select * from t' '.headers on' 'select id from t'
            sqlite3 db '.mode box' '.width 3 -12 2' 'select id, name, score from t' '.mode table --wrap 9' .width 'select * from v'
            sqlite3 db '.separator "\t" "\r\n"' 'select 1, 2' .mode .databases
            printf '.changes on\n.echo on\ndelete from t\nwhere id > 3;\n.once f\nselect 1;\nselect 2;\n.exit 3\nselect 3;' | sqlite3 db
            echo $?; cat f; sqlite3 db '.output g' 'select 5' .output 'select 6' '.shell cat g'  | sort
            sqlite3 db 'explain query plan select * from t join v using (name) where id in (select a from "order") order by 3'"""
        )

    def test_schema_and_dump(self):
        self.assert_same(
            TABLE
            + """sqlite3 db 'create virtual table f using fts5(body); insert into f values ("x y")' analyze
            sqlite3 db .tables '.tables t%' .indexes .schema '.schema t' '.dump t' '.dump --data-only t' .dump '.dump f'
            sqlite3 db .dump >sql; sqlite3 copy '.read sql' 'select count(*) from t'
            sqlite3 db '.backup b' '.open c' '.restore b' .tables"""
        )

    def test_import(self):
        self.assert_same(
            r"""printf 'a,b c,a,,e\n1,"x ""y""\nz",3,4,5\n6,7\n1,2,3,4,5,6\n8,,"",9,é' >f.csv
            sqlite3 db '.import --csv f.csv t' .schema '.mode quote' 'select * from t'
            sqlite3 db 'create table u(n integer unique, s)' '.mode tabs' '.import --skip 1 /dev/stdin u' <<<$'h\n1\ta\n1\tb\n2\tc'
            sqlite3 db 'select typeof(n), s from u' '.import missing u'; echo $?
            seq 3 | sqlite3 -csv '' '.import /dev/stdin n' 'select * from n'"""
        )

    def test_import_is_the_same_from_any_editor(self):
        script = r"""printf '\xef\xbb\xbfa,b\r\n\r\n1,"x"\r\n\n2,y\r\n\r\n' >f
        printf '\xef\xbb\xbf.import --csv f t\r\n\r\nselect b, a from t;\r\n' | sqlite3"""
        self.assertEqual(self.sandboxed(script), (0, "x|1\ny|2\n", ""))

    def test_functions_of_the_shell(self):
        self.assert_same(
            r"""echo '[{"a": 1}, {"a": 2}]' >f; sqlite3 --version
            sqlite3 '' "select value ->> 'a', readfile('nope') from json_each(readfile('f'))" 'select * from generate_series'
            for arguments in 1,3 3,1 0,9,4 0,9,-4 1,2,0 1,null; do sqlite3 '' "select group_concat(value) from generate_series($arguments)"; done
            sqlite3 '' 'select a.value, b.value from generate_series(1, 2) a, generate_series(a.value, 2) b' """
        )

    def test_uris_and_the_timer(self):
        self.assert_same(
            r"""sqlite3 file:db 'create table t(n)'; sqlite3 "file://$PWD/db?mode=ro" .tables 'insert into t values (1)'
            sqlite3 'file:x?mode=memory' 'create table u(n)'; ls; printf '.timer on\nselect 1;\n' | sqlite3 | tr 0-9 0"""
        )

    def test_errors(self):
        self.assert_same(
            TABLE
            + r"""for sql in 'select nope from t' 'selec 1' 'select * from nope' "select '" 'insert into t(id) values (1)' \
              'select 1; select json("{")' "select $(seq -s, 40), nope" .nope '.read nope'; do
              sqlite3 db "$sql" 'select 2'; echo $?
              printf '\n-- c\n%s\n;\nselect 3;' "$sql" | sqlite3 db; echo $?
            done
            printf 'select nope;\nselect 1;' | sqlite3 -bail; sqlite3 -readonly db 'delete from t'; sqlite3 no/db 'select 1'
            seq 999 >junk; sqlite3 junk 'select * from t'; echo $?; sqlite3 junk .tables; sqlite3 -nope; echo $?"""
        )

    def test_files_pass_between_it_and_the_real_library(self):
        folder = self.folder()
        with closing(sqlite3.connect(folder / "db", isolation_level=None)) as real:
            real.executescript("pragma journal_mode = wal; create table t(n); insert into t values (1)")
            # The row is only in the log so far.
            self.assertEqual(self.sandboxed("sqlite3 /m/db 'select * from t'", f"--mount={folder}:/m"), (0, "1\n", ""))
        script = "seq 2 20000 | sqlite3 /m/db '.import /dev/stdin t' 'create index i on t(n)' vacuum"
        self.assertEqual(self.sandboxed(script, f"--mount={folder}:/m:rw"), (0, "", ""))
        with closing(sqlite3.connect(folder / "db")) as real:
            self.assertEqual(real.execute("pragma integrity_check").fetchall(), [("ok",)])
            self.assertEqual(real.execute("select sum(n) from t").fetchall(), [(200010000,)])

    def test_writers_take_turns_and_a_killed_one_is_rolled_back(self):
        script = """sqlite3 db 'create table t(n); insert into t values (0)'
        for job in 1 2 3; do { echo .timeout 20000; yes 'update t set n = n + 1;' | head -20; } | sqlite3 db & done; wait
        mkfifo in out; sqlite3 db <in >out & exec 3>in
        echo 'pragma cache_size = 1; begin; update t set n = zeroblob(1e6); select 1;' >&3; read <out
        sqlite3 db 'select * from t'; kill -9 $!; wait $! 2>/dev/null; sqlite3 db 'select * from t'"""
        self.assertEqual(self.sandboxed(script), (0, "60\n", "Error: in prepare, database is locked (5)\n"))

    def test_it_reaches_nothing_of_the_host(self):
        folder = self.folder()
        for sql in [
            f"attach '{folder}/a' as a",
            f"attach 'file:{folder}/a?vfs=unix' as a",
            f"vacuum into '{folder}/a'",
            f".backup {folder}/a",
            f".output {folder}/a",
            f"pragma temp_store_directory = '{folder}'",
            "pragma hard_heap_limit = 1",
            "select load_extension('libm.so.6')",
            "select fts3_tokenizer('simple')",
            ".load libm.so.6",
        ]:
            with self.subTest(sql):
                status, out, err = self.sandboxed(f'sqlite3 db "{sql}"')
                self.assertTrue(status and err and not out)
        self.assertEqual(list(folder.iterdir()), [])

    def test_hidden_paths_and_read_only_mounts(self):
        read = """f() { sqlite3 '' ".import $1 t" 'select * from t'; }; f"""
        self.assert_confined(read, """f() { sqlite3 $1.db 'create table t(n)'; }; f""")

    def test_a_seed_fixes_time_and_randomness(self):
        script = """sqlite3 '' "select date('now', 'localtime'), random(), hex(randomblob(9))" """
        first = self.sandboxed(script, "--seed=1")
        self.assertRegex(first[1], r"^2025-01-01\|-?\d+\|\w{18}\n$")
        self.assertEqual(first, self.sandboxed(script, "--seed=1"))
        self.assertNotEqual(first, self.sandboxed(script, "--seed=2"))

    def test_runaway(self):
        forever = "with recursive c(n) as (select 1 union all select n + 1 from c)"
        self.assert_ends_at("time=0.2", f"sqlite3 '' '{forever} select count(*) from c'")
        self.assert_ends_at("work=5M", f"sqlite3 '' '{forever} select count(*) from c'")
        self.assert_ends_at(
            "memory=16M", f"sqlite3 :memory: 'create table t as {forever} select zeroblob(9999) from c'"
        )
        self.assert_ends_at("memory=16M", f"sqlite3 -box '' '{forever} select * from c'")
        self.assert_ends_at("memory=16M", "sqlite3 </dev/zero")
        self.assert_ends_at("memory=16M", "sqlite3 '' 'select randomblob(9e8)'")
        self.assertEqual(self.sandboxed(f"sqlite3 '' '{forever} select * from c' | head -1"), (0, "1\n", ""))
        self.assertIn("more than 25 deep", self.sandboxed("echo .read f >f; sqlite3 <f")[2])

    def test_one_long_step_is_cut_short(self):
        """Each would take many minutes."""
        text = "printf('%.*c', {}, char({}))".format
        for expression in [
            f"{text(20_000_000, 97)} like '%' || {text(40_000, 97)} || 'b'",
            f"{text(9_000_000, 233)} glob '*' || {text(20_000, 233)} || 'b'",
            f"instr({text(20_000_000, 97)}, {text(9_000_000, 97)} || 'b')",
        ]:
            with self.subTest(expression):
                self.assert_ends_at("time=0.7", f"""sqlite3 '' "select {expression}" """)

    def test_a_kill_in_a_long_step_spoils_nothing(self):
        script = """sqlite3 db 'create table t(n); insert into t values (1)'
        for i in {1..20}; do
          timeout 0.0$((i % 9 + 1)) sqlite3 db "begin; update t set n = 2; select printf('%.*c', 1e6, 'a') like '%' || printf('%.*c', 4e4, 'a') || 'b'"
        done; sqlite3 db 'pragma integrity_check' 'select * from t'"""
        self.assertEqual(self.sandboxed(script), (0, "ok\n1\n", ""))
