"""`vshvm plugin`, and WebAssembly. The plugins come from the user's registries, once, into the build folder."""

import os
import subprocess
import unittest
from unittest.mock import patch

from comparison import Comparison
from program import vshvm
from sources import BUILD, ROOT

STORE = BUILD / "test-plugins"
WASI_PROGRAM = r"""
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wasi/api.h>
int deeper(int n) { return n < 0 ? 0 : printf("%.0d", 0 * deeper(n + 1)); }
int main(int count, char **words) {
  if (!strcmp(words[1], "copy")) {
    FILE *from = fopen(words[2], "r"), *to = fopen(words[3], "a");
    if (!from || !to) return perror(words[2]), 3;
    for (int c; (c = getc(from)) != EOF;) putc(c, to);
  }
  if (!strcmp(words[1], "list")) {
    DIR *folder = opendir(words[2]);
    for (struct dirent *entry; (entry = readdir(folder));) puts(entry->d_name);
  }
  if (!strcmp(words[1], "spin")) for (;;) __asm__ volatile("");
  if (!strcmp(words[1], "grow")) for (;;) __builtin_wasm_memory_grow(0, 16);
  if (!strcmp(words[1], "recurse")) return deeper(0);
  if (!strcmp(words[1], "stray")) *(volatile int *)0xF0000000 = 1;
  if (!strcmp(words[1], "pointer")) return __wasi_random_get((uint8_t *)0xFFFFFFF0, 99);
}
"""


class Installed(Comparison):
    plugins = ()

    @classmethod
    def setUpClass(cls):
        cls.enterClassContext(patch.dict(os.environ, XDG_DATA_HOME=str(STORE)))
        done = subprocess.run([BUILD / "vshvm", "plugin", "install", *cls.plugins], capture_output=True, check=False)
        assert not done.returncode, done.stderr


class Modules(Installed):
    plugins = ("wasm",)

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        clang = ["clang-22", "-O1", "-fuse-ld=lld"]
        small = ["--target=wasm32", "-nostdlib", "-Wl,--no-entry", f"-I{ROOT}/embed/include", ROOT / "examples/shout.c"]
        subprocess.run([*clang, *small, "-o", STORE / "shout.wasm"], check=True)
        wasi = ["--target=wasm32-wasi", "--sysroot=/usr", "-xc", "-", "-o", STORE / "tool.wasm"]
        subprocess.run([*clang, *wasi], input=WASI_PROGRAM.encode(), check=True)
        cls.options = (f"--mount={STORE}:/m", "--env=PATH=/usr/bin:/m")

    def test_the_small_abi(self):
        script = "echo one >f; shout.wasm f; yes two | shout.wasm | head -1; shout.wasm nope"
        self.assertEqual(self.sandboxed(script), (1, "ONE\nTWO\n", "shout: cannot open the file\n"))

    def test_wasi_paths_start_at_the_working_directory_or_the_root(self):
        script = """mkdir etc; echo a >etc/f; tool.wasm copy etc/f /tmp/g; tool.wasm copy /tmp/g ../user/etc/f; cat etc/f
        touch /tmp/{1..900}; tool.wasm list /tmp | sort -u | wc -l; tool.wasm copy nope x"""
        self.assertEqual(self.sandboxed(script), (3, "a\na\n903\n", "nope: No such file or directory\n"))

    def test_a_module_must_be_executable(self):
        denied = (126, "", "wasm: f: Permission denied\n")
        self.assertEqual(self.sandboxed("cat /m/shout.wasm >f; wasm f"), denied)
        configuration = self.folder() / "config.toml"
        configuration.write_text('paths = { "/home" = "rw" }')
        self.assertEqual(self.sandboxed("cp /m/shout.wasm f; wasm f", f"--config={configuration}"), denied)

    def test_bad_modules(self):
        for script, message in [
            ("head -c 300 /m/tool.wasm >f; chmod +x f; ./f", "unexpected end"),
            (r"printf '\0asm\1\0\0\0' >f; chmod +x f; ./f", "neither _start nor run"),
            ("sed s/argument/ARGUMENT/ /m/shout.wasm >f; chmod +x f; ./f", "unknown import"),
            ("tool.wasm stray", "out of bounds memory access"),
            ("tool.wasm pointer", "outside its memory"),
            ("tool.wasm recurse", "wasm trap"),
        ]:
            with self.subTest(script):
                status, _, err = self.sandboxed(script)
                self.assertEqual(status, 1)
                self.assertIn(message, err)

    def test_runaway(self):
        self.assert_ends_at("time=1", "tool.wasm spin")
        self.assert_ends_at("work=20M", "tool.wasm spin")
        self.assert_ends_at("memory=32M", "tool.wasm grow")
        self.assertEqual(self.sandboxed("timeout 1 tool.wasm spin"), (124, "", ""))

    def test_installing_and_removing_a_file(self):
        self.assertEqual(vshvm("plugin", "install", STORE / "shout.wasm")[0], 0)
        self.assertRegex(vshvm("plugin", "list")[1], r"\nshout +installed")
        self.assertEqual(vshvm("run", "-c", "shout <<<a"), (0, "A\n", ""))
        configuration = self.folder() / "config.toml"
        for text, status in ("wasm = false", 127), ('allowed_plugins = ["wasm"]', 127), ('allowed_plugins = ["shout"]', 0):
            configuration.write_text(text)
            self.assertEqual(vshvm("run", "--config", configuration, "-c", "shout")[0], status)
        self.assertIn("it needs wasmtime", vshvm("plugin", "remove", "wasmtime")[2])
        self.assertEqual(vshvm("plugin", "remove", "shout"), (0, "", ""))
        self.assertEqual(vshvm("run", "-c", "shout")[0], 127)

    def test_a_failed_install_leaves_nothing(self):
        folder = self.folder()
        (folder / "bad.wasm").write_bytes(b"\0asm\1\0\0\0junk")
        before = sorted((STORE / "vshvm/plugins").iterdir())
        for arguments in ("install", folder / "bad.wasm"), ("install", "nope"), ("remove", ".."), ("install",):
            self.assertNotEqual(vshvm("plugin", *arguments)[0], 0)
        self.assertEqual(sorted((STORE / "vshvm/plugins").iterdir()), before)
        (folder / "python3").write_text('#!/bin/sh\nuntil [ "$1" = --dest ]; do shift; done; echo other >"$2/x.whl"\n')
        (folder / "python3").chmod(0o755)
        with patch.dict(os.environ, XDG_DATA_HOME=str(folder), PATH=str(folder)):
            self.assertIn("is not the file that was expected", vshvm("plugin", "install", "js")[2])
        self.assertEqual(list((folder / "vshvm/plugins").iterdir()), [])


