import { Call } from "./calls.js";
import * as check from "./checks.js";
import { commandForEngine } from "./commands.js";
import { embedderForEngine } from "./embedder.js";
import { platform, send } from "./engine.js";
import { ExecTask } from "./exec.js";
import { FileSystem } from "./files.js";
import { fetcher } from "./lazy-files.js";
import { keysOf } from "./messages.js";
import { Family, Session } from "./session.js";
import { toolDefinitions, toolTask } from "./tool-call.js";
import type * as types from "./types.js";

type BytesOptions = types.ExecOptions<Uint8Array> & { encoding: "bytes" };

const checkBash = check.is("a Bash", (value) => value instanceof Bash);

/** The engine reads and checks the options. Those that hold functions which it cannot call as they are get others. */
function forEngine(options: types.BashOptions, family: Family): object {
  check.object(options, "options");
  const { files, customCommands, embedder } = options;
  const changed: Record<string, unknown> = {};
  if (check.isObject(files) && Object.values(files).some((entry) => typeof entry === "function"))
    changed.files = Object.fromEntries(
      Object.entries(files).map(([path, entry]) => [
        path,
        typeof entry === "function" ? fetcher(family, path, entry) : entry,
      ]),
    );
  if (Array.isArray(customCommands))
    changed.customCommands = customCommands.map((each, index) =>
      commandForEngine(each, `options.customCommands[${String(index)}]`),
    );
  if (embedder !== undefined) changed.embedder = embedderForEngine(family, embedder);
  if (Object.keys(changed).length === 0) return options;
  for (const key of keysOf(options)) changed[key] ??= options[key as keyof types.BashOptions];
  return changed;
}

/**
 * A sandbox and a shell on it. Files, the directory, variables, functions and jobs last from call to call. Calls run in
 * the order in which they were made.
 */
export class Bash {
  readonly #session: Session;
  #fs: FileSystem | undefined;

  constructor(options: types.BashOptions = {}) {
    if (options instanceof Session) {
      this.#session = options;
      return;
    }
    const family = new Family();
    this.#session = new Session(
      send(["create", forEngine(options, family)], "none", family.callbacks) as number,
      family,
    );
  }

  static create(options?: types.BashOptions): Promise<Bash> {
    return new Promise((resolve) => {
      resolve(new Bash(options));
    });
  }

  /** Which build of the engine is in use. */
  static get engine(): "native" | "wasm" {
    return platform.name;
  }

  /** The host's view of the files: no permission or policy applies. */
  get fs(): FileSystem {
    return (this.#fs ??= new FileSystem(this.#session));
  }

  /** The view that this session's scripts have. */
  get guestFs(): FileSystem {
    return new FileSystem(this.#session, (path) => path);
  }

  /** Runs a script in short turns, between which the event loop goes on. */
  exec(script: string, options: BytesOptions): Promise<types.ExecResult<Uint8Array>>;
  exec(script: string, options?: types.ExecOptions): Promise<types.ExecResult>;
  async exec(script: string, options?: object): Promise<types.ExecResult<types.Content>> {
    return await Call.run(this.#session, new ExecTask(this.#session, script, options));
  }

  /** It throws if the script needs an async command or an async lazy file. */
  execSync(script: string, options: BytesOptions): types.ExecResult<Uint8Array>;
  execSync(script: string, options?: types.ExecOptions): types.ExecResult;
  execSync(script: string, options?: object): types.ExecResult<types.Content> {
    return Call.runSync(this.#session, new ExecTask(this.#session, script, options));
  }

  readFile(path: string): string {
    return this.fs.readFileSync(path);
  }

  writeFile(path: string, content: types.Content): void {
    this.fs.writeFileSync(path, content);
  }

  getCwd(): string {
    return this.#ask("cwd") as string;
  }

  /** The exported variables. */
  getEnv(): Record<string, string> {
    return this.#ask("environment") as Record<string, string>;
  }

  /** The programs that this session may run. Builtins are not among them. */
  getCommandNames(): string[] {
    return this.#ask("commandNames") as string[];
  }

  /** For every session of the sandbox. It replaces any command of that name. */
  registerCommand(command: types.CustomCommand): void {
    this.#ask("addCommand", commandForEngine(command, "command"));
  }

  /** Another shell on the same files, with its own variables, jobs, limits and policy. */
  session(options: types.SessionOptions = {}): Bash {
    return this.#open("addSession", options);
  }

  /** A new sandbox with these files and this shell's state, in constant time. Jobs stay behind. */
  fork(options?: types.LimitOptions): Bash {
    return this.#open("fork", options);
  }

  /** How the files differ from those of an earlier state, such as the Bash that this is a fork of. */
  diff(before: Bash): types.FileChange[] {
    checkBash(before, "before");
    return this.#ask("diff", before.#session.id) as types.FileChange[];
  }

  /** The same for `patch -p1` or `git apply` to be run in `root`. */
  patch(before: Bash, root = "/"): Uint8Array {
    checkBash(before, "before");
    check.word(root, "root");
    return this.#ask("patch", before.#session.id, root) as Uint8Array;
  }

  /** The files and this shell's state, for the option `snapshot`. */
  snapshot(): Uint8Array {
    return this.#ask("snapshot") as Uint8Array;
  }

  /** What a script would run and open here, from its text. Nothing runs. */
  analyze(script: string): types.Analysis {
    check.text(script, "script");
    type Reply = Omit<types.Analysis, "syntaxError"> & { syntax_error: string | null };
    const { syntax_error: syntaxError, ...lists } = JSON.parse(this.#ask("analyze", script) as string) as Reply;
    return syntaxError === null ? lists : { ...lists, syntaxError };
  }

  /** Tells a model of this session's directory, commands, mounts, policies, network and limits. */
  get toolDescription(): string {
    return this.#ask("describe") as string;
  }

  /** bash, with `toolDescription`, and then read_file, write_file and list_directory. */
  get toolDefinitions(): ReturnType<typeof toolDefinitions> {
    const all = toolDefinitions();
    all[0].description = this.toolDescription;
    return all;
  }

  /** `input` is an object or its JSON. The file tools have only the rights that a script has. */
  async callTool(name: string, input: unknown, options: types.ToolOptions = {}): Promise<types.ToolResult> {
    return await Call.run(this.#session, toolTask(this.#session, name, input, options));
  }

  /** Ends its calls and jobs and frees its memory, which otherwise waits for the garbage collector. */
  dispose(): void {
    this.#session.dispose();
  }

  #ask(operation: string, ...args: unknown[]): unknown {
    return send([operation, this.#session.openId, ...args], "none", this.#session.family.callbacks);
  }

  #open(operation: string, options: object | undefined): Bash {
    const { openId, family } = this.#session;
    const id = send([operation, openId, options], "none", family.callbacks) as number;
    return new Bash(new Session(id, family) as types.BashOptions);
  }
}
