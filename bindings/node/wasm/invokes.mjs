// Usage: node invokes.mjs INPUT OUTPUT
// Adds to the engine a section that holds a second module, which supplies its `invoke_*` imports. Each makes one call
// and notes whether that threw. They are apart because Asyncify cannot read `try`, and JavaScript would be far slower.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";

/** @type {Record<string, string>} */
const TYPES = { v: "", i: "i32", j: "i64", f: "f32", d: "f64", V: "v128" };
const [input = "", output = ""] = process.argv.slice(2);

/**
 * The name gives the result and then the parameters. src/wasm.ts fills the table's first slots.
 * @param {string} name
 */
function invoke(name) {
  const [result, ...parameters] = Array.from(name.slice("invoke_".length), (letter) => TYPES[letter] ?? letter);
  const returns = result ? `(result ${result})` : "";
  const declared = parameters.map((type) => `(param ${type})`).join(" ");
  const passed = parameters.map((_, index) => `(local.get ${String(index + 1)})`).join(" ");
  const stackPointer = String(parameters.length + 1);
  return `
    (type $${name} (func ${declared} ${returns}))
    (func (export "${name}") (param i32) ${declared} ${returns} (local i32)
      (local.set ${stackPointer} (call_indirect (type $stackSave) (i32.const 1)))
      (try ${returns}
        (do (call_indirect (type $${name}) ${passed} (local.get 0)))
        (catch $thrown
          (call_indirect (type $stackRestore) (local.get ${stackPointer}) (i32.const 2))
          (call_indirect (type $setThrew) (i32.const 1) (i32.const 0) (i32.const 3))
          ${result ? `(${result}.const 0)` : ""})))`;
}

/**
 * In LEB128.
 * @param {number} value
 * @returns {number[]}
 */
function encode(value) {
  return value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...encode(value >> 7)];
}

const engine = readFileSync(input);
const names = WebAssembly.Module.imports(new WebAssembly.Module(engine))
  .filter(({ module, kind, name }) => module === "env" && kind === "function" && name !== "unwind")
  .map(({ name }) => name);
const missing = names.filter((name) => !name.startsWith("invoke_"));
if (missing.length > 0) throw new Error(`nothing defines ${missing.join(", ")}`);

writeFileSync(
  `${output}.wat`,
  `(module
    (import "env" "table" (table 0 funcref))
    (type $stackSave (func (result i32)))
    (type $stackRestore (func (param i32)))
    (type $setThrew (func (param i32 i32)))
    (tag $thrown)
    (func (export "unwind") (throw $thrown))
    ${names.map(invoke).join("")})`,
);
execFileSync("wasm-as", ["--enable-exception-handling", "--enable-simd", `${output}.wat`, "-o", output]);
const section = Buffer.concat([Buffer.from("\x07invokes"), readFileSync(output)]);
writeFileSync(output, Buffer.concat([engine, Buffer.from([0, ...encode(section.length)]), section]));
