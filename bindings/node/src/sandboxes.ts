// A Bash as the sandbox of the AI SDK and of bash-tool. Their types are repeated here, so that neither is needed.
import type { Bash } from "./bash.js";
import type { Content, ExecResult, FileStat } from "./types.js";

/** A Bash of `vshvm` or of `vshvm/browser`. */
type Shell = Pick<Bash, "exec" | "getCwd" | "getEnv" | "toolDescription"> & {
  guestFs: Pick<Bash["fs"], keyof Bash["fs"]>;
  session: (options: { env: Record<string, string>; cwd: string }) => Pick<Bash, "exec" | "dispose">;
};

export interface SandboxOptions {
  /** Told once of each thing that the sandbox lacked, and each limit that ended a command. By default it warns. */
  onGap?: (kind: "unsupported" | "limit", name: string) => void;
}

interface CommandOptions {
  command: string;
  workingDirectory?: string;
  env?: Record<string, string>;
  abortSignal?: AbortSignal;
}

interface PathOptions {
  path: string;
  abortSignal?: AbortSignal;
}

interface CommandOutput {
  exitCode: number;
  stdout: string;
  stderr: string;
}

export interface SandboxProcess {
  stdout: ReadableStream<Uint8Array>;
  stderr: ReadableStream<Uint8Array>;
  wait: () => Promise<{ exitCode: number }>;
  kill: () => Promise<void>;
}

type Kind = "file" | "directory" | "other";

export interface SandboxSession {
  description: string;
  run: (
    options: CommandOptions & { maxOutputLength?: number },
  ) => Promise<CommandOutput & { stdoutLength?: number; stderrLength?: number }>;
  spawn: {
    /** It rejects: a call's input cannot be written while it runs. */
    (options: CommandOptions & { stdin: true }): Promise<never>;
    (options: CommandOptions & { stdin?: boolean }): Promise<SandboxProcess>;
  };
  readFile: (options: PathOptions) => Promise<ReadableStream<Uint8Array> | null>;
  readBinaryFile: (options: PathOptions) => Promise<Uint8Array | null>;
  readTextFile: (
    options: PathOptions & { encoding?: string; startLine?: number; endLine?: number },
  ) => Promise<string | null>;
  writeFile: (options: PathOptions & { content: ReadableStream<Uint8Array> }) => Promise<void>;
  writeBinaryFile: (options: PathOptions & { content: Uint8Array }) => Promise<void>;
  writeTextFile: (options: PathOptions & { content: string; encoding?: string }) => Promise<void>;
  stat: (options: PathOptions) => Promise<{ type: Kind; size: number } | null>;
  listDirectory: (options: PathOptions) => Promise<{ name: string; type: Kind | "symlink" }[] | null>;
  deleteFile: (options: PathOptions) => Promise<boolean>;
}

export interface BashToolSandbox {
  executeCommand: (command: string) => Promise<CommandOutput>;
  readFile: (path: string) => Promise<string>;
  writeFiles: (files: { path: string; content: Content }[]) => Promise<void>;
}

function warn(kind: string, name: string): void {
  console.warn(kind === "limit" ? `vshvm ended a command at its limit: ${name}` : `vshvm lacks ${name}`);
}

function gapReporter({ onGap = warn }: SandboxOptions): (result: ExecResult<Content>) => void {
  const told = new Set<string>();
  const tell = (kind: "unsupported" | "limit", name: string): void => {
    if (told.has(`${kind} ${name}`)) return;
    told.add(`${kind} ${name}`);
    onGap(kind, name);
  };
  return ({ unsupported = [], limit }) => {
    for (const name of unsupported) tell("unsupported", name);
    if (limit && limit !== "cancelled") tell("limit", limit);
  };
}

async function unlessMissing<T>(action: () => T | Promise<T>): Promise<T | null> {
  try {
    return await action();
  } catch (error) {
    if ((error as { code?: string }).code === "ENOENT") return null;
    throw error;
  }
}

const kindOf = (stat: FileStat): Kind => (stat.isFile ? "file" : stat.isDirectory ? "directory" : "other");

/** A reader that cancels it only loses the rest. */
function outlet(): { stream: ReadableStream<Uint8Array>; write: (chunk: Uint8Array) => void; close: () => void } {
  let open: ReadableStreamDefaultController<Uint8Array> | undefined;
  const stream = new ReadableStream<Uint8Array>({
    start: (controller) => void (open = controller),
    cancel: () => (open = undefined),
  });
  return { stream, write: (chunk) => open?.enqueue(chunk), close: () => open?.close() };
}

