import { Call } from "./calls.js";
import * as check from "./checks.js";
import { checkCommand, writeCommand } from "./commands.js";
import { platform, request, send } from "./engine.js";
import { ExecTask } from "./exec.js";
import { FILE_KINDS, FileSystem } from "./files.js";
import { addLazyFile } from "./lazy-files.js";
import type { MessageWriter } from "./messages.js";
import * as given from "./options.js";
import { Family, Session } from "./session.js";
import { toolDefinitions, toolTask } from "./tool-call.js";
import type * as types from "./types.js";

type BytesOptions = types.ExecOptions<Uint8Array> & { encoding: "bytes" };

const ACTIONS = ["added", "changed", "removed"] as const;
const checkBash = check.is("a Bash", (value) => value instanceof Bash);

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
    given.checkBashOptions(options, "options");
    const family = new Family();
    this.#session = new Session(send(given.writeBashOptions(request("create"), family, options)).integer(), family);
    for (const [path, entry] of Object.entries(options.files ?? {})) {
      if (typeof entry === "function") addLazyFile(this.#session, path, entry);
      else if (!check.isContent(entry)) this.fs.writeFileSync(path, entry.content, { mode: entry.mode });
    }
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
    return send(this.#session.request("cwd")).text();
  }

  /** The exported variables. */
  getEnv(): Record<string, string> {
    return send(this.#session.request("environment")).pairs();
  }

  /** The programs that this session may run. Builtins are not among them. */
  getCommandNames(): string[] {
    return send(this.#session.request("commandNames")).texts();
  }

  /** For every session of the sandbox. It replaces any command of that name. */
  registerCommand(command: types.CustomCommand): void {
    checkCommand(command, "command");
    send(writeCommand(this.#session.request("addCommand"), this.#session.family, command));
  }

  /** Another shell on the same files, with its own variables, jobs, limits and policy. */
  session(options: types.SessionOptions = {}): Bash {
    given.checkSessionOptions(options, "options");
    return this.#open(given.writeSessionOptions(this.#session.request("addSession"), this.#session.family, options));
  }

  /** A new sandbox with these files and this shell's state, in constant time. Jobs stay behind. */
  fork(options: types.LimitOptions = {}): Bash {
    given.checkLimitOptions(options, "options");
    return this.#open(given.writeLimits(this.#session.request("fork"), options));
  }

  /** How the files differ from those of an earlier state, such as the Bash that this is a fork of. */
  diff(before: Bash): types.FileChange[] {
    checkBash(before, "before");
    const reply = send(this.#session.request("diff").integer(before.#session.id));
    const read = () => ({ action: ACTIONS[reply.integer()], path: reply.text(), kind: FILE_KINDS[reply.integer()] });
    return reply.list(read) as types.FileChange[];
  }

  /** The same for `patch -p1` or `git apply` to be run in `root`. */
  patch(before: Bash, root = "/"): Uint8Array {
    checkBash(before, "before");
    check.word(root, "root");
    return send(this.#session.request("patch").integer(before.#session.id).bytes(root)).bytes();
  }

  /** The files and this shell's state, for the option `snapshot`. */
  snapshot(): Uint8Array {
    return send(this.#session.request("snapshot")).bytes();
  }

  /** Tells a model of this session's directory, commands, mounts, policies, network and limits. */
  get toolDescription(): string {
    return send(this.#session.request("describe")).text();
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

  #open(message: MessageWriter): Bash {
    return new Bash(new Session(send(message).integer(), this.#session.family) as types.BashOptions);
  }
}
