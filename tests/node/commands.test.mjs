import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";

import { Bash, defineCommand, ok } from "./entry.mjs";

const upper = defineCommand("upper", async (args, ctx) => (await delay(1), { stdout: ctx.stdin.toUpperCase() }));
const greet = defineCommand("greet", (args) => ({ stdout: `hello ${args.join(",")}\n`, stderr: "", exitCode: 0 }));
const withCommands = (...customCommands) => new Bash({ customCommands });

test("a command is a program like any other", async () => {
  const bash = withCommands(upper, greet);
  const script = "greet 'a b' --c | upper | upper | rev; echo x y | xargs -n1 greet; upper <<<here; type -t upper";
  assert.deepEqual(await bash.exec(script), ok("C--,B A OLLEH\nhello x\nhello y\nHERE\nfile\n"));
  assert.deepEqual(await bash.exec("seq 200000 | upper | tail -1"), ok("200000\n"));
  assert.deepEqual(bash.execSync("greet $(greet)"), ok("hello hello\n"));
  assert.throws(() => bash.execSync("upper"), /cannot wait for the async command 'upper'/);
  bash.registerCommand(defineCommand("cat", () => ({ stdout: new Uint8Array([65]), exitCode: 7 })));
  assert.deepEqual(bash.execSync("cat"), { stdout: "A", stderr: "", exitCode: 7 });
});

test("a command that does not look at its input leaves it", async () => {
  const result = await withCommands(greet).exec('seq 2 | while read -r n; do greet "$n"; done');
  assert.deepEqual(result, ok("hello 1\nhello 2\n"));
});

test("the context has the process's directory, variables and files, and runs scripts", async () => {
  const probe = defineCommand("probe", async (args, { fs, cwd, env, stdin, exec }) => {
    fs.writeFileSync("made", `${cwd} ${env.A} ${stdin}`);
    await assert.rejects(exec("true", { cwd: "/missing" }), { code: "ENOENT" });
    return exec("cat made - | upper; echo $B >&2; exit 4", { stdin: "more", env: { B: "b" } });
  });
  const result = await withCommands(probe, upper).exec("(cd /tmp; echo in | A=1 probe)");
  assert.deepEqual(result, { stdout: "/TMP 1 IN\nMORE", stderr: "b\n", exitCode: 4 });
});

test("the context's files are under the policy", async () => {
  const show = defineCommand("show", ([path], ctx) => ({ stdout: ctx.fs.readFileSync(path) }));
  const bash = new Bash({ files: { "/secret": "s" }, customCommands: [show] });
  assert.deepEqual(await bash.exec("show /secret"), ok("s"));
  const result = await bash.session({ policy: { hiddenPaths: ["/secret"] } }).exec("show /secret");
  assert.match(result.stderr, /^show: .*No such file/);
});

test("a command that streams starts before its input ends", async () => {
  const copy = async (args, ctx) => {
    assert.throws(() => ctx.stdin, /ctx.read/);
    for (let bytes; (bytes = await ctx.read()).length > 0;) await ctx.write(bytes);
  };
  const bash = withCommands(defineCommand("copy", copy, { streams: true }));
  assert.deepEqual(
    await bash.exec("yes | copy | head -2; echo ${PIPESTATUS[1]}; echo end | copy"),
    ok("y\ny\n141\nend\n"),
  );
});

test("commands overlap with each other", async () => {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const bash = withCommands(
    defineCommand("hold", () => released),
    defineCommand("free", () => release({ stdout: "freed" })),
  );
  assert.deepEqual(await bash.exec("hold & sleep 0.01; free; wait"), ok("freed"));
});

test("a job's command goes on between calls", async () => {
  const bash = withCommands(upper);
  await bash.exec("upper <<<job &");
  await delay(5);
  assert.deepEqual(await bash.exec("wait"), ok("JOB\n"));
});

test("a failure or a wrong result is reported with status 1", async () => {
  for (const [execute, stderr] of [
    [() => assert.fail("thrown"), "bad: thrown\n"],
    [() => Promise.reject("rejected"), "bad: rejected\n"],
    [async () => "text", 'bad: its result must be { stdout, stderr, exitCode }, not "text"\n'],
    [() => ({ exitCode: "1" }), 'bad: exitCode must be an integer, not "1"\n'],
  ])
    assert.deepEqual(await withCommands(defineCommand("bad", execute)).exec("bad"), {
      stdout: "",
      stderr,
      exitCode: 1,
    });
  assert.throws(() => withCommands(defineCommand("a/b", () => {})), /not a name/);
  assert.throws(() => defineCommand("a"), /execute is missing/);
});

test("a command that is killed learns of it, and can do no more", async () => {
  let context, aborted;
  const hang = defineCommand("hang", (args, ctx) => {
    [context, aborted] = [ctx, once(ctx.signal, "abort")];
    ctx.exec("sleep 1000");
    return new Promise(() => {});
  });
  const bash = withCommands(hang);
  for (const [script, options] of [
    ["timeout 0.05 hang", {}],
    ["hang", { limits: { time: 0.05 } }],
  ]) {
    assert.equal((await bash.exec(script, options)).exitCode, 124);
    await aborted;
    assert.throws(() => context.fs.writeFileSync("late", ""), /has ended/);
    await assert.rejects(context.exec("true"), /has ended/);
  }
});

test("with a seed, how long the host takes does not show", async () => {
  const run = (pause) => {
    const slow = defineCommand("slow", async () => (await delay(pause), { stdout: "slow\n" }));
    const bash = new Bash({ seed: 7, customCommands: [slow], files: { f: () => delay(pause, "lazy\n") } });
    return bash.exec("for i in 1 2 3; do sleep 0.001; echo $RANDOM; done & slow; cat f; wait; date +%s.%N");
  };
  const quick = await run(0);
  assert.match(quick.stdout, /^slow\nlazy\n(\d+\n){3}1735689600\./);
  assert.deepEqual(await run(20), quick);
});
