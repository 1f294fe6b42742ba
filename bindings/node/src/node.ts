// The entry point for Node: the addon, or WebAssembly where there is none that loads.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

import { type Connect, type Platform, start } from "./engine.js";
import { toolDefinitions } from "./tool-call.js";
import { type Loader, loadSync } from "./wasm.js";

function load(): Omit<Platform, "later"> {
  const addon = { exports: {} as { connect: Connect } };
  try {
    process.dlopen(addon, join(__dirname, `../${process.platform}-${process.arch}/vshvm.node`));
    return { name: "native", connect: addon.exports.connect };
  } catch (nativeError) {
    try {
      const bytes = readFileSync(join(__dirname, "../vshvm.wasm"));
      return { name: "wasm", connect: loadSync(createRequire(__filename)("../vshvm.cjs") as Loader, bytes) };
    } catch (wasmError) {
      throw new Error(`vshvm has no engine that loads here:\n${String(nativeError)}\n${String(wasmError)}`, {
        cause: wasmError,
      });
    }
  }
}

start({ ...load(), later: setImmediate });

export * from "./api.js";
export const [bashToolDefinition, readFileToolDefinition, writeFileToolDefinition, listDirectoryToolDefinition] =
  toolDefinitions();
