// What Node gets for vshvm/browser, as in tests and in rendering on a server.
import { readFileSync } from "node:fs";

import { start } from "./engine.js";
import { toolDefinitions } from "./tool-call.js";
import { connectSync } from "./wasm.js";

const bytes = readFileSync(new URL("../vshvm.wasm", import.meta.url));
start({ name: "wasm", connect: connectSync(bytes), later: setImmediate });

export * from "./api.js";
export const [bashToolDefinition, readFileToolDefinition, writeFileToolDefinition, listDirectoryToolDefinition] =
  toolDefinitions();
