// Commands that are written in JavaScript. bridge/commands.cpp is the other half.
import type { Call } from "./calls.js";
import * as check from "./checks.js";
import { errorOf, SandboxError, send } from "./engine.js";
import { FileSystem } from "./files.js";
import { decode, Failure, MessageReader } from "./messages.js";
import type { Session } from "./session.js";
import type { CommandOptions, CommandResult, Content, CustomCommand, ExecOptions, ExecResult } from "./types.js";

interface Started {
  started: number;
  command: () => CustomCommand;
  args: string[];
  cwd: string;
  /** As a message. */
  env: Uint8Array;
}

/** What the engine tells after a step. Each has the number of a run. */
export type CommandEvent = Started | { answered: number; answer: unknown } | { ended: number };

/** In place of an answer. */
const ENDED = Symbol();

type ChildOptions = Pick<ExecOptions, "cwd" | "env" | "stdin">;

/** What a custom command has. Its functions need no `this`. */
export interface CommandContext {
  /** Relative paths start at `cwd`, and the session's policy holds. */
  readonly fs: FileSystem;
  readonly cwd: string;
  readonly env: Record<string, string>;
  /** All of standard input. A command that never looks at it leaves it for the next one. */
  readonly stdin: string;
  readonly stdinBytes: Uint8Array;
  /** Aborted if the command is killed or its call is ended. */
  readonly signal: AbortSignal;
  /** Runs a script in a child process. */
  readonly exec: (script: string, options?: ChildOptions) => Promise<ExecResult>;
  /** The next bytes of standard input, or none at its end. */
  readonly read: () => Promise<Uint8Array>;
  /** Writes before the command ends. It waits while the pipe is full. */
  readonly write: (output: Content, stream?: "stdout" | "stderr") => Promise<void>;
}

const checkCommand = check.shape<CustomCommand>(
  { name: check.word, execute: check.callable, usage: check.text, summary: check.text, streams: check.flag },
  "name",
  "execute",
);
const checkStream = check.oneOf("stdout", "stderr");
const checkResult = check.is("{ stdout, stderr, exitCode }", (value) => typeof value === "object" && value !== null);
const checkStatus = check.is("an integer", Number.isInteger);

export function defineCommand(
  name: string,
  execute: CustomCommand["execute"],
  options: CommandOptions = {},
): CustomCommand {
  const command = { ...options, name, execute };
  checkCommand(command, "command");
  return command;
}

export function commandForEngine(command: CustomCommand, subject: string): object {
  checkCommand(command, subject);
  const { name, usage, summary, streams } = command;
  return { name, usage, summary, streams, self: () => command };
}

const ignore = (): void => undefined;

class CommandRun implements CommandContext {
  readonly cwd: string;
  readonly #session: Session;
  readonly #command: CustomCommand;
  readonly #started: Started;
  readonly #awaited: ((answer: unknown) => void)[] = [];
  #env: Record<string, string> | undefined;
  #hasEnded = false;
  #controller: AbortController | undefined;
  #input: Uint8Array | undefined;
  #inputText: string | undefined;

  constructor(session: Session, started: Started) {
    this.#session = session;
    this.#started = started;
    this.#command = started.command();
    this.cwd = started.cwd;
  }

