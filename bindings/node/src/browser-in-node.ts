// What Node gets for vshvm/browser, as in tests and in rendering on a server.
import { existsSync, readFileSync } from "node:fs";

import { start } from "./engine.js";
import { toolDefinitions } from "./tool-call.js";
import { connectSync, missingModule } from "./wasm.js";

const url = new URL("../vshvm.wasm", import.meta.url);
if (!existsSync(url)) throw missingModule(url.href);
start({ name: "wasm", connect: connectSync(readFileSync(url)), later: setImmediate });

export * from "./api.js";
export const [bashToolDefinition, readFileToolDefinition, writeFileToolDefinition, listDirectoryToolDefinition] =
  toolDefinitions();
