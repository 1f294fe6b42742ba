// Keys that are typed without a connection. They reach a new prompt, so they may run only if they were meant for one.

const INTERRUPT = "\x03";
// eslint-disable-next-line no-control-regex
const KEYS_WITHOUT_TEXT = /\x1b(?:\[[0-?]*[@-~]|O.)?|[^\P{Cc}\t\r\x7f]/gu;

/** @param {string} keys */
function textOf(keys) {
  const characters = [];
  for (const key of keys.replace(KEYS_WITHOUT_TEXT, "")) {
    if (key === "\x7f") characters.pop();
    else characters.push(key);
  }
  return characters.join("").trimEnd();
}

export class HeldKeys {
  #keys = "";
  #isInLine = false;
  #awaitsPrompt = false;
  /** @type {"run" | "offer" | "drop"} */
  #fate = "run";

  /** @param {string} keys */
  noteSent(keys) {
    this.#isInLine = !keys.endsWith("\r") && !keys.endsWith(INTERRUPT);
    this.#awaitsPrompt = true;
  }

  notePrompt() {
    this.#awaitsPrompt = false;
  }

  /** @param {"prompt" | "command" | "full screen"} reader What was reading when the connection was lost. */
  noteLoss(reader) {
    // The start of a line is lost with the connection, and its end alone would be another command.
    // A whole line that no prompt has followed may be lost too, and may have been a `cd`.
    const isAtEmptyPrompt = reader === "prompt" && !this.#isInLine && !this.#awaitsPrompt;
    this.#fate = reader === "full screen" ? "drop" : isAtEmptyPrompt ? "run" : "offer";
  }

  /** The next prompt is not that of the shell that they were typed for. */
  noteOtherShell() {
    if (this.#fate === "run") this.#fate = "offer";
  }

  /** @param {string} keys */
  hold(keys) {
    this.#keys = keys === INTERRUPT ? "" : this.#keys + keys;
  }

  /** What to send to the new prompt. As a paste, it waits there for Enter. */
  take() {
    const [keys, fate] = [this.#keys, this.#fate];
    this.clear();
    if (fate === "run") return keys;
    const text = fate === "offer" ? textOf(keys) : "";
    return text && `\x1b[200~${text}\x1b[201~`;
  }

  clear() {
    this.#keys = "";
    this.#isInLine = this.#awaitsPrompt = false;
    this.#fate = "run";
  }
}
