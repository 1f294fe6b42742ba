import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { isDeepStrictEqual } from "node:util";

import { build, createServer, preview } from "vite";

import { launch } from "../harness/browsers.mjs";
import { Project, root } from "../harness/npm-project.mjs";

const CORPUS = join(root, "../shared/corpus/agent.jsonl");
const project = new Project();
const listening = { host: "127.0.0.1", port: 0 };
let browser;

before(async () => {
  project.installPacked();
  cpSync(join(root, "tests/harness/run-case.mjs"), join(project.folder, "run-case.mjs"));
  project.write("index.html", '<script type="module" src="./main.mjs"></script>');
  project.write(
    "main.mjs",
    'import * as vshvm from "vshvm/browser"; import { runCase } from "./run-case.mjs"; Object.assign(window, { vshvm, runCase });',
  );
  browser = await launch("chromium");
});

after(async () => {
  await browser.close();
  project.remove();
});

async function visit(t, server) {
  const page = await browser.newPage();
  t.after(() => page.close().then(() => server.close()));
  page.on("pageerror", (error) => assert.fail(error));
  await page.goto(server.resolvedUrls.local[0]);
  return page;
}

/** Vite warns of an import from Node. */
async function bundleAndVisit(t) {
  const warnings = [];
  const customLogger = { info() {}, warn: warnings.push.bind(warnings), warnOnce: warnings.push.bind(warnings) };
  const settings = { root: project.folder, build: { outDir: join(project.folder, "dist"), emptyOutDir: true } };
  await build({ ...settings, customLogger });
  assert.deepEqual(warnings, []);
  return visit(t, await preview({ ...settings, preview: listening, logLevel: "silent" }));
}

async function assertWorks(page) {
  await page.waitForFunction("window.vshvm");
  const results = await page.evaluate(async () => {
    const { Bash, defineCommand } = window.vshvm;
    const upper = defineCommand("upper", async (args, ctx) => ({ stdout: ctx.stdin.toUpperCase() }));
    const bash = new Bash({ files: { lazy: async () => "lazy\n" }, customCommands: [upper] });
    return [
      await bash.exec("yes | head -1 | cat lazy - | upper; { sleep 0.02; echo 2; } & echo 1; wait"),
      await bash.exec("while :; do :; done", { signal: AbortSignal.timeout(30) }),
      bash.execSync("f() { f; }; f"),
      bash.execSync("TZ=Asia/Tokyo date -d @0 +%H"),
    ].map(({ stdout, exitCode }) => [stdout, exitCode]);
  });
  assert.deepEqual(results, [
    ["LAZY\nY\n1\n2\n", 0],
    ["", 130],
    ["", 137],
    ["09\n", 0],
  ]);
}

test("the package bundles with Vite, and runs", async (t) => {
  await assertWorks(await bundleAndVisit(t));
});

test("it runs under Vite's development server", async (t) => {
  const server = await createServer({ root: project.folder, server: listening, logLevel: "silent" });
  await assertWorks(await visit(t, await server.listen()));
});

test("the agent corpus comes within one point of the native build", { skip: !existsSync(CORPUS) }, async (t) => {
  const parse = (lines) =>
    String(lines)
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  const cases = parse(readFileSync(CORPUS));
  const input = cases.map((each) => JSON.stringify({ ...each, expect: undefined })).join("\n");
  const meets = (result, { stdout = result.stdout, status = result.status, unordered }) => {
    const lines = (text) => (unordered && typeof text === "string" ? text.split("\n").sort() : text);
    return isDeepStrictEqual([lines(stdout), status], [lines(result.stdout), result.status]);
  };
  const score = (answers) =>
    (100 *
      cases.filter(({ expect }, index) => expect.every((step, place) => meets(answers[index].results[place], step)))
        .length) /
    cases.length;
  const native = score(parse(execFileSync(join(root, "build/vshvm"), ["batch"], { input, maxBuffer: 1 << 28 })));

  const page = await bundleAndVisit(t);
  await page.waitForFunction("window.vshvm");
  const answers = await page.evaluate(async (lines) => {
    const all = [];
    for (const line of lines.split("\n")) all.push(await window.runCase(window.vshvm.Bash, JSON.parse(line)));
    return JSON.stringify(all);
  }, input);
  const wasm = score(JSON.parse(answers));
  t.diagnostic(`${cases.length} sessions: ${wasm.toFixed(2)}% in Chromium, ${native.toFixed(2)}% natively`);
  assert.ok(native > 90 && wasm >= native - 1, `${wasm} against ${native}`);
});

test("Node falls back on WebAssembly where there is no native build", () => {
  rmSync(join(project.folder, `node_modules/vshvm/bindings/node/dist/${process.platform}-${process.arch}`), {
    recursive: true,
  });
  const script = 'const { Bash } = require("vshvm"); `${Bash.engine} ${new Bash().execSync("yes | head -1").stdout}`';
  assert.equal(project.run("node", "-p", script), "wasm y\n\n");
});
