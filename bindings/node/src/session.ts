// What JavaScript keeps for one of the engine's sessions.
import type { Call } from "./calls.js";
import { CommandRuns } from "./commands.js";
import { isInCallback, SandboxError, send } from "./engine.js";
import type { Callback } from "./messages.js";

/** What a sandbox shares with its sessions and forks. */
export class Family {
  readonly callbacks: Callback[] = [];
  /** Each is called once, when the next lazy file or embedding arrives. */
  waiters: Set<() => void> | undefined;
  /** Why the last lazy file that failed did so. */
  fetchError: unknown;

  onArrival(waiter: () => void): void {
    (this.waiters ??= new Set()).add(waiter);
  }

  announceArrival(): void {
    const waiters = this.waiters ?? [];
    this.waiters = undefined;
    for (const waiter of waiters) waiter();
  }
}

function close(id: number): void {
  send(["close", id]);
}

const collected = new FinalizationRegistry(close);

export class Session {
  /** The first is running, and the others wait for it. */
  readonly calls: Call[] = [];
  commands: CommandRuns | undefined;
  private isDisposed = false;

  constructor(
    readonly id: number,
    readonly family: Family,
  ) {
    collected.register(this, id);
  }

  /** For a request. */
  get openId(): number {
    if (this.isDisposed) throw new SandboxError("this Bash has been disposed of");
    return this.id;
  }

  get runs(): CommandRuns {
    return (this.commands ??= new CommandRuns(this));
  }

  dispose(): void {
    this.isDisposed = true;
    if (isInCallback()) {
      queueMicrotask(this.dispose.bind(this));
      return;
    }
    close(this.id);
    for (const call of this.calls.splice(0)) call.fail(new SandboxError("this Bash has been disposed of"));
    this.commands?.endAll();
    this.family.announceArrival();
  }
}