class Python(Installed):
    plugins = ("python",)

    def test_it_agrees_with_the_real_one(self):
        self.assert_same(
            r"""seq 3 | python3 -c 'import sys, json; print(json.dumps([int(l) for l in sys.stdin]))'
            mkdir -p d/tmp; cd d; echo 'x = "é"' >m.py; printf '#!/usr/bin/env python3\nimport m, sys; print(m.x, sys.argv)' >s; chmod +x s
            ./s a 'b c'; V=1 python3 -B - <<'EOF'
import csv, hashlib, os, pathlib, re, sys
print(os.getcwd(), os.environ["V"], sys.stdin.isatty(), hashlib.sha256(b"").hexdigest(), re.sub("a+", "b", "caat"))
os.makedirs("tmp/a/b"); pathlib.Path("tmp/f").write_text("1,2\n"); os.rename("tmp/f", "tmp/g"); os.symlink("g", "tmp/l")
with open("tmp/g", "a") as file: file.write("3,4\n")
with open("tmp/l", "r+b") as file: file.seek(-2, 2); file.write(b"5"); os.unlink("tmp/l"); print(file.tell(), file.read())
os.utime("tmp/g", (1, 2)); os.rmdir("tmp/a/b"); os.chdir("tmp")
print(list(csv.reader(open("g"))), sorted(os.listdir()), os.stat("g").st_mtime, os.path.abspath(".."))
for action in lambda: open("no/f", "w"), lambda: os.mkdir("a"), lambda: open("a"), lambda: os.rmdir("g"), lambda: open("g", "x"):
    try: action()
    except OSError as error: print(type(error).__name__)
def f(): f()
try: f()
except RecursionError: sys.exit(3)
EOF
            echo $?; python3 -c 'raise ValueError(1)'; echo $?"""
        )

    def test_it_streams_and_sleeps_on_the_sandbox_s_clock(self):
        script = "yes | python3 -c 'while True: print(input())' | head -1"
        self.assertEqual(self.sandboxed(script), (0, "y\n", ""))
        script = "python -c 'import os, time; time.sleep(86400); print(time.strftime(\"%F\"), os.urandom(4).hex())'"
        first = self.sandboxed(script, "--seed=1")
        self.assertRegex(first[1], r"^2025-01-02 \w{8}\n$")
        self.assertEqual(first, self.sandboxed(script, "--seed=1"))

    def test_runaway(self):
        self.assert_ends_at("time=0.5", "python3 -c 'while True: pass'")
        self.assert_ends_at("memory=64M", "python3 -c 'x = []\nwhile True: x.append(bytes(99999))'")
        self.assert_ends_at("memory=64M", "for i in {1..9}; do sleep 9 | python3 & done; wait")


