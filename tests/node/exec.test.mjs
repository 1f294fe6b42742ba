import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { getEventListeners, once } from "node:events";
import { test } from "node:test";
import { Worker } from "node:worker_threads";

import { Bash, entry, ok } from "./entry.mjs";

test("the entry point has the engine that it should", () => {
  assert.equal(Bash.engine, entry === "vshvm" ? "native" : "wasm");
});

test("state lasts from call to call", async () => {
  const bash = await Bash.create({ files: { names: "b\na\n" }, env: { WHO: "me" }, cwd: "/work" });
  assert.deepEqual(await bash.exec("sort names; x=1; f() { echo $WHO $x; }; cd /tmp"), ok("a\nb\n"));
  assert.deepEqual(bash.execSync("f; pwd; echo no >&2; exit 3"), {
    stdout: "me 1\n/tmp\n",
    stderr: "no\n",
    exitCode: 3,
  });
  assert.equal(bash.getCwd(), "/tmp");
  assert.equal(bash.getEnv().WHO, "me");
  assert.ok(bash.getCommandNames().includes("awk"));
});

test("env and cwd hold for one call", async () => {
  const bash = new Bash();
  const result = await bash.exec("export B=$A; pwd; cat", {
    env: { A: "1" },
    cwd: "/tmp",
    stdin: "in",
    captureEnv: true,
  });
  assert.equal(result.stdout, "/tmp\nin");
  assert.equal(result.env.B, "1");
  assert.deepEqual(await bash.exec('echo "[$A$B]"; pwd'), ok("[]\n/home/user\n"));
  await assert.rejects(bash.exec("pwd", { cwd: "/missing" }), { code: "ENOENT" });
});

test("args stay text", () => {
  const args = ["a b", "$(echo no); *"];
  assert.deepEqual(new Bash().execSync('echo "$#|$2"', { args }), ok("2|$(echo no); *\n"));
  assert.deepEqual(new Bash().execSync("printf '<%s>'", { args }), ok("<a b><$(echo no); *>"));
  assert.throws(() => new Bash().execSync("echo", { args: ["a\0b"] }), /args\[0\] cannot hold a NUL byte/);
  assert.deepEqual(new Bash().execSync("echo a; echo b", { args }), ok("a\nb\n"));
  assert.deepEqual(new Bash().execSync("", { args: ["echo", "ran"] }), ok(""));
});

test("seeded random bytes and texts come back as they went in", async () => {
  let state = 1;
  const next = (bound) => (state = (state * 48271) % 2147483647) % bound;
  const bash = new Bash();
  for (const size of [0, 1, 47, 48, 49, 65_500, 65_536, 2_000_000]) {
    const stdin = Uint8Array.from({ length: size }, () => next(256));
    assert.deepEqual((await bash.exec("cat", { stdin, encoding: "bytes" })).stdout, stdin);
    const text = Array.from({ length: size }, () => ["a", "\ufeff", "é", "😀", "\0", "\r\n"][next(6)]).join("");
    let streamed = "";
    const result = await bash.exec("dd bs=4093 status=none", { stdin: text, onOutput: (chunk) => (streamed += chunk) });
    assert.ok(result.stdout === text && streamed === text, `${size} characters`);
  }
});

test("output arrives before the call ends, in order", async () => {
  const bash = new Bash();
  const chunks = [];
  const onOutput = (chunk, stream) => (chunks.push([stream, chunk]), bash.writeFile("seen", ""));
  const script = "echo a; until [ -e seen ]; do sleep 0.01; done; echo b >&2; printf '\\xc3'";
  assert.equal((await bash.exec(script, { onOutput })).stderr, "b\n");
  assert.deepEqual(chunks, [
    ["stdout", "a\n"],
    ["stderr", "b\n"],
    ["stdout", "\ufffd"],
  ]);
  assert.deepEqual(bash.execSync("seq 99999", { onOutput, capture: false, limits: { output: 9 } }), ok(""));
  const limited = bash.execSync("yes", { onOutput, limits: { output: 5 } });
  assert.deepEqual([limited.stdout, limited.limit], ["y\ny\ny", "output"]);
});

test("what onOutput throws ends the call and is thrown again", async () => {
  const bash = new Bash();
  await assert.rejects(bash.exec("yes", { onOutput: () => assert.fail("mine") }), /mine/);
  assert.deepEqual(await bash.exec("echo on"), ok("on\n"));
});

