// The connection to the engine, which is the addon or the WebAssembly module. bridge/bridge.h is the other half.
import { MessageReader, MessageWriter } from "./messages.js";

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

/** Answers the engine in the middle of a request. */
export type Callback = (message: MessageReader, reply: MessageWriter) => void;

/** What a caller does about a lazy file that has not come: a process waits, and the host asks again later. */
export type Patience = "none" | "waits" | "retries";

// Weak, because a callback often refers to the Bash that it belongs to.
const callbacks = new Map<number, WeakRef<object>>();
const forgotten = new FinalizationRegistry((id: number) => callbacks.delete(id));
let lastCallback = 0;
let callbackError: unknown;

const operations = new Map([["listOperations", 0]]);
const writers: MessageWriter[] = []; // One for each request that is under way.
let depth = 0;
let patience: Patience = "none";
let handle: Handler;
export let platform: Platform;

export function start(chosen: Platform): void {
  platform = chosen;
  handle = chosen.connect(answer);
  for (const [index, name] of send(request("listOperations")).texts().entries()) operations.set(name, index);
}

/** The engine knows it by the number, for as long as someone else holds it. */
export function register(callback: object): number {
  callbacks.set(++lastCallback, new WeakRef(callback));
  forgotten.register(callback, lastCallback);
  return lastCallback;
}

export function registered(id: number): object | undefined {
  return callbacks.get(id)?.deref();
}

function answer(bytes: Uint8Array): Uint8Array {
  const reply = new MessageWriter(32);
  try {
    const message = new MessageReader(bytes);
    (registered(message.integer()) as Callback)(message, reply.flag(true));
  } catch (error) {
    callbackError = error;
    reply.size = 0;
    reply.flag(false);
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

export function request(operation: string): MessageWriter {
  const writer = (writers[depth] ??= new MessageWriter());
  writer.size = 0;
  return writer.integer(operations.get(operation) ?? -1);
}

export function readError(reply: MessageReader): unknown {
  const code = reply.text();
  const message = reply.text();
  if (code !== "callback") return new SandboxError(message, code || undefined);
  const error = callbackError;
  callbackError = undefined;
  return error;
}

/** The reply must be read before the next request is begun. */
export function send(writer: MessageWriter, callers: Patience = "none"): MessageReader {
  const outerPatience = patience;
  let answered: ReturnType<Handler>;
  patience = callers;
  depth++;
  try {
    answered = handle(writer.buffer, writer.size);
  } finally {
    depth--;
    patience = outerPatience;
    if (writer.isLarge) writers.length = depth;
  }
  const reply =
    typeof answered === "number" ? new MessageReader(writer.buffer, writer.view) : new MessageReader(answered);
  if (!reply.flag()) throw readError(reply);
  return reply;
}
