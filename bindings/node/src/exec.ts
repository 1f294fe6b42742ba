// A script as the task of a call.
import type { Task } from "./calls.js";
import * as check from "./checks.js";
import { type Callback, register } from "./engine.js";
import type { MessageReader, MessageWriter } from "./messages.js";
import { limitChecks, variables, writeLimits } from "./options.js";
import type { Session } from "./session.js";
import type { Content, ExecOptions, ExecResult, Stream } from "./types.js";

type AnyOptions = Omit<ExecOptions<never>, "encoding" | "onOutput"> & {
  encoding?: "utf8" | "bytes";
  onOutput?: (chunk: Content, stream: Stream) => void;
};

const CANCELLED_STATUS = 130;
// An operator or a comment, or the use of an argument.
const NOT_TO_BE_APPENDED_TO = /[\n;&|()#]|\$\{?!?[1-9@*]/;

const checkOptions = check.shape<ExecOptions>({
  env: variables,
  cwd: check.word,
  stdin: check.content,
  args: check.listOf(check.word),
  signal: check.signal,
  onOutput: check.callable,
  capture: check.flag,
  encoding: check.oneOf("utf8", "bytes"),
  captureEnv: check.flag,
  finishJobs: check.flag,
  ...limitChecks,
});

export class ExecTask implements Task<ExecResult<Content>> {
  readonly signal: AbortSignal | undefined;
  readonly patience = "waits";
  private readonly options: AnyOptions | undefined;
  private onOutput: Callback | undefined;
  private decoders: Record<Stream, InstanceType<typeof TextDecoder>> | undefined;

  constructor(
    private readonly session: Session,
    private readonly script: string,
    options: object | undefined,
  ) {
    check.text(script, "script");
    if (options !== undefined) checkOptions(options, "options");
    this.options = options && { ...options };
    this.signal = this.options?.signal;
  }

  start(): MessageWriter {
    const { options, script } = this;
    const appends = options?.args?.length && script.trim() && !NOT_TO_BE_APPENDED_TO.test(script);
    const out = this.session.request("exec").bytes(appends ? `${script} "$@"` : script);
    if (!options) return out.flag(false);
    out.flag(true).optionalBytes(options.stdin);
    writeLimits(out.texts(options.args).optionalBytes(options.cwd).pairs(options.env), options);
    out.flag(options.captureEnv).flag(options.finishJobs);
    return out.optional(options.onOutput, (listener) => {
      this.onOutput = this.asCallback(listener);
      out.integer(register(this.onOutput)).flag(options.capture ?? true);
    });
  }

  read(reply: MessageReader): ExecResult<Content> {
    const result: ExecResult<Content> =
      this.options?.encoding === "bytes"
        ? { stdout: reply.bytes(), stderr: reply.bytes(), exitCode: reply.integer() }
        : { stdout: reply.text(), stderr: reply.text(), exitCode: reply.integer() };
    const limit = reply.text();
    if (limit) result.limit = limit;
    if (this.options?.captureEnv) result.env = reply.pairs();
    if (this.decoders) {
      for (const stream of ["stdout", "stderr"] as const) {
        const halfCharacter = this.decoders[stream].decode();
        if (halfCharacter) this.options?.onOutput?.(halfCharacter, stream);
      }
    }
    return result;
  }

  unstarted(): ExecResult<Content> {
    const none = this.options?.encoding === "bytes" ? new Uint8Array() : "";
    return { stdout: none, stderr: none, exitCode: CANCELLED_STATUS, limit: "cancelled" };
  }

  private asCallback(listener: NonNullable<AnyOptions["onOutput"]>): Callback {
    const decoder = (): InstanceType<typeof TextDecoder> => new TextDecoder("utf-8", { ignoreBOM: true });
    if (this.options?.encoding !== "bytes") this.decoders = { stdout: decoder(), stderr: decoder() };
    return (message) => {
      const stream = message.integer() === 1 ? "stdout" : "stderr";
      const bytes = message.bytes();
      const chunk = this.decoders ? this.decoders[stream].decode(bytes, { stream: true }) : bytes;
      if (chunk.length > 0) listener(chunk, stream);
    };
  }
}
