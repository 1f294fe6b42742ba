// The entry point for browsers. Importing it waits until the engine has loaded.
import { type Connect, start } from "./engine.js";
import { toolDefinitions } from "./tool-call.js";
import { load, type Loader, missingModule } from "./wasm.js";

const url = new URL("../vshvm.wasm", import.meta.url);
const response = await fetch(url);
// Some servers answer with their index page for a file that they lack.
if (!response.ok || response.headers.get("Content-Type")?.startsWith("text/html"))
  throw missingModule(`${url.href} (status ${String(response.status)})`);
// Not compileStreaming, which fails on servers that do not know the type of .wasm files.
const module = await WebAssembly.compile(await response.arrayBuffer());
// @ts-expect-error: the build puts it there.
const loader = (await import("../vshvm.mjs")) as Loader;
const connect = await new Promise<Connect>((resolve, reject) => {
  const loaded = load(loader, (imports, handOver) => {
    WebAssembly.instantiate(module, imports)
      .then(handOver)
      .then(() => {
        resolve(loaded);
      }, reject);
  });
});

// Timers are held back by some milliseconds, and messages are not.
const tasks: (() => void)[] = [];
const channel = new MessageChannel();
channel.port1.onmessage = () => tasks.shift()?.();

start({
  name: "wasm",
  connect,
  later(task) {
    tasks.push(task);
    channel.port2.postMessage(null);
  },
});

export * from "./api.js";
export const [bashToolDefinition, readFileToolDefinition, writeFileToolDefinition, listDirectoryToolDefinition] =
  toolDefinitions();
