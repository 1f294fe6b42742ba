// Runs the WebAssembly module. wasm/imports.h lists what it needs.
import { type Connect, SandboxError } from "./engine.js";

interface Exports {
  memory: WebAssembly.Memory;
  __wasm_call_ctors(): void;
  malloc(size: number): number;
  free(address: number): void;
  handle(address: number, size: number): number;
}

const PAGE = 65536;
const TABLE_SIZE = 16384;
// Passing these takes 192 KiB of the stack.
const STACK_PROBE = new Array<number>(24576).fill(0);
const nothing = (): void => undefined;

function hasStackRoom(): boolean {
  try {
    Reflect.apply(nothing, undefined, STACK_PROBE);
    return true;
  } catch {
    return false;
  }
}

function grow(memory: WebAssembly.Memory, size: number): boolean {
  const pages = Math.ceil((size - memory.buffer.byteLength) / PAGE);
  // Growing is slow, so it first asks for more than is needed.
  return [pages + Math.min(memory.buffer.byteLength / PAGE, 2048), pages].some((wanted) => {
    try {
      return memory.grow(wanted) >= 0;
    } catch {
      return false;
    }
  });
}

export function missingModule(place: string): Error {
  return new Error(`vshvm cannot load ${place}. The package has it only if built with VSHVM_ENGINES="native wasm".`);
}

/** The imports, and how to connect once there is an instance. */
export function prepare(module: WebAssembly.Module): [WebAssembly.Imports, (made: WebAssembly.Instance) => Connect] {
  let engine: Exports;
  let onCallback: Parameters<Connect>[0];
  let heap = new Uint8Array();
  let crash: unknown;
  const bytesAt = (address: number, size: number): Uint8Array<ArrayBuffer> => {
    if (heap.length === 0) heap = new Uint8Array(engine.memory.buffer); // Growing empties the old view.
    return heap.subarray(address >>> 0, (address >>> 0) + (size >>> 0));
  };

  const host = {
    now: (isMonotonic: number) => (isMonotonic ? performance.now() : Date.now()),
    fillRandom: (address: number, size: number) => void crypto.getRandomValues(bytesAt(address, size)),
    growMemory: (size: number) => grow(engine.memory, size >>> 0),
    hasStackRoom,
    callback(address: number, size: number): number {
      const reply = onCallback(bytesAt(address, size).slice());
      const copy = engine.malloc(4 + reply.length) >>> 0;
      if (copy === 0) return 0;
      new DataView(engine.memory.buffer).setUint32(copy, reply.length, true);
      bytesAt(copy + 4, reply.length).set(reply);
      return copy;
    },
  };

  function handle(buffer: Uint8Array, size: number): Uint8Array | number {
    if (crash !== undefined) throw Object.assign(new SandboxError("the engine has crashed"), { cause: crash });
    const request = engine.malloc(size);
    if (request === 0) throw new SandboxError("WebAssembly has no memory left");
    bytesAt(request, size).set(buffer.subarray(0, size));
    let address: number;
    try {
      address = engine.handle(request, size) >>> 0;
    } catch (error) {
      crash = error;
      throw error;
    }
    engine.free(request);
    const [start = 0, length = 0] = new Uint32Array(bytesAt(address, 8).buffer, address, 2);
    if (length > buffer.length) return bytesAt(start, length).slice();
    buffer.set(bytesAt(start, length));
    return length;
  }

  const table = new WebAssembly.Table({ element: "anyfunc", initial: TABLE_SIZE });
  const [invokes] = WebAssembly.Module.customSections(module, "invokes");
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(invokes as ArrayBuffer), { env: { table } });
  const connectTo = (made: WebAssembly.Instance): Connect => {
    for (const [index, name] of ["stackSave", "stackRestore", "setThrew"].entries())
      table.set(index + 1, made.exports[name]);
    engine = made.exports as unknown as Exports;
    engine.__wasm_call_ctors();
    return (callback) => ((onCallback = callback), handle);
  };
  return [{ host, env: { ...exports, __indirect_function_table: table } }, connectTo];
}

export function connectSync(bytes: Uint8Array<ArrayBuffer>): Connect {
  const module = new WebAssembly.Module(bytes);
  const [imports, connectTo] = prepare(module);
  return connectTo(new WebAssembly.Instance(module, imports));
}
