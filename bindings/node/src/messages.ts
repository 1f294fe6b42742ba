// What passes between JavaScript and the engine. bridge/messages.h is the other half.
import type { Content } from "./types.js";

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const USUAL_SIZE = 1 << 16;
// Below this, a loop is quicker than a call of the encoder.
const SHORT_TEXT = 48;

export function decode(bytes: Uint8Array): string {
  return bytes.length === 0 ? "" : decoder.decode(bytes);
}

export class MessageWriter {
  buffer: Uint8Array;
  view: DataView;
  size = 0;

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

  number(value: number): this {
    this.reserve(8);
    this.view.setFloat64(this.size, value, true);
    this.size += 8;
    return this;
  }

  integer(value: number): this {
    this.reserve(4);
    this.view.setUint32(this.size, value, true);
    this.size += 4;
    return this;
  }

  flag(value: boolean | undefined): this {
    this.reserve(1);
    this.buffer[this.size++] = value ? 1 : 0;
    return this;
  }

  bytes(value: Content): this {
    if (typeof value === "string") return this.text(value);
    this.integer(value.length).reserve(value.length);
    this.buffer.set(value, this.size);
    this.size += value.length;
    return this;
  }

  optional<T>(value: T | undefined, write: (value: T) => unknown): this {
    this.flag(value !== undefined);
    if (value !== undefined) write(value);
    return this;
  }

  optionalBytes(value: Content | undefined): this {
    return value === undefined ? this.flag(false) : this.flag(true).bytes(value);
  }

  list<T>(items: readonly T[] | undefined, write: (item: T) => unknown): this {
    this.integer(items?.length ?? 0);
    items?.forEach(write);
    return this;
  }

  texts(items: readonly string[] | undefined): this {
    return this.list(items, (item) => this.text(item));
  }

  pairs(record: Readonly<Record<string, Content>> | undefined): this {
    return this.list(record && Object.entries(record), ([name, value]) => this.text(name).bytes(value));
  }

  private text(value: string): this {
    this.reserve(4 + 3 * value.length);
    const { buffer } = this;
    const start = this.size + 4;
    let size = 0;
    if (value.length < SHORT_TEXT)
      for (let code; size < value.length && (code = value.charCodeAt(size)) < 0x80;) buffer[start + size++] = code;
    if (size < value.length) size = encoder.encodeInto(value, buffer.subarray(start)).written;
    this.view.setUint32(this.size, size, true);
    this.size = start + size;
    return this;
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

  get isAtEnd(): boolean {
    return this.offset === this.buffer.length;
  }

  number(): number {
    return this.view.getFloat64(this.skip(8), true);
  }

  integer(): number {
    return this.view.getUint32(this.skip(4), true);
  }

  flag(): boolean {
    return this.buffer[this.offset++] === 1;
  }

  /** A copy, since the next request writes over the message. */
  bytes(): Uint8Array {
    return new Uint8Array(this.borrow(this.integer()));
  }

  /** Undefined for no bytes. */
  nested(): MessageReader | undefined {
    const size = this.integer();
    return size === 0 ? undefined : new MessageReader(new Uint8Array(this.borrow(size)));
  }

  text(): string {
    const size = this.integer();
    return size === 0 ? "" : decoder.decode(this.borrow(size));
  }

  list<T>(read: () => T): T[] {
    const items: T[] = [];
    for (let count = this.integer(); count > 0; count--) items.push(read());
    return items;
  }

  texts(): string[] {
    return this.list(() => this.text());
  }

  pairs(): Record<string, string> {
    return Object.fromEntries(this.list(() => [this.text(), this.text()]));
  }

  private borrow(size: number): Uint8Array {
    return this.buffer.subarray(this.skip(size), this.offset);
  }

  private skip(size: number): number {
    return (this.offset += size) - size;
  }
}
