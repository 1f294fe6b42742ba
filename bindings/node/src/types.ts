import type { CommandContext } from "./commands.js";

/** Text is stored as UTF-8. */
export type Content = string | Uint8Array;
/** A function is called when the file is first read. */
export type FileEntry = Content | (() => Content | Promise<Content>) | { content: Content; mode?: number };

/** The limits under the names that other sandboxed shells use. `Infinity` lifts one. */
export interface ExecutionLimits {
  maxCommandCount?: number;
  maxExecutionTimeSecs?: number;
  maxExecutionTimeMs?: number;
  maxLoopIterations?: number;
  maxOutputSize?: number;
  maxCallDepth?: number;
  maxStringLength?: number;
  maxGlobResults?: number;
  maxSubstitutionDepth?: number;
  maxHeredocSize?: number;
  maxBraceExpansion?: number;
}

export interface LimitOptions {
  executionLimits?: ExecutionLimits;
  /** Any limit under vshvm's own name, as `{ time: 5, memory: "256M" }`. */
  limits?: Record<string, number | string>;
}

/** The headers are added to each request under `url`. No script can read them. */
export interface AllowedUrl {
  url: string;
  transform?: { headers: Record<string, string> }[];
}

/** A header that is added to the requests under `url`. No script can read it. */
export interface Credential {
  url: string;
  header: string;
  value: string;
}

export interface NetworkConfig {
  /** With `false`, nothing is allowed. */
  enabled?: boolean;
  /** As `https://example.com/api`, or `*` for every public URL. */
  allowedUrlPrefixes?: (string | AllowedUrl)[];
  /** By default GET and HEAD. */
  allowedMethods?: string[];
  /** Private addresses, and names that lead to one, that may be reached although no prefix spells them out. */
  privateHosts?: string[];
  /** Host names to addresses, in place of looking them up. */
  addresses?: Record<string, string>;
  maxResponseSize?: number;
  credentials?: Credential[];
}

export interface Mount {
  /** In the sandbox. */
  path: string;
  hostPath: string;
  /** With `overlay`, the default, changes stay in the sandbox. */
  mode?: "overlay" | "ro" | "rw";
  /** Whether a script may leave on the host a symbolic link that points out of `hostPath`. */
  outwardLinks?: boolean;
}

/** One container of a SQLite file. Both are made if they are missing, unless `create` is false. */
export interface Volume {
  file: string;
  /** By default, `default`. */
  container?: string;
  /** What to read into the cache at once. */
  warm?: "none" | "names" | "contents";
  /** By default 64 MiB. */
  cacheBytes?: number;
  /** What one call may write. By default 8 GiB. */
  callBytes?: number;
  create?: boolean;
}

export interface VolumeMount {
  /** In the sandbox. */
  path: string;
  /** A string is `FILE[:CONTAINER]`. */
  volume: Volume | string;
  /** By default `rw`. */
  mode?: Mount["mode"];
}

/** What `sgrep` turns text into vectors with. */
export interface Embedder {
  /** An index that was made under another name is not used, so change it whenever the vectors would change. */
  name: string;
  /** One vector for each text, all of one length. `sgrep` reports what it throws. */
  embed: (texts: string[]) => ArrayLike<number>[] | PromiseLike<ArrayLike<number>[]>;
  /** The most texts that it is given at once. By default 32. */
  batchSize?: number;
}

/** What a session may do. Each policy can only narrow those that already hold. */
export interface Policy {
  /** The longest path that covers a file decides. */
  paths?: Record<string, "r" | "rw" | "rwx">;
  hiddenPaths?: string[];
  /** The only programs that run. Builtins stay. */
  allowedCommands?: string[];
  deniedCommands?: string[];
  /** Sees each program and builtin with its arguments, and returns a reason to refuse it. It cannot be async. */
  beforeCommand?: (words: string[]) => string | undefined;
  network?: NetworkConfig;
}

export interface BashOptions extends LimitOptions {
  /** A path that ends in `/` is a directory. Relative ones start at `cwd`. */
  files?: Record<string, FileEntry>;
  env?: Record<string, string>;
  cwd?: string;
  /** An account of the sandbox, such as `root`: `NAME` or `UID`, and perhaps `:GROUP`. */
  user?: string;
  /** Lets `curl` and `wget` out of the sandbox. */
  network?: NetworkConfig;
  customCommands?: CustomCommand[];
  /** The only programs that run, besides the custom ones. */
  commands?: string[];
  /** A string is `HOST:GUEST[:MODE]`. */
  mounts?: (Mount | VolumeMount | string)[];
  /** Keeps /home/user there, so that its files last. A string is `FILE[:CONTAINER]`. */
  volume?: Volume | string;
  /** The path of a native plugin, or one that is installed, such as `git`, `python` or `sgrep`. */
  plugins?: string[];
  /** For `sgrep`, in place of the plugin's model. */
  embedder?: Embedder;
  /** For every session. */
  policy?: Policy;
  /** The machine's programs that scripts may run, confined, or `all` for those that the sandbox lacks. */
  hostPrograms?: string | string[];
  /** An unpacked image to take them from. */
  hostRoot?: string;
  /** A folder of Python packages, which pip and uv may install. */
  wheels?: string;
  /** Policies that `session()` can name. */
  profiles?: Record<string, Policy>;
  /** The clock jumps ahead whenever every process sleeps. */
  skipSleeps?: boolean;
  /** Makes the clock, randomness and the interleaving of jobs the same on every run. */
  seed?: number;
  /** Where the clock starts, with a seed. */
  startTime?: Date;
  /** How many threads large searches, sorts and the like may use. The default is 1, and WebAssembly has no more. */
  threads?: number;
  /** From `snapshot()`. The other options apply on top of it. */
  snapshot?: Uint8Array;
}

