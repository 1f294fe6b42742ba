// The npm package, installed outside the checkout as a user would install it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Project, root } from "../harness/npm-project.mjs";

function assertRuns(project) {
  const use = `console.log(Bash.engine, new Bash({ network: {} }).execSync("seq 3 | tac | xargs; type -t curl").stdout)`;
  project.write("a.mjs", `import { Bash, bashToolDefinition } from "vshvm"; ${use}`);
  project.write("a.cjs", `const { Bash } = require("vshvm"); ${use}`);
  for (const file of ["a.mjs", "a.cjs"])
    assert.equal(project.run("node", "--no-experimental-require-module", file), "native 3 2 1\nfile\n\n");
}

test("from npm pack, with its types", (t) => {
  const project = new Project();
  t.after(() => project.remove());
  project.installPacked();
  assertRuns(project);
  const notices = join(project.folder, `node_modules/vshvm/bindings/node/dist/linux-${process.arch}/licences`);
  assert.match(readFileSync(join(notices, "nettle.txt"), "utf8"), /copyright/i);

  const source = `
    import { Bash, defineCommand, formatToolForProvider, bashToolDefinition, type ExecResult } from "vshvm";
    const customCommands = [
      defineCommand("a", async (args, ctx) => ctx.exec(args.join(ctx.stdin))),
      defineCommand("b", (args, ctx) => { ctx.fs.rmSync("f"); }),
    ];
    const bash = new Bash({ customCommands, files: { a: async () => "" }, executionLimits: { maxCallDepth: 1 } });
    export const result: Promise<ExecResult> = bash.exec("a", { onOutput: (text) => text.trim() });
    export const bytes: Uint8Array = bash.execSync("a", { encoding: "bytes" }).stdout;
    export const schema: object = formatToolForProvider(bashToolDefinition, "anthropic").input_schema;
    const embedder = { name: "a", embed: async (texts: string[]) => texts.map(() => new Float32Array(3)) };
    new Bash({ volume: { file: "v", warm: "names" }, mounts: [{ path: "/t", volume: "v:t" }], embedder });
    // @ts-expect-error There is no such option.
    new Bash({ file: {} });`;
  project.write("b.mts", source);
  project.write("b.cts", source);
  project.run(join(root, "node_modules/.bin/tsc"), "--noEmit", "--strict", "--module", "node16", "b.mts", "b.cts");
});

test("from a git URL", (t) => {
  const project = new Project();
  t.after(() => project.remove());
  const copy = `import sys, pathlib; sys.path[0] = sys.argv[1]; import checkout; checkout.commit_copy(pathlib.Path("repository").resolve())`;
  project.run("python3", "-c", copy, join(root, "tests/harness"));
  project.install(`git+file://${project.folder}/repository`);
  assertRuns(project);
  assert.throws(() => project.run("node", "-e", 'import("vshvm/browser")'), /built with VSHVM_ENGINES/);
});

test("the package has the version of the engine, and the lock file names no registry", () => {
  const read = (name) => readFileSync(join(root, name), "utf8");
  assert.ok(read("CMakeLists.txt").includes(`project(vshvm VERSION ${JSON.parse(read("package.json")).version} `));
  assert.doesNotMatch(read("package-lock.json"), /"resolved"/);
});