for (const script of ["while :; do :; done", "sleep 1000", "yes | awk '{ n++ }'", "sleep 1000 & wait"]) {
  test(`timers run during, and a signal stops: ${script}`, async () => {
    const bash = new Bash();
    const signal = AbortSignal.timeout(30);
    const result = await bash.exec(`echo before; ${script}`, { signal });
    assert.deepEqual([result.exitCode, result.limit], [130, "cancelled"]);
    assert.deepEqual(getEventListeners(signal, "abort"), []);
    assert.deepEqual(await bash.exec("echo after"), ok("after\n"));
  });
}

test("the event loop turns inside one long computation, and nothing sees it half done", async () => {
  const script =
    "echo 'scale=1500; 4*a(1)' | bc -l | md5sum; x=$(seq 300000); y=${x//1/one}; echo ${#y} $RANDOM; date +%N";
  const expected = new Bash({ seed: 1 }).execSync(script);
  for (const meddles of [false, true]) {
    const bash = new Bash({ seed: 1 });
    let [turns, result] = [0, undefined];
    bash.exec(script).then((ended) => (result = ended));
    for (; !result; turns++) {
      await new Promise(setImmediate);
      if (meddles) assert.equal(bash.fs.existsSync("/tmp"), true);
    }
    assert.deepEqual(result, expected);
    assert.ok(turns > 1);
  }
  const bash = new Bash({ limits: { time: Infinity } });
  const endless = await bash.exec("echo 'scale=900000; 4*a(1)' | bc -l", { signal: AbortSignal.timeout(20) });
  assert.equal(endless.limit, "cancelled");
  const [sibling, disposed] = [bash.session(), bash.exec("echo 'scale=900000; 4*a(1)' | bc -l")];
  await new Promise(setImmediate);
  bash.dispose();
  await assert.rejects(disposed, /disposed/);
  assert.deepEqual(sibling.execSync("echo on"), ok("on\n"));
});

test("a run of short calls does not starve the event loop", async () => {
  const bash = new Bash();
  let hasFired = false;
  setTimeout(() => (hasFired = true), 5);
  for (let count = 0; !hasFired; count++) {
    await bash.exec("true");
    assert.ok(count < 1e6);
  }
});

test("calls run in order, and one that is cancelled in the queue never starts", async () => {
  const bash = new Bash();
  const controller = new AbortController();
  const calls = [
    bash.exec("sleep 0.02; x=1"),
    bash.exec("x+=2", { signal: controller.signal }),
    bash.exec("x+=3", { signal: AbortSignal.abort() }),
    bash.exec("echo $x"),
  ];
  assert.throws(() => bash.execSync("true"), /running call/);
  controller.abort();
  const results = await Promise.all(calls);
  assert.deepEqual(
    results.map(({ exitCode }) => exitCode),
    [0, 130, 130, 0],
  );
  assert.equal(results[3].stdout, "1\n");
});

test("pipes and jobs overlap", async () => {
  const bash = new Bash();
  assert.deepEqual(await bash.exec("yes | head -2"), ok("y\ny\n"));
  assert.deepEqual(bash.execSync("mkfifo p; { sleep 0.01; echo job >p; } & cat p"), ok("job\n"));
  assert.deepEqual(await bash.exec("{ sleep 0.01; echo late; } &", { finishJobs: true }), ok("late\n"));
  const [reader] = await Promise.all([bash.session().exec("cat p"), bash.exec("sleep 0.01; echo other >p")]);
  assert.deepEqual(reader, ok("other\n"));
});

for (const [option, value, script, limit] of [
  ["maxCommandCount", 5, "for i in {1..9}; do true; done", "commands"],
  ["maxExecutionTimeSecs", 0.02, "while :; do :; done", "time"],
  ["maxExecutionTimeMs", 20, "sleep 9", "time"],
  ["maxLoopIterations", 5, "for i in {1..9}; do true; done", "loop_iterations"],
  ["maxOutputSize", 5, "seq 9", "output"],
  ["maxCallDepth", 5, "f() { (($1)) && f $(($1 - 1)); }; f 9", "depth"],
  ["maxStringLength", 5, "x=$(seq 99)", "string_length"],
  ["maxGlobResults", 5, "echo /usr/bin/*", "glob_results"],
  ["maxSubstitutionDepth", 1, "echo $(echo $(echo $(pwd)))", "substitution_depth"],
  ["maxHeredocSize", 5, "cat <<E\n0123456789\nE", "heredoc_size"],
  ["maxBraceExpansion", 5, "echo {1..9}", "brace_results"],
]) {
  test(`${option} is the limit ${limit}`, async () => {
    const executionLimits = { [option]: value };
    assert.equal((await new Bash({ executionLimits }).exec(script)).limit, limit);
    assert.equal(new Bash().execSync(script, { executionLimits }).limit, limit);
  });
}

