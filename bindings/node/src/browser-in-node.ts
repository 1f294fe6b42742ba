// What Node gets for vshvm/browser, as in tests and in rendering on a server.
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";

import { start } from "./engine.js";
import { toolDefinitions } from "./tool-call.js";
import { type Loader, loadSync, missingModule } from "./wasm.js";

const url = new URL("../vshvm.wasm", import.meta.url);
if (!existsSync(url)) throw missingModule(url.href);
const loader = createRequire(import.meta.url)("../vshvm.cjs") as Loader;
start({ name: "wasm", connect: loadSync(loader, readFileSync(url)), later: setImmediate });

export * from "./api.js";
export const [bashToolDefinition, readFileToolDefinition, writeFileToolDefinition, listDirectoryToolDefinition] =
  toolDefinitions();
