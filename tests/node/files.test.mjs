import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";

import { temporaryFolder } from "../harness/temporary-folder.mjs";
import { Bash, nativeOnly, ok } from "./entry.mjs";

test("files start as text, bytes, directories or with a mode", () => {
  const files = { "/a/b": Buffer.from([0, 255]), "empty/": "", run: { content: "echo ran", mode: 0o755 } };
  assert.deepEqual(new Bash({ files }).execSync("od -An -tx1 /a/b; ls -F; ./run"), ok(" 00 ff\nempty/\nrun*\nran\n"));
});

test("fs reads and changes what scripts see", async () => {
  const bash = new Bash();
  const { fs } = bash;
  fs.mkdirSync("/d/e", { recursive: true });
  fs.writeFileSync("/d/f", "é");
  fs.appendFileSync("/d/f", new Uint8Array([33]));
  fs.renameSync("/d/f", "/d/g");
  fs.symlinkSync("g", "/d/link");
  fs.chmodSync("/d/g", 0o600);
  assert.deepEqual(await bash.exec("cd /d; cat link; echo made >new"), ok("é!"));
  assert.deepEqual(fs.readdirSync("."), ["e", "g", "link", "new"]);
  assert.equal(fs.readFileSync("new"), "made\n");
  assert.deepEqual(await fs.readFileBuffer("g"), new Uint8Array([0xc3, 0xa9, 33]));
  const { mtime, ...stat } = fs.statSync("link");
  assert.deepEqual(stat, {
    isFile: true,
    isDirectory: false,
    isSymbolicLink: false,
    size: 3,
    mode: 0o600,
    uid: 1000,
    gid: 1000,
  });
  assert.ok(Math.abs(mtime - Date.now()) < 60_000);
  assert.deepEqual(
    [fs.lstatSync("link").isSymbolicLink, fs.readlinkSync("link"), fs.realpathSync("link")],
    [true, "g", "/d/g"],
  );
  assert.throws(() => fs.rmSync("/d"), { code: "ENOTEMPTY" });
  fs.rmSync("/d", { recursive: true });
  assert.equal(fs.existsSync("/d"), false);
  assert.throws(() => fs.rmSync("/d", { recursive: true }), { code: "ENOENT" });
  fs.rmSync("/d", { force: true });
  assert.throws(() => fs.readFileSync("/tmp"), { name: "SandboxError", code: "EISDIR", message: /\/tmp/ });
  assert.throws(() => fs.readFileSync("/tmp", "hex"), /encoding must be one of/);
});

test("a lazy file is fetched once, and only when it is read", async () => {
  const asked = [];
  const files = {
    now: () => (asked.push("now"), "1\n"),
    later: async () => (asked.push("later"), await delay(5), Buffer.from("2\n")),
    never: () => asked.push("never"),
  };
  const bash = new Bash({ files });
  const fork = bash.fork();
  assert.deepEqual(bash.execSync("ls"), ok("later\nnever\nnow\n"));
  const results = await Promise.all([
    bash.exec("cat now later"),
    fork.exec("cat now later"),
    bash.fs.readFile("later"),
  ]);
  assert.deepEqual(results, [ok("1\n2\n"), ok("1\n2\n"), "2\n"]);
  assert.deepEqual(asked.sort(), ["later", "now"]);
});

test("jobs go on while a lazy file is on its way", async () => {
  const bash = new Bash({
    files: {
      async slow() {
        while (!bash.fs.existsSync("sign")) await delay(1);
        assert.throws(() => bash.fs.readFileSync("slow"), { code: "EAGAIN" });
        return "came\n";
      },
    },
  });
  assert.deepEqual(await bash.exec("{ sleep 0.01; touch sign; } & cat slow"), ok("came\n"));
});

test("what cannot wait says so, and the file is not fetched again", async () => {
  let count = 0;
  const bash = new Bash({ files: { a: async () => String(++count) } });
  assert.throws(() => bash.fs.readFileSync("a"), /'a' is async/);
  assert.throws(() => bash.execSync("cat a"), /'a' is async/);
  await delay(1);
  assert.deepEqual(bash.execSync("cat a"), ok("1"));
});

test("a lazy file that fails is an error of reading, and is asked for again", async () => {
  const cause = new Error("offline");
  const answers = [() => Promise.reject(cause), () => assert.fail("thrown"), () => 7, () => "back"];
  const bash = new Bash({ files: { a: () => answers.shift()() } });
  await assert.rejects(bash.fs.readFile("a"), { code: "EIO", cause });
  assert.deepEqual(await bash.exec("cat a"), { stdout: "", stderr: "cat: a: Input/output error\n", exitCode: 1 });
  assert.throws(
    () => bash.readFile("a"),
    ({ cause }) => /must be a string or a Uint8Array, not 7/.test(cause.message),
  );
  assert.equal(bash.readFile("a"), "back");
});

test("a lazy file that never comes does not outlast the time limit", async () => {
  for (const seed of [undefined, 1]) {
    const bash = new Bash({ files: { a: () => new Promise(() => {}) }, limits: { time: 0.02 }, seed });
    assert.equal((await bash.exec("cat a")).limit, "time");
    assert.deepEqual(await bash.exec("echo on", { limits: { time: 30 } }), ok("on\n"));
  }
});

test("mounts keep changes in the sandbox unless they are rw", nativeOnly, async (t) => {
  const hostPath = temporaryFolder(t);
  writeFileSync(join(hostPath, "f"), "host\n");
  const mounts = [{ path: "/over", hostPath }, `${hostPath}:/ro:ro`, { path: "/rw", hostPath, mode: "rw" }];
  const bash = new Bash({ mounts });
  assert.deepEqual(await bash.exec("echo mine >>/over/f; cat /over/f /ro/f"), ok("host\nmine\nhost\n"));
  assert.throws(() => bash.writeFile("/ro/f", ""), { code: "EROFS" });
  await bash.exec("echo real >/rw/f");
  assert.equal(readFileSync(join(hostPath, "f"), "utf8"), "real\n");
  assert.match(bash.toolDescription, /changes are real.*: \/rw/);
  assert.doesNotMatch(bash.fork().toolDescription, /changes are real/);
  assert.throws(() => new Bash({ mounts: [`${hostPath}/missing:/m`] }), { code: "ENOENT" });
});