export interface SessionOptions extends LimitOptions {
  env?: Record<string, string>;
  cwd?: string;
  user?: string;
  profile?: string;
  policy?: Policy;
}

export type Stream = "stdout" | "stderr";

export interface ExecOptions<Output extends Content = string> extends LimitOptions {
  /** With `env` or `cwd` the script runs in a copy of the shell: only what it does to files lasts. */
  env?: Record<string, string>;
  cwd?: string;
  stdin?: Content;
  /** `$1` and on. If the script is one simple command that does not use them, they are appended to it. */
  args?: string[];
  /** Ends the call, with status 130. */
  signal?: AbortSignal;
  /** Gets the output as it is written. The result has it too, unless `capture` is false. */
  onOutput?: (chunk: Output, stream: Stream) => void;
  capture?: boolean;
  /** With `bytes`, output is a Uint8Array. */
  encoding?: Output extends string ? "utf8" : "bytes";
  /** Puts both streams, in the order of writing, into the result's `output`. */
  combined?: boolean;
  /** Puts the variables that are exported at the end into the result's `env`. */
  captureEnv?: boolean;
  /** After the script, waits for the jobs that still hold its output, and ends the others. */
  finishJobs?: boolean;
  /** Drops what the jobs of earlier calls write meanwhile. */
  hideEarlierJobs?: boolean;
}

/** Each is present only if it is not empty. */
export interface Gaps {
  /** What the script wanted that real Linux has and the sandbox lacks. The result may not be what Linux gives. */
  unsupported?: string[];
  /** For the sandbox's owner: which plugin or option would provide it. */
  hints?: string[];
}

/** What the text of a script shows. What a program does with its arguments is not looked into. */
export interface Analysis {
  programs: string[];
  builtins: string[];
  /** These two are the absolute paths of its redirections. */
  reads: string[];
  writes: string[];
  /** The parts that may run or open something that is decided at run time. With any, the rest may be incomplete. */
  dynamic: string[];
  /** The programs that the session lacks, or may not run. */
  missing: string[];
  syntaxError?: string;
}

export interface ExecResult<Output extends Content = string> extends Gaps {
  stdout: Output;
  stderr: Output;
  exitCode: number;
  /** The name of the limit that ended the call, or `cancelled`, `deadlock` or `internal_error`. */
  limit?: string;
  /** What the script wanted that real Linux has and the sandbox lacks, if anything. */
  unsupported?: string[];
  /** Set if a host program ran, so the call may not repeat under a seed. */
  usedHostPrograms?: true;
  output?: Output;
  env?: Record<string, string>;
}

export type FileKind = "file" | "directory" | "symlink" | "fifo" | "device" | "socket";

export interface FileStat {
  isFile: boolean;
  isDirectory: boolean;
  isSymbolicLink: boolean;
  size: number;
  /** The permission bits. */
  mode: number;
  mtime: Date;
  /** The owner's numbers inside the sandbox. */
  uid: number;
  gid: number;
}

export interface FileChange {
  action: "added" | "changed" | "removed";
  path: string;
  kind: FileKind;
}

export interface CommandResult {
  stdout?: Content;
  stderr?: Content;
  exitCode?: number;
}

export interface CommandOptions {
  /** What follows the name in `--help` and in the description for models, as `[OPTION]... FILE`. */
  usage?: string;
  summary?: string;
  /** Starts the command before its input has ended. It then uses `ctx.read()`, and not `ctx.stdin`. */
  streams?: boolean;
}

export interface CustomCommand extends CommandOptions {
  name: string;
  execute: (args: string[], ctx: CommandContext) => CommandResult | void | Promise<CommandResult | void>;
}

export interface ToolDefinition {
  name: string;
  description: string;
  inputSchema: {
    type: "object";
    properties: Record<string, { type: "string"; description: string }>;
    required: string[];
    additionalProperties?: boolean;
  };
}

export interface ToolOptions {
  /** In characters, for each text of a result. The default is 30,000, and 0 is no bound. */
  maxOutputLength?: number;
  signal?: AbortSignal;
}

/** Which members it has depends on the tool. After a mistake of the model's it has only `error`. */
export interface ToolOutput {
  stdout?: string;
  stderr?: string;
  exitCode?: number;
  cwd?: string;
  limit?: string;
  content?: string;
  success?: boolean;
  path?: string;
  bytes?: number;
  entries?: string[];
  directories?: string[];
  omitted?: number;
  error?: string;
}

export interface ToolResult extends Gaps {
  /** For the model to read. */
  text: string;
  output: ToolOutput;
  /** A mistake of the model's, or a status other than 0. */
  isError: boolean;
}
