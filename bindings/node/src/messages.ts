// JavaScript's values as the engine's, and back. bridge/messages.h has the form.
import { isBytes, isObject, kindOf } from "./checks.js";

export type Callback = (...args: never[]) => unknown;

/** What the engine could not do. */
export class Failure {
  message = "";
  code: string | undefined;
  isWrongType = false;
  isOfCallback = false;
}

enum Tag {
  Undefined = 0x75, // u
  True = 0x74, // t
  False = 0x66, // f
  Number = 0x6e, // n
  Text = 0x73, // s
  Bytes = 0x62, // b
  List = 0x5b, // [
  Object = 0x7b, // {
  Function = 0x28, // (
  Failure = 0x21, // !
  Other = 0x3f, // ?
}

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const HEAD_SIZE = 5;
const USUAL_SIZE = 1 << 16;
// Below these, a loop is quicker than a call of the encoder or the decoder.
const SHORT_TEXT = 48;
const SHORT_REPLY = 13;
// No option goes deeper. It stops a value that holds itself.
const DEEPEST = 12;

// The engine knows a function by a number, for as long as someone else holds it. A function often refers to the Bash
// that it belongs to.
const callbacks = new Map<number, WeakRef<Callback>>();
const forgotten = new FinalizationRegistry((id: number) => callbacks.delete(id));
let lastCallback = 0;

export function decode(bytes: Uint8Array): string {
  return bytes.length === 0 ? "" : decoder.decode(bytes);
}

/** With those that it inherits, so that an instance of a class cannot lose a restriction. */
export function keysOf(value: object): string[] {
  const keys = Object.keys(value);
  const parent = Object.getPrototypeOf(value) as object | null;
  if (parent === Object.prototype || parent === null || Object.hasOwn(parent, "hasOwnProperty")) return keys;
  const inherited = [...Object.getOwnPropertyNames(parent), ...keysOf(parent)].filter((key) => key !== "constructor");
  return [...new Set([...keys, ...inherited])];
}

export class MessageWriter {
  buffer: Uint8Array;
  view: DataView;
  size = 0;
  /** Holds the functions that are written. */
  keeper: Callback[] | undefined;

  constructor(capacity = USUAL_SIZE) {
    this.buffer = new Uint8Array(capacity);
    this.view = new DataView(this.buffer.buffer);
  }

  get message(): Uint8Array {
    return this.buffer.subarray(0, this.size);
  }

  get isLarge(): boolean {
    return this.buffer.length > 16 * USUAL_SIZE;
  }

  write(value: unknown, depth = 0, owner?: object): void {
    this.reserve(HEAD_SIZE + 8);
    const start = this.size;
    this.size += HEAD_SIZE;
    const tag = this.writeBody(value, depth, owner);
    this.buffer[start] = tag;
    this.view.setUint32(start + 1, this.size - start - HEAD_SIZE, true);
  }

  private writeBody(value: unknown, depth: number, owner: object | undefined): Tag {
    if (typeof value === "string") return this.text(Tag.Text, value);
    if (typeof value === "number") return this.number(Tag.Number, value);
    if (typeof value === "boolean") return value ? Tag.True : Tag.False;
    if (value === undefined) return Tag.Undefined;
    if (typeof value === "function") return this.number(Tag.Function, this.register(value as Callback, owner));
    if (Array.isArray(value) && depth < DEEPEST) {
      for (const item of value) this.write(item, depth + 1);
      return Tag.List;
    }
    if (isObject(value) && depth < DEEPEST) {
      for (const key of keysOf(value)) {
        this.write(key);
        this.write(value[key], depth + 1, value);
      }
      return Tag.Object;
    }
    if (value instanceof Date) return this.number(Tag.Number, Math.floor(value.getTime() / 1000));
    if (!isBytes(value)) return this.text(Tag.Other, kindOf(value));
    this.reserve(value.length);
    this.buffer.set(value, this.size);
    this.size += value.length;
    return Tag.Bytes;
  }

  private register(given: Callback, owner: object | undefined): number {
    const callback = given.bind(owner);
    this.keeper?.push(callback);
    callbacks.set(++lastCallback, new WeakRef(callback));
    forgotten.register(callback, lastCallback);
    return lastCallback;
  }

  private number(tag: Tag, value: number): Tag {
    this.view.setFloat64(this.size, value, true);
    this.size += 8;
    return tag;
  }

  private text(tag: Tag, value: string): Tag {
    this.reserve(3 * value.length);
    const { buffer, size: start } = this;
    let size = 0;
    if (value.length < SHORT_TEXT)
      for (; size < value.length && value.charCodeAt(size) < 0x80; size++)
        buffer[start + size] = value.charCodeAt(size);
    if (size < value.length) size = encoder.encodeInto(value, buffer.subarray(start)).written;
    this.size += size;
    return tag;
  }

  private reserve(size: number): void {
    if (this.size + size <= this.buffer.length) return;
    const larger = new Uint8Array(Math.max(2 * this.buffer.length, this.size + size + 256));
    larger.set(this.message);
    this.buffer = larger;
    this.view = new DataView(larger.buffer);
  }
}

export class MessageReader {
  private offset = 0;

  constructor(
    private readonly buffer: Uint8Array,
    private readonly view: DataView = new DataView(buffer.buffer, buffer.byteOffset, buffer.length),
  ) {}

  read(): unknown {
    const tag: Tag = this.view.getUint8(this.offset);
    const start = this.offset + HEAD_SIZE;
    const end = start + this.view.getUint32(this.offset + 1, true);
    this.offset = tag === Tag.List || tag === Tag.Object || tag === Tag.Failure ? start : end;
    switch (tag) {
      case Tag.Text:
        return this.readText(start, end);
      case Tag.Number:
        return this.view.getFloat64(start, true);
      case Tag.Object:
        return this.readMembers({}, end);
      case Tag.List:
        return this.readUpTo(end);
      case Tag.Bytes: // A copy, since the next request writes over the message.
        return new Uint8Array(this.buffer.subarray(start, end));
      case Tag.Function:
        return callbacks.get(this.view.getFloat64(start, true))?.deref();
      case Tag.Failure:
        return Object.assign(new Failure(), this.readMembers({}, end));
      default:
        return tag === Tag.Undefined ? undefined : tag === Tag.True;
    }
  }

  readUpTo(end: number): unknown[] {
    const items = [];
    while (this.offset < end) items.push(this.read());
    return items;
  }

  private readText(start: number, end: number): string {
    if (end - start >= SHORT_REPLY) return decoder.decode(this.buffer.subarray(start, end));
    let text = "";
    for (let offset = start; offset < end; offset++) {
      const byte = this.view.getUint8(offset);
      if (byte >= 0x80) return decoder.decode(this.buffer.subarray(start, end));
      text += String.fromCharCode(byte);
    }
    return text;
  }

  private readMembers(members: Record<string, unknown>, end: number): object {
    while (this.offset < end) {
      const key = this.read() as string;
      const value = this.read();
      if (key !== "__proto__") members[key] = value;
      else Object.defineProperty(members, key, { value, enumerable: true, writable: true, configurable: true });
    }
    return members;
  }
}