/** For `experimental_sandbox` of the AI SDK 7. Files are reached with the rights that a script has. */
export function createSandboxSession(bash: Shell, options: SandboxOptions = {}): SandboxSession {
  const { guestFs: fs } = bash;
  const [cwd, environment, report] = [bash.getCwd(), bash.getEnv(), gapReporter(options)];

  const resolve = ({ path, abortSignal }: PathOptions): string => {
    abortSignal?.throwIfAborted();
    return path.startsWith("/") ? path : `${cwd}/${path}`;
  };
  const placeOf = ({ workingDirectory: path = cwd, env, abortSignal }: CommandOptions) => ({
    cwd: resolve({ path, abortSignal }),
    env,
  });
  const readBinaryFile = (file: PathOptions) => unlessMissing(() => fs.readFileBuffer(resolve(file)));
  const write = async (file: PathOptions & { content: Content }) => fs.writeFile(resolve(file), file.content);

  function start(process: CommandOptions & { stdin?: boolean }): SandboxProcess {
    if (process.stdin) throw new Error("vshvm cannot keep the standard input of a process open");
    const { command, abortSignal } = process;
    const [place, killer, outlets] = [placeOf(process), new AbortController(), { stdout: outlet(), stderr: outlet() }];
    const session = bash.session({ env: environment, cwd: "/" }); // So that other commands need not wait for it.
    const ending = session
      .exec(command, {
        ...place,
        signal: abortSignal ? AbortSignal.any([abortSignal, killer.signal]) : killer.signal,
        encoding: "bytes",
        onOutput: (chunk, name) => outlets[name].write(chunk),
        finishJobs: true,
      })
      .then((result) => {
        report(result);
        if (result.limit === "cancelled") abortSignal?.throwIfAborted();
        return { exitCode: result.exitCode };
      });
    const end = (): void => {
      outlets.stdout.close();
      outlets.stderr.close();
      session.dispose();
    };
    const ended = ending.then(end, end);
    return {
      stdout: outlets.stdout.stream,
      stderr: outlets.stderr.stream,
      wait: () => ending,
      kill() {
        killer.abort();
        return ended;
      },
    };
  }

  return {
    description: `${bash.toolDescription}\nHere, though, only files last from one command to the next.`,
    async run(process) {
      const { command, abortSignal, maxOutputLength: most } = process;
      if (most !== undefined && !(Number.isSafeInteger(most) && most > 0))
        throw new TypeError("maxOutputLength must be a positive whole number");
      const result = await bash.exec(command, { ...placeOf(process), signal: abortSignal, hideEarlierJobs: true });
      report(result);
      abortSignal?.throwIfAborted();
      const { exitCode, stdout, stderr } = result;
      const lengths = most === undefined ? {} : { stdoutLength: stdout.length, stderrLength: stderr.length };
      return { exitCode, stdout: stdout.slice(0, most), stderr: stderr.slice(0, most), ...lengths };
    },
    spawn: ((process) => new Promise((started) => started(start(process)))) as SandboxSession["spawn"],
    readBinaryFile,
    async readFile(file) {
      const bytes = await readBinaryFile(file);
      return bytes && new Blob([bytes as Uint8Array<ArrayBuffer>]).stream();
    },
    async readTextFile({ encoding, startLine = 1, endLine, ...file }) {
      const bytes = await readBinaryFile(file);
      const text = bytes && new TextDecoder(encoding, { ignoreBOM: true }).decode(bytes);
      const lines = text?.split("\n").slice(Math.max(startLine, 1) - 1, endLine);
      return lines?.join("\n") ?? null;
    },
    writeFile: async (file) =>
      write({ ...file, content: new Uint8Array(await new Response(file.content).arrayBuffer()) }),
    writeBinaryFile: write,
    async writeTextFile({ encoding = "utf-8", ...file }) {
      await write(
        /^utf-?8$/i.test(encoding) ? file : { ...file, content: Buffer.from(file.content, encoding as "latin1") },
      );
    },
    async stat(file) {
      const stat = await unlessMissing(() => fs.stat(resolve(file)));
      return stat && { type: kindOf(stat), size: stat.size };
    },
    async listDirectory(directory) {
      const path = resolve(directory);
      const entryOf = (name: string) => {
        const stat = fs.lstatSync(`${path}/${name}`);
        return { name, type: stat.isSymbolicLink ? ("symlink" as const) : kindOf(stat) };
      };
      return (await unlessMissing(() => fs.readdir(path)))?.map(entryOf) ?? null;
    },
    async deleteFile(file) {
      const path = resolve(file);
      const stat = await unlessMissing(() => fs.lstatSync(path));
      if (stat?.isDirectory) throw Object.assign(new Error(`${path}: Is a directory`), { code: "EISDIR" });
      if (stat) await fs.rm(path);
      return stat !== null;
    },
  };
}

/** For the option `sandbox` of bash-tool. */
export function createBashToolSandbox(bash: Shell, options?: SandboxOptions): BashToolSandbox {
  const { run } = createSandboxSession(bash, options);
  return {
    executeCommand: (command) => run({ command }),
    readFile: (path) => bash.guestFs.readFile(path),
    async writeFiles(files) {
      for (const { path, content } of files) await bash.guestFs.writeFile(path, content);
    },
  };
}
