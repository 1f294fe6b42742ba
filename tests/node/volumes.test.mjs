import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { temporaryFolder } from "../harness/temporary-folder.mjs";
import { Bash, nativeOnly, ok } from "./entry.mjs";

test("the home directory lasts, in a container that no other sees", nativeOnly, async (t) => {
  const file = join(temporaryFolder(t), "notes.db");
  const first = new Bash({ volume: `${file}:ann`, files: { given: "1\n" } });
  await first.exec("echo 2 >written; echo gone >/tmp/f");
  first.fs.writeFileSync("host", "3\n");
  await first.fork().exec("echo 4 >forked");
  assert.match(first.toolDescription, /later sessions.*: \/home\/user/);
  assert.doesNotMatch(first.fork().toolDescription, /later sessions/);
  first.dispose();
  for (const warm of [undefined, "names", "contents"]) {
    const later = new Bash({ volume: { file, container: "ann", warm, cacheBytes: 1 << 20 } });
    assert.deepEqual(later.execSync("cat *; ls /tmp"), ok("1\n3\n2\n"));
  }
  for (const volume of [file, { file }, `${file}:bo`]) assert.deepEqual(new Bash({ volume }).execSync("ls"), ok(""));
});

test("a volume can be mounted anywhere, even inside the home directory's", nativeOnly, async (t) => {
  const file = join(temporaryFolder(t), "v.db");
  const team = { path: "/home/user/team", volume: `${file}:team` };
  assert.deepEqual(await new Bash({ mounts: [team], volume: file }).exec("echo plan >team/f"), ok(""));
  const mounts = ["ro", "overlay"].map((mode) => ({ ...team, path: `/${mode}`, mode }));
  const bash = new Bash({ mounts });
  assert.deepEqual(await bash.exec("echo mine >>/overlay/f; cat /ro/f /overlay/f"), ok("plan\nplan\nmine\n"));
  assert.throws(() => bash.writeFile("/ro/f", ""), { code: "EROFS" });
  assert.deepEqual(new Bash({ volume: team.volume }).execSync("cat f"), ok("plan\n"));
});

test("calls that overlap on one volume all count", nativeOnly, async (t) => {
  const volume = join(temporaryFolder(t), "v.db");
  await Promise.all([1, 2, 3].map((n) => new Bash({ volume }).exec(`echo ${n} >>log; sleep 0.01; echo ${n} >>log`)));
  assert.deepEqual(new Bash({ volume }).execSync("sort log | xargs"), ok("1 1 2 2 3 3\n"));
});

test("a file that is no volume is refused, untouched", nativeOnly, (t) => {
  const volume = join(temporaryFolder(t), "notes.txt");
  writeFileSync(volume, "mine\n");
  assert.throws(() => new Bash({ volume }), { name: "SandboxError", message: /notes\.txt/ });
  assert.equal(readFileSync(volume, "utf8"), "mine\n");
});

test("a mistake in a volume's options names itself", () => {
  for (const [options, message] of [
    [{ volume: "" }, /options.volume must be a path/],
    [{ volume: {} }, /options.volume.file is missing/],
    [{ volume: { file: "v", warm: true } }, /warm must be one of none, names, contents/],
    [{ mounts: [{ volume: "v" }] }, /path is missing/],
    [{ mounts: [{ path: "/a", volume: "v", hostPath: "." }] }, /has both a volume and a host path/],
  ])
    assert.throws(() => new Bash(options), message);
});