  get env(): Record<string, string> {
    return (this.#env ??= new MessageReader(this.#started.env).read() as Record<string, string>);
  }

  get fs(): FileSystem {
    return new FileSystem(this.#session, (path) => {
      if (this.#hasEnded) throw this.#ended();
      return path === "" || path.startsWith("/") ? path : `${this.cwd}/${path}`;
    });
  }

  get signal(): AbortSignal {
    if (this.#hasEnded && !this.#controller) return AbortSignal.abort(this.#ended());
    return (this.#controller ??= new AbortController()).signal;
  }

  get stdin(): string {
    return (this.#inputText ??= decode(this.stdinBytes));
  }

  get stdinBytes(): Uint8Array {
    if (this.#input) return this.#input;
    if (this.#command.streams) throw new SandboxError("a command that streams has ctx.read() in place of ctx.stdin");
    const outcome: { answer?: unknown } = {};
    this.#post(["readAll"], (answer) => (outcome.answer = answer));
    this.#session.calls[0]?.stepUntil(() => "answer" in outcome);
    if (!("answer" in outcome)) throw new SandboxError("ctx.stdin cannot be reached now; read it before any await");
    return (this.#input = this.#opened(outcome.answer) as Uint8Array);
  }

  readonly exec = (script: string, options: ChildOptions = {}): Promise<ExecResult> =>
    this.#ask(["exec", script, options]) as Promise<ExecResult>;

  readonly read = (): Promise<Uint8Array> => this.#ask(["read"]) as Promise<Uint8Array>;

  readonly write = (output: Content, stream = "stdout"): Promise<void> => {
    check.content(output, "output");
    checkStream(stream, "stream");
    const [stdout, stderr] = stream === "stdout" ? [output, ""] : ["", output];
    return this.#ask(["write", stdout, stderr]) as Promise<void>;
  };

  start(call: Call): void {
    if (this.#hasEnded) return;
    const { name } = this.#command;
    const fail = (error: unknown): void => {
      this.#exit({ stderr: `${name}: ${error instanceof Error ? error.message : String(error)}\n`, exitCode: 1 });
    };
    try {
      const result = this.#command.execute(this.#started.args, this);
      if (!check.isPromise(result)) {
        this.#exit(result);
        return;
      }
      Promise.resolve(result).then(this.#exit.bind(this)).catch(fail);
      if (!call.canAwait) call.refuse(new SandboxError(`execSync cannot wait for the async command '${name}'`));
    } catch (error) {
      fail(error);
    }
  }

  answer(answer: unknown): void {
    this.#awaited.shift()?.(answer);
  }

  end(): void {
    if (!this.#hasEnded) queueMicrotask(() => this.#controller?.abort(this.#ended()));
    this.#hasEnded = true;
    while (this.#awaited.length > 0) this.answer(ENDED);
  }

  #ended(): SandboxError {
    return new SandboxError(`the command '${this.#command.name}' has ended`);
  }

  #opened(answer: unknown): unknown {
    if (answer === ENDED) throw this.#ended();
    if (answer instanceof Failure) throw errorOf(answer);
    return answer;
  }

  #post(request: unknown[], onAnswer: (answer: unknown) => void): void {
    if (this.#hasEnded) throw this.#ended();
    send(["askCommand", this.#started.started, ...request]);
    this.#awaited.push(onAnswer);
  }

  #ask(request: unknown[]): Promise<unknown> {
    const answered = new Promise((resolve) => {
      this.#post(request, resolve);
      this.#session.calls[0]?.wake();
    }).then((answer) => this.#opened(answer));
    answered.catch(ignore); // A script that kills a command must not crash a host that did not await this.
    return answered;
  }

  #exit(result: CommandResult | void = {}): void {
    if (this.#hasEnded) return;
    checkResult(result, "its result");
    const { stdout = "", stderr = "", exitCode = 0 } = result as CommandResult;
    check.content(stdout, "stdout");
    check.content(stderr, "stderr");
    checkStatus(exitCode, "exitCode");
    this.#post(["exit", exitCode & 0xff, stdout, stderr], ignore);
    this.#hasEnded = true;
    this.#session.calls[0]?.wake();
  }
}

/** The runs of one session. */
export class CommandRuns {
  private readonly runs = new Map<number, CommandRun>();
  private readonly unstarted: CommandRun[] = [];

  constructor(private readonly session: Session) {}

  /** It runs none of the host's code. */
  receive(events: CommandEvent[]): void {
    for (const event of events) {
      if ("started" in event) {
        const run = new CommandRun(this.session, event);
        this.runs.set(event.started, run);
        this.unstarted.push(run);
      } else if ("answered" in event) {
        this.runs.get(event.answered)?.answer(event.answer);
      } else {
        this.runs.get(event.ended)?.end();
        this.runs.delete(event.ended);
      }
    }
  }

  /** A job's command that began just as one call ended starts in the next. */
  startWaiting(call: Call): void {
    while (!call.hasEnded && this.unstarted.length > 0) this.unstarted.shift()?.start(call);
  }

  endAll(): void {
    for (const run of this.runs.values()) run.end();
  }
}
