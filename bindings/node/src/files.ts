// A sandbox's files. bridge/files.cpp is the other half.
import * as check from "./checks.js";
import { SandboxError, send } from "./engine.js";
import type { Session } from "./session.js";
import type { Content, FileStat } from "./types.js";

type Encoding = "utf8" | "utf-8";
interface WriteOptions {
  mode?: number;
}
interface MakeOptions extends WriteOptions {
  recursive?: boolean;
}
interface RemoveOptions {
  recursive?: boolean;
  force?: boolean;
}

const checkEncoding = check.oneOf("utf8", "utf-8");
const checkWrite = check.shape<WriteOptions>({ mode: check.mode });
const checkMake = check.shape<MakeOptions>({ recursive: check.flag, mode: check.mode });
const checkRemove = check.shape<RemoveOptions>({ recursive: check.flag, force: check.flag });

function asStat(reply: unknown): FileStat {
  const [isFile, isDirectory, isSymbolicLink, size, mode, time, uid, gid] = reply as [
    boolean,
    boolean,
    boolean,
    number,
    number,
    number,
    number,
    number,
  ];
  return { isFile, isDirectory, isSymbolicLink, size, mode, mtime: new Date(time), uid, gid };
}

/**
 * Failures throw a SandboxError with a `code`, such as ENOENT. The methods without `Sync` can also wait for an async
 * lazy file.
 */
export class FileSystem {
  readonly #session: Session;
  readonly #resolveAsGuest: ((path: string) => string) | undefined;
  #canAwait = false;

  /** @internal */
  constructor(session: Session, resolveAsGuest?: (path: string) => string) {
    this.#session = session;
    this.#resolveAsGuest = resolveAsGuest;
  }

  readFileSync(path: string, encoding: Encoding = "utf8"): string {
    checkEncoding(encoding, "encoding");
    return this.#use("readText", path) as string;
  }

  readFileBufferSync(path: string): Uint8Array {
    return this.#use("readBytes", path) as Uint8Array;
  }

  /** It makes the directories above the file if they are missing. */
  writeFileSync(path: string, content: Content, options: WriteOptions | Encoding = {}): void {
    check.content(content, "content");
    (typeof options === "string" ? checkEncoding : checkWrite)(options, "options");
    const mode = typeof options === "string" ? undefined : options.mode;
    this.#use("write", path, content, mode);
  }

  appendFileSync(path: string, content: Content): void {
    check.content(content, "content");
    this.#use("append", path, content);
  }

  existsSync(path: string): boolean {
    return this.#use("exists", path) as boolean;
  }

  /** With or without `recursive`, it acts as `mkdir -p`. */
  mkdirSync(path: string, options: MakeOptions = {}): void {
    checkMake(options, "options");
    this.#use("makeDirectory", path, "", options.mode);
  }

  readdirSync(path: string): string[] {
    return this.#use("list", path) as string[];
  }

  statSync(path: string): FileStat {
    return asStat(this.#use("stat", path));
  }

  lstatSync(path: string): FileStat {
    return asStat(this.#use("lstat", path));
  }

  /** Without `recursive`, a directory must be empty. Without `force`, the path must exist. */
  rmSync(path: string, options: RemoveOptions = {}): void {
    checkRemove(options, "options");
    try {
      this.#use("remove", path);
    } catch (error) {
      const code = error instanceof SandboxError ? error.code : undefined;
      if (options.recursive && code === "ENOTEMPTY") this.#use("removeAll", path);
      else if (!options.force || code !== "ENOENT") throw error;
    }
  }

  renameSync(from: string, to: string): void {
    this.#use("rename", from, this.#resolve(to));
  }

  symlinkSync(target: string, path: string): void {
    check.word(target, "target");
    this.#use("symlink", path, target);
  }

  readlinkSync(path: string): string {
    return this.#use("readLink", path) as string;
  }

  realpathSync(path: string): string {
    return this.#use("realPath", path) as string;
  }

  chmodSync(path: string, mode: number): void {
    check.mode(mode, "mode");
    this.#use("changeMode", path, "", mode);
  }

  readFile(path: string, encoding?: Encoding): Promise<string> {
    return this.#patiently(() => this.readFileSync(path, encoding));
  }

  readFileBuffer(path: string): Promise<Uint8Array> {
    return this.#patiently(this.readFileBufferSync.bind(this, path));
  }

  writeFile(path: string, content: Content, options?: WriteOptions | Encoding): Promise<void> {
    return this.#patiently(this.writeFileSync.bind(this, path, content, options));
  }

  appendFile(path: string, content: Content): Promise<void> {
    return this.#patiently(this.appendFileSync.bind(this, path, content));
  }

  exists(path: string): Promise<boolean> {
    return this.#patiently(this.existsSync.bind(this, path));
  }

  mkdir(path: string, options?: MakeOptions): Promise<void> {
    return this.#patiently(this.mkdirSync.bind(this, path, options));
  }

  readdir(path: string): Promise<string[]> {
    return this.#patiently(this.readdirSync.bind(this, path));
  }

  stat(path: string): Promise<FileStat> {
    return this.#patiently(this.statSync.bind(this, path));
  }

  rm(path: string, options?: RemoveOptions): Promise<void> {
    return this.#patiently(this.rmSync.bind(this, path, options));
  }

  #resolve(path: string): string {
    check.word(path, "path");
    return this.#resolveAsGuest?.(path) ?? path;
  }

  #use(action: string, path: string, second: Content = "", mode?: number): unknown {
    const patience = this.#canAwait ? "retries" : "none";
    this.#canAwait = false;
    const resolved = this.#resolve(path);
    try {
      return send([action, this.#session.openId, !!this.#resolveAsGuest, resolved, second, mode], patience);
    } catch (error) {
      if (error instanceof SandboxError && error.code === "EIO") error.cause = this.#session.family.fetchError;
      throw error;
    }
  }

  async #patiently<T>(action: () => T): Promise<T> {
    const { family } = this.#session;
    for (;;) {
      try {
        this.#canAwait = true;
        return action();
      } catch (error) {
        if (!(error instanceof SandboxError) || error.code !== "EAGAIN") throw error;
      } finally {
        this.#canAwait = false;
      }
      await new Promise<void>((resolve) => {
        family.onArrival(resolve);
      });
    }
  }
}
