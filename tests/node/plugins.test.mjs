import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { root } from "../harness/npm-project.mjs";
import { temporaryFolder } from "../harness/temporary-folder.mjs";
import { Bash, nativeOnly, ok } from "./entry.mjs";

function emptyStore(t) {
  process.env.XDG_DATA_HOME = temporaryFolder(t);
  return join(process.env.XDG_DATA_HOME, "vshvm/plugins");
}

function install(t, ...names) {
  emptyStore(t);
  execFileSync(join(root, "build/vshvm"), ["plugin", "install", ...names], { stdio: "pipe" });
}

test("a sandbox has only the plugins that it names", nativeOnly, async (t) => {
  install(t, "sqlite3", "git");
  const bash = new Bash({ plugins: ["sqlite3", "git"] });
  assert.deepEqual(await bash.exec("echo 'select 6 * 7' | sqlite3"), ok("42\n"));
  assert.deepEqual(bash.execSync("git init -q; touch f; git status --short"), ok("?? f\n"));
  assert.match(bash.toolDescription, /Also installed: .*sqlite3/);
  assert.equal(new Bash().execSync("sqlite3").exitCode, 127);
  for (const name of ["python", "sgrep"])
    assert.throws(() => new Bash({ plugins: [name] }), new RegExp(`the plugin '${name}' is not installed`));
});

test("a signal stops a plugin's command", nativeOnly, async (t) => {
  install(t, "sqlite3");
  const script =
    "sqlite3 :memory: 'with recursive n(i) as (select 1 union all select i from n) select count(*) from n'";
  const { limit } = await new Bash({ plugins: ["sqlite3"] }).exec(script, { signal: AbortSignal.timeout(30) });
  assert.equal(limit, "cancelled");
});

test("the plugin sgrep brings its model, whose failure comes back from its thread", nativeOnly, async (t) => {
  const folder = join(emptyStore(t), "sgrep");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "manifest"), "vshvm plugin 1\n\n");
  const options = { plugins: ["sgrep"], files: { a: "text\n" } };
  const bash = new Bash(options);
  assert.match(bash.toolDescription, /: sgrep /);
  for (const { stderr } of [await bash.exec("sgrep text"), bash.execSync("sgrep text")])
    assert.match(stderr, /^sgrep: cannot read .*vocab\.txt/);
  const own = new Bash({ ...options, embedder: { name: "flat", embed: (texts) => texts.map(() => [1]) } });
  assert.deepEqual(own.execSync("sgrep text"), ok("a:text\n"));
});
