import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";

import { temporaryFolder } from "../harness/temporary-folder.mjs";
import { Bash, nativeOnly, ok } from "./entry.mjs";

const files = { pets: "The dog barks.\n", food: "Bread is baked.\n", sky: "Rain falls.\n" };
const TOPICS = [/dog|puppy/i, /bread|loaf/i, /rain|storm/i];
const vectorOf = (text) => Float32Array.from(TOPICS, (topic) => (topic.test(text) ? 1 : 0.01));
const embed = (texts) => texts.map(vectorOf);
const withEmbed = (embed, options) => new Bash({ files, embedder: { name: "topics", embed }, ...options });

test("sgrep ranks by the host's vectors, and models are told of it only then", () => {
  const bash = withEmbed(embed);
  assert.deepEqual(bash.execSync("sgrep -k1 puppy; sgrep -lk1 loaf"), ok("pets:The dog barks.\nfood\n"));
  assert.deepEqual(bash.fork().execSync("sgrep -lk1 storm"), ok("sky\n"));
  assert.match(bash.toolDescription, /: sgrep /);
  assert.doesNotMatch(new Bash().toolDescription, /: sgrep /);
  assert.match(new Bash({ files }).execSync("sgrep puppy").stderr, /not turned on/);
});

test("an async embedder gets batches, and jobs go on meanwhile", async () => {
  for (const seed of [undefined, 1]) {
    const sizes = [];
    async function embedLater(texts) {
      sizes.push(texts.length);
      do await delay(1);
      while (!seed && !bash.fs.existsSync("/tmp/sign"));
      return embed(texts);
    }
    const bash = new Bash({ files, seed, embedder: { name: "topics", embed: embedLater, batchSize: 2 } });
    assert.deepEqual(await bash.exec("{ sleep 0.01; touch /tmp/sign; } & sgrep -lk1 storm"), ok("sky\n"));
    assert.deepEqual(sizes, [1, 2, 1]);
  }
});

test("an embedder that does not answer outlasts no limit, and may answer too late", async () => {
  const late = [];
  const bash = withEmbed((texts) => new Promise((resolve) => late.push(() => resolve(embed(texts)))));
  assert.equal((await bash.exec("sgrep a", { limits: { time: 0.02 } })).limit, "time");
  assert.equal((await bash.exec("sgrep a", { signal: AbortSignal.timeout(20) })).limit, "cancelled");
  assert.equal((await bash.exec("timeout 0.02 sgrep a")).exitCode, 124);
  assert.throws(() => bash.execSync("sgrep a"), /cannot wait for an async embedder/);
  late.shift()();
  assert.deepEqual(await bash.exec("sleep 0.01; echo on"), ok("on\n"));
  bash.dispose();
  for (const answer of late) answer();
});

test("sgrep reports an embedder's failure", async () => {
  for (const [wrong, message] of [
    [() => assert.fail("offline"), /^sgrep: offline\n$/],
    [() => Promise.reject(new Error("no quota")), /^sgrep: no quota\n$/],
    [() => undefined, /what embed returns must be an array/],
    [async () => [["1"]], /must be an array of numbers/],
    [() => [], /0 vectors for 1 texts/],
    [(texts) => texts.map(() => [NaN]), /finite numbers/],
  ]) {
    const { stderr, exitCode } = await withEmbed(wrong).exec("sgrep puppy");
    assert.match(stderr, message);
    assert.equal(exitCode, 2);
  }
  assert.throws(() => new Bash({ embedder: { embed } }), /embedder.name is missing/);
  assert.throws(() => new Bash({ embedder: { name: "a", embed, batchSize: 0 } }), /batchSize must be/);
});

test("a volume keeps the index", nativeOnly, async (t) => {
  const volume = join(temporaryFolder(t), "v.db");
  await withEmbed(embed, { volume }).exec("sgrep puppy");
  const asked = [];
  const later = withEmbed(async (texts) => (asked.push(...texts), embed(texts)), { volume, files: {} });
  assert.deepEqual(await later.exec("sgrep -lk1 loaf"), ok("food\n"));
  assert.deepEqual(asked, ["loaf"]);
});
