import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { generateText, jsonSchema, stepCountIs, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { createBashTool } from "bash-tool";

import { createBashToolSandbox, createSandboxSession } from "../../bindings/node/dist/browser/ai.js";
import { Bash, ok } from "../node/entry.mjs";

const textOf = (stream) => new Response(stream).text();

async function outputsOf(options, ...calls) {
  const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
  const replies = calls.map(([toolName, input]) => ({
    content: [{ type: "tool-call", toolCallId: toolName, toolName, input: JSON.stringify(input) }],
    finishReason: { unified: "tool-calls" },
    usage,
    warnings: [],
  }));
  const model = new MockLanguageModelV3({ doGenerate: async () => replies.shift() });
  const { steps } = await generateText({ ...options, model, prompt: "Go.", stopWhen: stepCountIs(calls.length) });
  return steps.flatMap((step) => step.toolResults.map((result) => result.output));
}

test("both fit the libraries' own types", () => {
  const compiler = fileURLToPath(new URL("../../node_modules/typescript/bin/tsc", import.meta.url));
  const flags = "--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --types node".split(" ");
  const file = fileURLToPath(new URL("types.mts", import.meta.url));
  assert.equal(execFileSync(process.execPath, [compiler, ...flags, file], { encoding: "utf8" }), "");
});

test("the AI SDK hands the session to a tool", async () => {
  const shell = tool({
    inputSchema: jsonSchema({ type: "object", properties: { command: { type: "string" } } }),
    execute: ({ command }, { experimental_sandbox }) => experimental_sandbox.run({ command }),
  });
  const experimental_sandbox = createSandboxSession(new Bash({ files: { n: "1\n2\n" } }));
  const call = ["shell", { command: "paste -sd+ n | bc" }];
  assert.deepEqual(await outputsOf({ tools: { shell }, experimental_sandbox }, call), [ok("3\n")]);
});

test("bash-tool's three tools", async () => {
  const sandbox = createBashToolSandbox(new Bash());
  const { tools } = await createBashTool({ sandbox, files: { "a/n": "1\n" } });
  const [, ran, read] = await outputsOf(
    { tools },
    ["writeFile", { path: "m", content: "2\n" }],
    ["bash", { command: "cat a/n m >sum; pwd" }],
    ["readFile", { path: "sum" }],
  );
  assert.deepEqual([ran, read], [ok("/workspace\n"), { content: "1\n2\n" }]);
  await sandbox.writeFiles([{ path: "/b", content: Buffer.from([255, 0]) }]);
  assert.deepEqual(await sandbox.executeCommand("xxd -p /b"), ok("ff00\n"));
});

test("each command starts afresh", async () => {
  const { run } = createSandboxSession(new Bash({ files: { "d/": "" } }));
  assert.deepEqual(
    await run({ command: "echo $A $PWD; cd /", workingDirectory: "d", env: { A: "1" } }),
    ok("1 /home/user/d\n"),
  );
  assert.deepEqual(await run({ command: "echo $A $PWD", maxOutputLength: 5 }), {
    ...ok("/home"),
    stdoutLength: 11,
    stderrLength: 0,
  });
  await assert.rejects(run({ command: "sleep 20", abortSignal: AbortSignal.timeout(10) }), { name: "TimeoutError" });
});

test("a spawned process streams, runs beside others, and is killed or aborted", async () => {
  const { run, spawn } = createSandboxSession(new Bash({ env: { A: "1" } }));
  const waiting = await spawn({ command: "until [ -e go ]; do sleep 0.01; done; echo $A; echo b >&2; exit 3" });
  await run({ command: "touch go" });
  assert.deepEqual(await Promise.all([textOf(waiting.stdout), textOf(waiting.stderr), waiting.wait()]), [
    "1\n",
    "b\n",
    { exitCode: 3 },
  ]);

  const killed = await spawn({ command: "while echo a; do sleep 0.01; done" });
  const reader = killed.stdout.getReader();
  assert.equal((await reader.read()).value[0], 97);
  await reader.cancel();
  await killed.kill();
  await killed.kill();
  assert.deepEqual(await killed.wait(), { exitCode: 130 });

  const aborted = await spawn({ command: "sleep 20", abortSignal: AbortSignal.timeout(10) });
  await assert.rejects(aborted.wait(), { name: "TimeoutError" });
  await assert.rejects(spawn({ command: "cat", stdin: true }), /standard input/);
});

test("files", async () => {
  const session = createSandboxSession(new Bash());
  await session.writeTextFile({ path: "d/t", content: "é\nb\nc\n", encoding: "latin1" });
  await session.writeFile({ path: "d/s", content: await session.readFile({ path: "d/t" }) });
  await session.run({ command: "ln -s . d/link; mkfifo d/pipe" });
  assert.equal((await session.readBinaryFile({ path: "d/s" }))[0], 0xe9);
  assert.equal(await session.readTextFile({ path: "d/s", encoding: "latin1", endLine: 2 }), "é\nb");
  assert.equal(await session.readTextFile({ path: "d/s", startLine: 3, endLine: 99 }), "c\n");
  assert.deepEqual(await session.stat({ path: "d/link/t" }), { type: "file", size: 6 });
  assert.deepEqual((await session.listDirectory({ path: "d" })).map(Object.values).map(String), [
    "link,symlink",
    "pipe,other",
    "s,file",
    "t,file",
  ]);
  assert.deepEqual(
    [await session.deleteFile({ path: "d/link" }), await session.deleteFile({ path: "d/link" })],
    [true, false],
  );
  for (const name of ["readFile", "readBinaryFile", "readTextFile", "stat", "listDirectory"])
    assert.equal(await session[name]({ path: "missing" }), null);
  await assert.rejects(session.deleteFile({ path: "d" }), { code: "EISDIR" });
  await assert.rejects(session.writeTextFile({ path: "d", content: "" }), { code: "EISDIR" });
  await assert.rejects(session.listDirectory({ path: "d/t" }), { code: "ENOTDIR" });
});

test("a policy holds for the files too", async () => {
  const bash = new Bash({ files: { "/secret": "x" }, policy: { paths: { "/tmp": "r" }, hiddenPaths: ["/secret"] } });
  assert.equal(await createSandboxSession(bash).readTextFile({ path: "/secret" }), null);
  await assert.rejects(createBashToolSandbox(bash).readFile("/secret"), { code: "ENOENT" });
  await assert.rejects(createBashToolSandbox(bash).writeFiles([{ path: "/tmp/f", content: "" }]), { code: "EROFS" });
});

test("each gap is told once", async (context) => {
  const warn = context.mock.method(console, "warn", () => {});
  const { run, spawn } = createSandboxSession(new Bash({ limits: { output: 1000 } }));
  await run({ command: "gcc 2>/dev/null" });
  await (await spawn({ command: "gcc; yes" })).wait();
  assert.deepEqual(
    warn.mock.calls.map((call) => call.arguments[0]),
    ["vshvm lacks gcc", "vshvm ended a command at its limit: output"],
  );
});