test("Infinity lifts a limit", () => {
  const bash = new Bash({ limits: { output: "1K" } });
  assert.equal(bash.execSync("seq 999").limit, "output");
  assert.equal(bash.execSync("seq 999", { executionLimits: { maxOutputSize: Infinity } }).exitCode, 0);
});

test("recursion without end meets a limit, and the sandbox goes on", async () => {
  const bash = new Bash({ limits: { depth: Infinity, memory: "64M" } });
  for (const script of ["f() { f; }; f", "jq -n 'def f: 1 + f; f'", "awk 'function f() { f() } BEGIN { f() }'"])
    assert.notEqual((await bash.exec(script)).exitCode, 0);
  assert.deepEqual(await bash.exec("echo on"), ok("on\n"));
});

test("a mistake in the options names itself", async () => {
  for (const [options, message] of [
    [{ file: {} }, /options has no option 'file'; it has env,.* files,/],
    [{ executionLimits: { maxLoops: 1 } }, /options.executionLimits has no option 'maxLoops'/],
    [{ executionLimits: { maxCallDepth: -1 } }, /maxCallDepth must be a number/],
    [{ limits: { speed: 1 } }, /unknown limit 'speed'/],
    [{ network: { allowedUrls: [] } }, /options.network has no option 'allowedUrls'/],
    [{ env: { A: 1 } }, /options.env\["A"\] must be a string/],
    [{ env: { "A=": "" } }, /needs a name without =/],
    [{ files: { a: 1 } }, /options.files\["a"\] must be a string or a Uint8Array, not 1/],
    [{ files: new Map() }, /options.files must be an object/],
    [{ mounts: [{ path: "/a" }] }, /hostPath is missing/],
    [{ snapshot: new Uint8Array(9) }, /snapshot/],
    [null, /options must be an object, not null/],
  ]) {
    assert.throws(() => new Bash(options), message);
    await assert.rejects(Bash.create(options), message);
  }
  await assert.rejects(new Bash().exec("true", { timeout: 1 }), /no option 'timeout'/);
  await assert.rejects(new Bash().exec(), /script must be a string, not undefined/);
});

test("dispose ends its calls, even from a callback", async () => {
  const bash = new Bash();
  const calls = [bash.exec("echo a; sleep 1000", { onOutput: () => bash.dispose() }), bash.exec("true")];
  for (const { reason } of await Promise.allSettled(calls)) assert.match(reason.message, /disposed/);
  assert.throws(() => bash.fs.existsSync("/"), /disposed/);
  bash.dispose();
});

test("a Bash that its own command refers to is collected", () => {
  const script = `
    const { Bash } = await import("${entry}");
    const registry = new FinalizationRegistry(() => (console.log("collected"), process.exit()));
    (() => {
      const bash = new Bash({ customCommands: [{ name: "c", execute: () => ({ stdout: bash.getCwd() }) }] });
      registry.register(bash, bash.execSync("c; sleep 1000 &").stdout);
    })();
    for (let round = 0; round < 100; round++) gc(), await new Promise((done) => setTimeout(done, 5));
    registry.unregister({});`;
  const output = execFileSync(process.execPath, ["--expose-gc", "--input-type=module", "-e", script]);
  assert.equal(String(output), "collected\n");
});

test("a worker has its own engine, and can be terminated in a call", async () => {
  const source = `import(${JSON.stringify(import.meta.resolve(entry))}).then(({ Bash }) =>
    new Bash().exec("yes", { capture: false, onOutput: () => require("node:worker_threads").parentPort.postMessage(1) }))`;
  const worker = new Worker(source, { eval: true });
  await once(worker, "message");
  assert.equal(await worker.terminate(), 1);
  assert.deepEqual(new Bash().execSync("echo on"), ok("on\n"));
});

test("input is a pipe only if it is given", () => {
  const statusWith = (options) => new Bash().execSync("[ -p /dev/stdin ]", options).exitCode;
  assert.deepEqual([undefined, { args: [] }, { stdin: "" }].map(statusWith), [1, 1, 0]);
});
