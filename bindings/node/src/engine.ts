// The connection to the engine, which is the addon or the WebAssembly module. bridge/bridge.h is the other half.
import { type Callback, Failure, MessageReader, MessageWriter } from "./messages.js";

/** Gives the reply, or its size if it has taken the place of the request. */
export type Handler = (buffer: Uint8Array, size: number) => Uint8Array | number;
export type Connect = (callback: (message: Uint8Array) => Uint8Array) => Handler;

export interface Platform {
  name: "native" | "wasm";
  connect: Connect;
  /** Runs it once the event loop has seen to its timers and its input. */
  later: (task: () => void) => void;
}

/** A mistake of the host's, or a file that cannot be used. Nothing that a script does throws. */
export class SandboxError extends Error {
  override name = "SandboxError";

  constructor(
    message: string,
    /** For a file: `ENOENT`, `EROFS` and so on. */
    readonly code?: string,
  ) {
    super(message);
  }
}

/** What a caller does about a lazy file that has not come: a process waits, and the host asks again later. */
export type Patience = "none" | "waits" | "retries";

let callbackError: unknown;
const operations = new Map<unknown, number>([["listOperations", 0]]);
const writers: MessageWriter[] = []; // One for each request that is under way.
let depth = 0;
let patience: Patience = "none";
let handle: Handler;
export let platform: Platform;

export function start(chosen: Platform): void {
  platform = chosen;
  handle = chosen.connect(answer);
  for (const [index, name] of (send(["listOperations"]) as string[]).entries()) operations.set(name, index);
}

/** Calls a function for the engine, in the middle of a request. An empty reply says that it threw. */
function answer(message: Uint8Array): Uint8Array {
  const reply = new MessageWriter(32);
  try {
    const [callback, ...args] = new MessageReader(message).readUpTo(message.length) as [Callback, ...never[]];
    reply.write(callback(...args));
  } catch (error) {
    callbackError = error;
    reply.size = 0;
  }
  return reply.message;
}

export function isInCallback(): boolean {
  return depth > 0;
}

/** Of whoever made the request that is under way. */
export function callersPatience(): Patience {
  return patience;
}

export function errorOf({ message, code, isWrongType, isOfCallback }: Failure): unknown {
  if (!isOfCallback) return isWrongType ? new TypeError(message) : new SandboxError(message, code);
  const error = callbackError;
  callbackError = undefined;
  return error;
}

/** A request is the name of an operation and its arguments. The keeper is to hold any functions among them. */
export function send(request: unknown[], callers: Patience = "none", keeper?: Callback[]): unknown {
  const writer = (writers[depth] ??= new MessageWriter());
  const outerPatience = patience;
  let answered: ReturnType<Handler>;
  patience = callers;
  depth++;
  try {
    writer.size = 0;
    writer.keeper = keeper;
    writer.write(operations.get(request[0]));
    for (let index = 1; index < request.length; index++) writer.write(request[index]);
    answered = handle(writer.buffer, writer.size);
  } finally {
    writer.keeper = undefined;
    depth--;
    patience = outerPatience;
    if (writer.isLarge) writers.length = depth;
  }
  if (answered === 0) return undefined;
  const reader =
    typeof answered === "number" ? new MessageReader(writer.buffer, writer.view) : new MessageReader(answered);
  const reply = reader.read();
  if (reply instanceof Failure) throw errorOf(reply);
  return reply;
}
