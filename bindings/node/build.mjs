// Builds the npm package into dist/. VSHVM_ENGINES lists the engines to build: native (the default), wasm, or both.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

import ts from "typescript";

const root = fileURLToPath(new URL("../..", import.meta.url));
const dist = join(root, "bindings/node/dist");

/**
 * Its output goes to standard error, because `npm pack` answers on standard output.
 * @param {string} program
 * @param {string[]} words
 */
function run(program, ...words) {
  execFileSync(program, words, { cwd: root, stdio: ["ignore", 2, 2] });
}

/** @type {Record<string, () => void>} */
const engines = {
  native() {
    const folder = join(dist, `${process.platform}-${process.arch}`);
    run("scripts/install");
    run("cmake", "-B", "build", "-GNinja", `-DNODE_INCLUDE=${join(dirname(process.execPath), "../include/node")}`);
    run("cmake", "--build", "build", "--target", "vshvm_node");
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
    run("strip", "-o", join(folder, "vshvm.node"), "build/vshvm.node");
    cpSync(join(root, "build/licences"), join(folder, "licences"), { recursive: true });
    const plugins = join(root, "build/plugins");
    if (existsSync(plugins)) cpSync(plugins, join(folder, "plugins"), { recursive: true });
  },
  wasm() {
    run("scripts/build-wasm");
    for (const name of ["vshvm.wasm", "NOTICES"]) cpSync(join(root, "build-wasm", name), join(dist, name));
    const loader = readFileSync(join(root, "build-wasm/vshvm.js"), "utf8");
    writeFileSync(join(dist, "vshvm.mjs"), loader);
    // Node must be able to load it without waiting.
    const compilerOptions = { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ES2022 };
    writeFileSync(join(dist, "vshvm.cjs"), ts.transpileModule(loader, { compilerOptions }).outputText);
  },
};

for (const [folder, type] of Object.entries({ node: "commonjs", browser: "module" })) {
  rmSync(join(dist, folder), { recursive: true, force: true });
  const compiler = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  run(process.execPath, compiler, "--noCheck", "--project", `bindings/node/tsconfig.${folder}.json`);
  writeFileSync(join(dist, folder, "package.json"), JSON.stringify({ type }));
}
for (const name of (process.env.VSHVM_ENGINES ?? "native").match(/\w+/g) ?? []) {
  const build = engines[name];
  if (!build) throw new Error(`VSHVM_ENGINES can list native and wasm, not ${name}`);
  build();
}
