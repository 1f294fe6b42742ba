// Every call of every sandbox shares one short turn for each round of the event loop.
import { isInCallback, platform } from "./engine.js";

interface Steppable {
  takeTurn(): void;
}

// A step that begins within this time still runs, and takes up to half a millisecond.
const TURN_MS = 0.5;

const ready = new Set<Steppable>();
let turnEnd = 0; // 0 between turns.
let isRunning = false;

function hasTime(): boolean {
  if (turnEnd > 0) return performance.now() < turnEnd;
  turnEnd = performance.now() + TURN_MS;
  platform.later(nextTurn);
  return true;
}

function nextTurn(): void {
  turnEnd = 0;
  runReady();
}

function runReady(): void {
  isRunning = true;
  try {
    for (const call of ready) {
      if (!hasTime()) break;
      ready.delete(call);
      call.takeTurn();
    }
  } finally {
    isRunning = false;
  }
}

/** If there is time, it takes its turn at once, so that a short call never waits for the event loop. */
export function schedule(call: Steppable): void {
  ready.add(call);
  if (isRunning) return;
  if (isInCallback()) hasTime();
  else runReady();
}
