#!/usr/bin/env node
// `vshvm batch`, on the WebAssembly engine or on the entry point that $VSHVM_ENTRY names.
import { createInterface } from "node:readline";

import { runCase } from "./run-case.mjs";

const { Bash } = await import(process.env.VSHVM_ENTRY ?? "vshvm/browser");
for await (const line of createInterface(process.stdin)) {
  const request = JSON.parse(line);
  console.log(JSON.stringify(await runCase(Bash, request).catch((error) => ({ id: request.id, error: error.stack }))));
}
