// One call of a session, from its place in the queue to its result. bridge/calls.cpp is the other half.
import type { CommandEvent } from "./commands.js";
import { errorOf, type Patience, SandboxError, send } from "./engine.js";
import { type Callback, Failure } from "./messages.js";
import { schedule } from "./scheduler.js";
import type { Session } from "./session.js";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

const hasEvents = (reply: unknown): reply is { progress: unknown; events: CommandEvent[] } =>
  (reply as { events?: unknown }).events !== undefined;

/** What a call does. */
export interface Task<Result> {
  readonly signal: AbortSignal | undefined;
  readonly patience: Patience;
  /** Holds the functions of its request. */
  readonly keeper?: Callback[];
  request(): unknown[];
  finish(reply: unknown): Result;
  /** The result of a call that was cancelled before it began. */
  unstarted(): Result;
}

export class Call<Result = unknown> {
  hasStarted = false;
  hasEnded = false;
  private isStepping = false;
  private idleFor = 0;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private waiter: (() => void) | undefined;
  private onAbort: (() => void) | undefined;
  private mistake: Error | undefined;

  private constructor(
    private readonly session: Session,
    private readonly task: Task<Result>,
    readonly canAwait: boolean,
    private readonly settle: (hasFailed: boolean, outcome: unknown) => void,
  ) {
    session.calls.push(this);
    if (task.signal?.aborted) this.cancel();
    else task.signal?.addEventListener("abort", (this.onAbort = this.cancel.bind(this)));
  }

  static run<Result>(session: Session, task: Task<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const call = new Call(session, task, true, (hasFailed, outcome) => {
        (hasFailed ? reject : resolve)(outcome as Result);
      });
      if (session.calls[0] === call) schedule(call);
    });
  }

  static runSync<Result>(session: Session, task: Task<Result>): Result {
    if (session.calls.length > 0) throw new SandboxError("execSync cannot wait for this session's running call");
    const ending = { hasFailed: false, outcome: undefined as unknown };
    const call = new Call(session, task, false, (hasFailed, outcome) => {
      ending.hasFailed = hasFailed;
      ending.outcome = outcome;
    });
    while (!call.hasEnded) {
      if (call.idleFor > 0) send(["sleep", Math.min(call.idleFor, LONGEST_TIMER_MS)]);
      call.advance();
    }
    if (ending.hasFailed) throw ending.outcome;
    return ending.outcome as Result;
  }

  takeTurn(): void {
    this.stopWaiting();
    if (!this.hasEnded) this.advance();
    if (this.hasEnded) return;
    if (this.idleFor === 0) {
      schedule(this);
      return;
    }
    this.waiter ??= this.wake.bind(this);
    this.timer = setTimeout(this.waiter, Math.min(Math.ceil(this.idleFor), LONGEST_TIMER_MS));
    this.session.family.onArrival(this.waiter);
  }

  /** Something has happened that it may have been waiting for. */
  wake(): void {
    this.idleFor = 0;
    if (this.canAwait && !this.hasEnded) schedule(this);
  }

  /** Runs it here and now until the condition holds, or nothing more can be done without the event loop. */
  stepUntil(isReady: () => boolean): void {
    if (!this.hasStarted || this.isStepping) return;
    do this.step();
    while (!isReady() && !this.hasEnded && this.idleFor === 0);
    this.wake();
  }

  /** Ends it for a mistake of the host's. */
  refuse(mistake: Error): void {
    this.mistake ??= mistake;
    this.cancel();
  }

  fail(error: unknown): void {
    this.end(true, error);
  }

  private cancel(): void {
    if (this.hasStarted) {
      send(["cancel", this.session.id]);
      this.wake();
      return;
    }
    try {
      this.end(false, this.task.unstarted());
    } catch (error) {
      this.fail(error);
    }
  }

  private advance(): void {
    this.step();
    this.session.commands?.startWaiting(this);
  }

  private step(): void {
    this.isStepping = true;
    this.idleFor = Infinity; // Until a callback or the reply says otherwise.
    let events: CommandEvent[] | undefined;
    let hasFailed = false;
    let outcome: unknown;
    try {
      const request = this.hasStarted ? ["step", this.session.openId] : this.task.request();
      this.hasStarted = true;
      let progress = send(request, this.canAwait ? this.task.patience : "none", this.task.keeper);
      if (hasEvents(progress)) ({ progress, events } = progress);
      if (progress instanceof Failure) throw errorOf(progress);
      if (typeof progress === "number") this.idleFor = Math.min(this.idleFor, progress);
      else outcome = this.task.finish(progress);
    } catch (error) {
      hasFailed = true;
      outcome = error;
    }
    this.isStepping = false;
    if (events) this.session.runs.receive(events);
    if (!hasFailed && outcome === undefined) return;
    if (this.mistake) this.fail(this.mistake);
    else this.end(hasFailed, outcome);
  }

  private stopWaiting(): void {
    if (!this.waiter) return;
    clearTimeout(this.timer);
    this.session.family.waiters?.delete(this.waiter);
  }

  private end(hasFailed: boolean, outcome: unknown): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    this.stopWaiting();
    if (this.onAbort) this.task.signal?.removeEventListener("abort", this.onAbort);
    this.settle(hasFailed, outcome);
    const { calls } = this.session;
    const place = calls.indexOf(this);
    if (place > 0) calls.splice(place, 1);
    if (place !== 0) return;
    calls.shift();
    calls[0]?.wake();
  }
}
