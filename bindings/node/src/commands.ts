// Commands that are written in JavaScript. bridge/commands.cpp is the other half.
import type { Call } from "./calls.js";
import * as check from "./checks.js";
import { readError, registered, request, SandboxError, send } from "./engine.js";
import { FileSystem } from "./files.js";
import { decode, type MessageReader, MessageWriter } from "./messages.js";
import type { Family, Session } from "./session.js";
import type { CommandOptions, CommandResult, Content, CustomCommand, ExecOptions, ExecResult } from "./types.js";

enum Event {
  Started,
  Answered,
  Ended,
}

enum Request {
  Exit,
  Read,
  ReadAll,
  Write,
  Exec,
}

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

export const checkCommand = check.shape<CustomCommand>(
  { name: check.word, execute: check.callable, usage: check.text, summary: check.text, streams: check.flag },
  "name",
  "execute",
);
const checkChildOptions = check.shape<ChildOptions>({
  cwd: check.word,
  env: check.recordOf(check.word),
  stdin: check.content,
});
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

export function writeCommand(out: MessageWriter, family: Family, command: CustomCommand): MessageWriter {
  const { name, usage = "", summary = "", streams } = command;
  return out.bytes(name).bytes(usage).bytes(summary).integer(family.keep(command)).flag(streams);
}

const message = (kind: Request): MessageWriter => new MessageWriter(64).integer(kind);
const ignore = (): void => undefined;

class CommandRun implements CommandContext {
  readonly cwd: string;
  readonly env: Record<string, string>;
  readonly #session: Session;
  readonly #id: number;
  readonly #command: CustomCommand;
  readonly #args: string[];
  readonly #awaited: ((answer: MessageReader | undefined) => void)[] = [];
  #hasEnded = false;
  #controller: AbortController | undefined;
  #input: Uint8Array | undefined;
  #inputText: string | undefined;

  constructor(session: Session, id: number, started: MessageReader) {
    this.#session = session;
    this.#id = id;
    this.#command = registered(started.integer()) as CustomCommand;
    this.#args = started.texts();
    this.cwd = started.text();
    this.env = started.pairs();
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
    const outcome: { answer?: MessageReader } = {};
    this.#post(message(Request.ReadAll), (answer) => (outcome.answer = answer));
    this.#session.calls[0]?.stepUntil(() => "answer" in outcome);
    if (!("answer" in outcome)) throw new SandboxError("ctx.stdin cannot be reached now; read it before any await");
    return (this.#input = this.#opened(outcome.answer).bytes());
  }

  readonly exec = (script: string, options: ChildOptions = {}): Promise<ExecResult> =>
    this.#ask(
      () => {
        check.text(script, "script");
        checkChildOptions(options, "options");
        const out = message(Request.Exec).bytes(script);
        return out.optionalBytes(options.stdin).optionalBytes(options.cwd).pairs(options.env);
      },
      (answer) => ({ stdout: answer.text(), stderr: answer.text(), exitCode: answer.integer() }),
    );

  readonly read = (): Promise<Uint8Array> =>
    this.#ask(
      () => message(Request.Read),
      (answer) => answer.bytes(),
    );

  readonly write = (output: Content, stream = "stdout"): Promise<void> => {
    check.content(output, "output");
    checkStream(stream, "stream");
    const [stdout, stderr] = stream === "stdout" ? [output, ""] : ["", output];
    return this.#ask(() => message(Request.Write).bytes(stdout).bytes(stderr), ignore);
  };

  start(call: Call): void {
    if (this.#hasEnded) return;
    const { name } = this.#command;
    const fail = (error: unknown): void => {
      this.#exit({ stderr: `${name}: ${error instanceof Error ? error.message : String(error)}\n`, exitCode: 1 });
    };
    try {
      const result = this.#command.execute(this.#args, this);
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

  answer(answer: MessageReader | undefined): void {
    this.#awaited.shift()?.(answer);
  }

  end(): void {
    if (!this.#hasEnded) queueMicrotask(() => this.#controller?.abort(this.#ended()));
    this.#hasEnded = true;
    while (this.#awaited.length > 0) this.answer(undefined);
  }

  #ended(): SandboxError {
    return new SandboxError(`the command '${this.#command.name}' has ended`);
  }

  #opened(answer: MessageReader | undefined): MessageReader {
    if (!answer) throw this.#ended();
    if (!answer.flag()) throw readError(answer);
    return answer;
  }

  #post(out: MessageWriter, onAnswer: (answer: MessageReader | undefined) => void): void {
    if (this.#hasEnded) throw this.#ended();
    send(request("askCommand").integer(this.#id).bytes(out.message));
    this.#awaited.push(onAnswer);
  }

  #ask<T>(write: () => MessageWriter, read: (answer: MessageReader) => T): Promise<T> {
    const answered = new Promise<MessageReader | undefined>((resolve) => {
      this.#post(write(), resolve);
      this.#session.calls[0]?.wake();
    }).then((answer) => read(this.#opened(answer)));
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
    this.#post(
      message(Request.Exit)
        .bytes(stdout)
        .bytes(stderr)
        .integer(exitCode & 0xff),
      ignore,
    );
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
  receive(events: MessageReader): void {
    while (!events.isAtEnd) {
      const event: Event = events.integer();
      const id = events.integer();
      if (event === Event.Started) {
        const run = new CommandRun(this.session, id, events);
        this.runs.set(id, run);
        this.unstarted.push(run);
      } else if (event === Event.Answered) {
        const answer = events.nested();
        this.runs.get(id)?.answer(answer);
      } else {
        this.runs.get(id)?.end();
        this.runs.delete(id);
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