class JavaScript(Installed):
    plugins = ("js",)

    def test_it_agrees_with_node(self):
        self.assert_same(
            r"""! command -v node >/dev/null || js() { node "$@"; }
            js -e 'console.log("é", 1n, [1, "a", { b: null, "c d": [] }], new Map([[1, 2]])); console.error("%d%% %s", 5, "x", 6)'
            seq 3 | js -p 'require("fs").readFileSync(0, "utf8").split("\n").length'
            echo 'exports.twice = (n) => 2 * n' >lib.js; echo 'export const one = 1' >lib.mjs; printf '\377a' >bytes
            cat >main.js <<'EOF'
const fs = require("node:fs");
fs.mkdirSync("d/e", { recursive: true }); fs.writeFileSync("d/f", "[1"); fs.appendFileSync("d/f", "]");
fs.writeFileSync("copy", fs.readFileSync("bytes"));
console.log(require("./lib").twice(4), process.argv.slice(2), process.env.V, fs.readdirSync("d"), JSON.parse(fs.readFileSync("d/f")));
try { fs.statSync("nope"); } catch (error) { console.log(error.code); }
setTimeout(() => { console.log("late"); process.exitCode = 3; }, 5); Promise.resolve("soon").then(console.log);
EOF
            V=1 js main.js a; echo $?; cmp bytes copy
            echo 'import { one } from "./lib.mjs"; import fs from "fs"; console.log(await one, fs.existsSync("d"))' >m.mjs; js m.mjs
            for code in 'throw new TypeError("x")' 'Promise.reject(new TypeError("x"))' 'f = () => f(); f()' '(('; do
              js -e "$code" 2>&1 | grep -o '^[A-Za-z]*Error'; echo ${PIPESTATUS[0]}
            done"""
        )

    def test_runaway(self):
        self.assert_ends_at("time=0.3", "js -e 'for (;;);'")
        self.assert_ends_at("time=0.3", "js -e 'setInterval(() => {}, 1)'")
        self.assert_ends_at("memory=32M", "js -e 'for (a = [];;) a.push({})'")


@unittest.skipUnless(os.environ.get("VSHVM_TEST_RUBY"), "compiling it takes a minute; it is compared with the host's ruby")
class Ruby(Installed):
    plugins = ("ruby",)

    def test_it_agrees_with_the_real_one(self):
        self.assert_same(
            r"""seq 3 | ruby -rjson -e 'puts $stdin.map(&:to_i).to_json, ARGV.inspect' a 'é b'
            printf 'a:1\nb:2\n' >f; ruby -F: -lane 'BEGIN { $n = 0 }; $n += $F[1].to_i; END { print $n }' f; ruby -pe '$_.upcase!' <f
            mkdir d; echo 'def twice(n) = 2 * n' >d/lib.rb
            cat >d/main.rb <<'EOF'
require_relative "lib"
require "set"
at_exit { puts "last" }
File.write("g", "x")
p twice(4), Dir.pwd, Dir.children(".").sort, ENV["V"], __FILE__ == $0, DATA.read
exit 3
__END__
data
EOF
            V=1 ruby d/main.rb; echo $?; ruby <<<'abort "no"'; echo $?; ruby -e 'raise "x"' 2>&1 | grep -o 'x (RuntimeError)'; ruby nope"""
        )

    def test_runaway(self):
        self.assert_ends_at("time=1", "ruby -e 'loop {}'")
        self.assert_ends_at("memory=200M", "ruby -e 'a = []; loop { a << \"x\" * 999999 }'")
