// Usage: node bench/node.mjs CASES.jsonl [FOLDER]
// Times whole sessions of the batch format through the npm package, beside bashkit and just-bash if `npm install` has
// put them in FOLDER. A session makes a sandbox and runs its steps. Only those count that do not sleep, and for which
// every shell gives the expected output. Each figure is the best of five passes, in CPU time.
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setImmediate as nextRound } from "node:timers/promises";
import { pathToFileURL } from "node:url";

/**
 * @typedef {{ files?: Record<string, string>, env?: Record<string, string>, cwd?: string }} Options
 * @typedef {Options & { steps: string[], expect: { stdout?: string }[] }} Case
 * @typedef {(options: Options) => (script: string) => { stdout: string } | Promise<{ stdout: string }>} Shell
 */

const [casesPath = "", peersFolder = "."] = process.argv.slice(2);
const ENV = { HOME: "/home/user", USER: "user", PATH: "/usr/bin:/bin", LANG: "C.UTF-8" };
/** @type {Map<string, Shell>} */
const shells = new Map();

/**
 * @param {string} name
 * @param {string | URL} module
 * @param {string} method
 */
async function add(name, module, method, settings = {}) {
  const { Bash } = await import(String(module));
  shells.set(name, (options) => {
    const bash = new Bash({ ...options, ...settings });
    return (script) => bash[method](script);
  });
}

/** @param {string} name */
function peer(name) {
  const folder = resolve(peersFolder, "node_modules", name);
  if (!existsSync(folder)) return undefined;
  let entry = JSON.parse(readFileSync(join(folder, "package.json"), "utf8")).exports["."];
  while (typeof entry !== "string") entry = entry.node ?? entry.import ?? entry.default;
  return pathToFileURL(join(folder, entry));
}

/**
 * Whether it gave the expected output.
 * @param {Shell} shell
 * @param {Case} session
 */
async function run(shell, { files = {}, env, cwd = "/home/user", steps, expect }) {
  const exec = shell({ files, cwd, env: { ...ENV, ...env } });
  let isRight = true;
  for (const [index, step] of steps.entries()) {
    const { stdout } = await exec(step);
    isRight &&= stdout === (expect[index]?.stdout ?? stdout);
  }
  return isRight;
}

await add("vshvm, execSync", "vshvm", "execSync");
await add("vshvm, await exec", "vshvm", "exec");
if (existsSync(new URL("../bindings/node/dist/vshvm.wasm", import.meta.url)))
  await add("vshvm in WebAssembly, await exec", "vshvm/browser", "exec");
const [bashkit, justBash] = [peer("@everruns/bashkit"), peer("just-bash")];
if (bashkit) await add("bashkit, executeSync", bashkit, "executeSync", { username: "user", hostname: "sandbox" });
if (bashkit) await add("bashkit, await execute", bashkit, "execute", { username: "user", hostname: "sandbox" });
if (justBash) await add("just-bash", justBash, "exec");

/** @type {Case[]} */
let cases = readFileSync(casesPath, "utf8")
  .split("\n")
  .filter((line) => line.trim() && !line.includes("sleep"))
  .map((line) => JSON.parse(line));
for (const shell of shells.values()) {
  const right = [];
  for (const session of cases) if (await run(shell, session).catch(() => false)) right.push(session);
  cases = right;
}

const best = new Map([...shells.keys()].map((name) => [name, Infinity]));
for (let pass = 0; pass < 5; pass++) {
  for (const [name, shell] of shells) {
    const start = process.cpuUsage();
    for (const session of cases) await run(shell, session);
    await nextRound(); // Where finalisers run.
    const { user, system } = process.cpuUsage(start);
    best.set(name, Math.min(best.get(name) ?? Infinity, user + system));
  }
}
console.log(`${String(cases.length)} sessions`);
for (const [name, time] of best)
  console.log(`${name.padEnd(34)}${(time / cases.length).toFixed(0).padStart(7)} µs each`);
