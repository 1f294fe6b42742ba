// The page's side of the terminal's WebSocket. docs/serve.md describes the messages.
import { HeldKeys } from "./held-keys.js";
import { currentReader, element, onPrompt, resetScreen, showNotice, terminal } from "./screen.js";
import { withControl } from "./touch.js";

/** @typedef {{ error?: string, exit_code?: number, replaced?: boolean }} Ending */

const WINDOW = 1 << 17; // How much output may be on its way, so that Ctrl-C is not stuck behind a flood.
const LARGEST_MESSAGE = 1 << 16;
const LONGEST_DELAY = 3000;

/** @param {string} text */
const encode = (text) => new TextEncoder().encode(text);
/** @param {Uint8Array} bytes */
const hex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
const randomId = () => hex(crypto.getRandomValues(new Uint8Array(12)));
/** @param {string} text */
const showStatus = (text) => (element("status").textContent = text);

// The id is in the address, so that a reload or a bookmark finds the same session.
const session = new URLSearchParams(location.search).get("session") || randomId();
history.replaceState(null, "", `?${new URLSearchParams({ session })}`);
element("session").textContent = session;

// The token names this tab's shell. It is stored once the tab has been connected to the session.
const tokenItem = `terminal:${session}`;
let token = sessionStorage.getItem(tokenItem) ?? randomId();
const incarnationItem = `incarnation:${session}`;
let key = sessionStorage.getItem("key") ?? "";

const login = /** @type {HTMLFormElement} */ (element("login"));
const keyField = /** @type {HTMLInputElement} */ (element("key"));
const heldKeys = new HeldKeys();
/** @type {WebSocket | null} */
let socket = null;
/** @type {"connecting" | "connected" | "needs key" | "ended"} */
let state = "connecting";
let delay = 0;

/** @param {string | BufferSource} message */
function send(message) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(message);
}

const sendSize = () => send(JSON.stringify({ columns: terminal.cols, rows: terminal.rows }));

/** @param {string} keys */
function sendKeys(keys) {
  if (keys) heldKeys.noteSent(keys);
  const bytes = encode(keys);
  for (let i = 0; i < bytes.length; i += LARGEST_MESSAGE) send(bytes.subarray(i, i + LARGEST_MESSAGE));
}

function connect() {
  const address = new URL("terminal", location.href);
  const size = { columns: terminal.cols, rows: terminal.rows };
  address.protocol = location.protocol.replace("http", "ws");
  address.search = `${new URLSearchParams({ session, terminal: token, ...size, window: `${WINDOW}` })}`;
  const opened = new WebSocket(address, key ? ["vshvm", `key.${hex(encode(key))}`] : ["vshvm"]);
  /** @type {Ending | null} */
  let ending = null;
  socket = opened;
  state = "connecting";
  opened.binaryType = "arraybuffer";
  opened.onopen = () => {
    sessionStorage.setItem("key", key);
    login.reset();
    login.hidden = true;
    terminal.focus();
    if (terminal.cols !== size.columns || terminal.rows !== size.rows) sendSize();
  };
  opened.onmessage = ({ data }) => {
    if (typeof data !== "string")
      return terminal.write(new Uint8Array(data), () => socket === opened && send(`{"shown":${data.byteLength}}`));
    const message = JSON.parse(data);
    if ("incarnation" in message) begin(message.incarnation);
    else ending = message;
  };
  opened.onclose = () => end(ending);
}

/** @param {string} incarnation Empty if the server does not know it. */
function begin(incarnation) {
  const lastSeen = sessionStorage.getItem(incarnationItem);
  const hasExpired = lastSeen !== null && incarnation !== "" && incarnation !== lastSeen;
  sessionStorage.setItem(incarnationItem, incarnation);
  sessionStorage.setItem(tokenItem, token);
  state = "connected";
  delay = 0;
  showStatus(hasExpired ? "the session expired; this is a new one" : "connected");
  if (hasExpired) {
    showNotice("The session expired or was destroyed.\r\nThis is a new one.");
    heldKeys.noteOtherShell();
  }
  sendKeys(heldKeys.take());
}

/** @param {Ending | null} ending */
async function end(ending) {
  if (state === "connected") {
    heldKeys.noteLoss(await currentReader());
    await resetScreen();
  }
  state = "connecting";
  if (!ending) return retry();
  if (ending.replaced) {
    // A duplicate of this tab has its token.
    token = randomId();
    showNotice("Another tab has taken over that shell.\r\nThis is a new one, on the same files.");
    heldKeys.noteOtherShell();
    return connect();
  }
  state = "ended";
  heldKeys.clear();
  showStatus(`${ending.error ?? `the shell ended with status ${ending.exit_code}`}; press a key for a new one`);
}

// A WebSocket does not say why it was refused, so a plain request to the same address asks.
async function retry() {
  showStatus("reconnecting…");
  const headers = key ? { "X-API-Key": String.fromCharCode(...encode(key)) } : undefined;
  const answer = await fetch("terminal", { headers }).catch(() => null);
  if (answer?.status === 401) return askForKey(key !== "");
  if (answer && answer.status !== 426) showStatus((await answer.json().catch(() => ({}))).error ?? "reconnecting…");
  delay = Math.min(2 * delay + 100, LONGEST_DELAY);
  setTimeout(connect, delay);
}

/** @param {boolean} wasWrong */
function askForKey(wasWrong) {
  state = "needs key";
  showStatus("this server needs a key");
  element("key-problem").textContent = wasWrong ? "That key is wrong." : "";
  keyField.setAttribute("aria-invalid", String(wasWrong));
  login.hidden = false;
  keyField.focus();
  keyField.select();
}

login.addEventListener("submit", (event) => {
  event.preventDefault();
  // A header has no spaces around it and no control characters, so `retry` could not ask about such a key.
  key = keyField.value.trim();
  if (!key || /\p{Cc}/u.test(key)) return askForKey(true);
  element("key-problem").textContent = "";
  login.hidden = true;
  connect();
});

terminal.onData((/** @type {string} */ typed) => {
  const keys = withControl(typed);
  if (state === "ended") connect();
  else if (state === "connected" && socket?.readyState === WebSocket.OPEN) sendKeys(keys);
  else if (state !== "needs key") heldKeys.hold(keys);
});
terminal.onResize(sendSize);
onPrompt(() => heldKeys.notePrompt());
terminal.focus();
connect();
