// A script as the task of a call.
import type { Task } from "./calls.js";
import * as check from "./checks.js";
import type { Callback } from "./messages.js";
import type { Session } from "./session.js";
import type { Content, ExecOptions, ExecResult, Stream } from "./types.js";

type Listener = (chunk: Content, stream: Stream) => void;
type AnyOptions = Omit<ExecOptions<never>, "encoding" | "onOutput"> & { encoding?: string; onOutput?: Listener };

const CANCELLED_STATUS = 130;
// An operator or a comment, or the use of an argument.
const NOT_TO_BE_APPENDED_TO = /[\n;&|()#]|\$\{?!?[1-9@*]/;

const checkEncoding = check.oneOf("utf8", "bytes");

export class ExecTask implements Task<ExecResult<Content>> {
  readonly signal: AbortSignal | undefined;
  readonly patience = "waits";
  readonly keeper: Callback[] | undefined;
  private readonly options: AnyOptions | undefined;
  private flush: (() => void) | undefined;

  constructor(
    private readonly session: Session,
    private readonly script: string,
    given: object | undefined,
  ) {
    check.text(script, "script");
    if (given === undefined) return;
    check.object(given, "options");
    const options: AnyOptions = { ...given };
    if (options.signal !== undefined) check.signal(options.signal, "options.signal");
    if (options.encoding !== undefined) checkEncoding(options.encoding, "options.encoding");
    if (typeof options.onOutput === "function") {
      options.onOutput = this.forEngine(options.onOutput, options.encoding !== "bytes");
      this.keeper = [];
    }
    this.options = options;
    this.signal = options.signal;
  }

  request(): unknown[] {
    const { options, script } = this;
    const appends = options?.args?.length && script.trim() && !NOT_TO_BE_APPENDED_TO.test(script);
    return ["exec", this.session.openId, appends ? `${script} "$@"` : script, options];
  }

  finish(reply: unknown): ExecResult<Content> {
    const [stdout, stderr, exitCode, others] = reply as [Content, Content, number, object?];
    this.flush?.();
    return others ? { stdout, stderr, exitCode, ...others } : { stdout, stderr, exitCode };
  }

  unstarted(): ExecResult<Content> {
    const none = this.options?.encoding === "bytes" ? new Uint8Array() : "";
    return { stdout: none, stderr: none, exitCode: CANCELLED_STATUS, limit: "cancelled" };
  }

  /** The engine gives bytes, which may stop in the middle of a character. */
  private forEngine(listener: Listener, wantsText: boolean): Listener {
    const decoder = (): InstanceType<typeof TextDecoder> => new TextDecoder("utf-8", { ignoreBOM: true });
    const decoders = wantsText ? { stdout: decoder(), stderr: decoder() } : undefined;
    const pass: Listener = (chunk, stream) => {
      if (chunk.length > 0) listener(chunk, stream);
    };
    if (!decoders) return pass;
    this.flush = () => {
      pass(decoders.stdout.decode(), "stdout");
      pass(decoders.stderr.decode(), "stderr");
    };
    return (bytes, stream) => {
      pass(decoders[stream].decode(bytes as Uint8Array, { stream: true }), stream);
    };
  }
}
