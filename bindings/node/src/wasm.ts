// Runs the WebAssembly module, by way of the loader that Emscripten writes for it.
import { type Connect, SandboxError } from "./engine.js";

interface Engine {
  /** Another view whenever the memory has grown. */
  HEAPU8: Uint8Array<ArrayBuffer>;
  _malloc(size: number): number;
  _free(address: number): void;
  _handle(address: number, size: number): number;
}

/** The module that Emscripten writes. Its function turns the very object that it is given into the engine. */
export interface Loader {
  default(settings: object): unknown;
}
export type Instantiate = (imports: WebAssembly.Imports, handOver: (instance: WebAssembly.Instance) => void) => void;

// Passing these takes 192 KiB of the stack.
const STACK_PROBE = new Array<number>(24576).fill(0);
const nothing = (): void => undefined;
// Firefox does not count arguments against its limit, but does count calls.
const CALL_PROBE = 4000;
const descend = (depth: number): number => depth && descend(depth - 1) + 1;

function hasStackRoom(): boolean {
  try {
    Reflect.apply(nothing, undefined, STACK_PROBE);
    return descend(CALL_PROBE) > 0;
  } catch {
    return false;
  }
}

export function missingModule(place: string): Error {
  return new Error(`vshvm cannot load ${place}. The package has it only if built with VSHVM_ENGINES="native wasm".`);
}

/** What this gives may be used once `instantiate` has handed an instance over. */
export function load(loader: Loader, instantiate: Instantiate): Connect {
  let onCallback: Parameters<Connect>[0];
  let crash: unknown;
  const bytesAt = (address: number, size: number): Uint8Array<ArrayBuffer> =>
    engine.HEAPU8.subarray(address >>> 0, (address >>> 0) + (size >>> 0));

  // For wasm/imports.js.
  function callback(address: number, size: number): number {
    const reply = onCallback(bytesAt(address, size).slice());
    const copy = engine._malloc(4 + reply.length) >>> 0;
    if (copy === 0) return 0;
    new DataView(engine.HEAPU8.buffer).setUint32(copy, reply.length, true);
    bytesAt(copy + 4, reply.length).set(reply);
    return copy;
  }

  function handle(buffer: Uint8Array, size: number): Uint8Array | number {
    if (crash !== undefined) throw Object.assign(new SandboxError("the engine has crashed"), { cause: crash });
    const request = engine._malloc(size);
    if (request === 0) throw new SandboxError("WebAssembly has no memory left");
    bytesAt(request, size).set(buffer.subarray(0, size));
    let address: number;
    try {
      address = engine._handle(request, size) >>> 0;
    } catch (error) {
      crash = error;
      throw error;
    }
    engine._free(request);
    const [start = 0, length = 0] = new Uint32Array(engine.HEAPU8.buffer, address, 2);
    if (length > buffer.length) return bytesAt(start, length).slice();
    buffer.set(bytesAt(start, length));
    return length;
  }

  const settings = { host: { hasStackRoom, callback }, instantiateWasm: instantiate };
  const engine = settings as unknown as Engine;
  loader.default(settings);
  return (given) => {
    onCallback = given;
    return handle;
  };
}

export function loadSync(loader: Loader, bytes: Uint8Array<ArrayBuffer>): Connect {
  const module = new WebAssembly.Module(bytes);
  return load(loader, (imports, handOver) => {
    handOver(new WebAssembly.Instance(module, imports));
  });
}
