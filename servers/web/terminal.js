// The page's side of the terminal's WebSocket. docs/serve.md describes the messages.

const WINDOW = 1 << 17; // How much output may be on its way, so that Ctrl-C is not stuck behind a flood.
const LARGEST_MESSAGE = 1 << 16;
const LONGEST_DELAY = 3000;

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} text */
const encode = (text) => new TextEncoder().encode(text);
/** @param {Uint8Array} bytes */
const hex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
/** @param {string} text */
const showStatus = (text) => (element("status").textContent = text);

// The id is in the address, so that a reload or a bookmark finds the same session.
const session = new URLSearchParams(location.search).get("session") || hex(crypto.getRandomValues(new Uint8Array(12)));
history.replaceState(null, "", `?${new URLSearchParams({ session })}`);
element("session").textContent = session;

const { Terminal, FitAddon } = /** @type {any} */ (window); // From xterm.js.
const terminal = new Terminal({
  cursorBlink: true,
  fontFamily: "ui-monospace, 'DejaVu Sans Mono', Menlo, Consolas, monospace",
  scrollback: 10000,
  theme: { background: "#0d1117", foreground: "#e6edf3" },
});
const fit = new FitAddon.FitAddon();
terminal.loadAddon(fit);
terminal.open(element("terminal"));
fit.fit();
new ResizeObserver(() => fit.fit()).observe(element("terminal"));

/** @type {WebSocket | null} */
let socket = null;
let delay = 0;
let waitsForKey = false;

/** @param {string | BufferSource} message */
function send(message) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(message);
}

function connect() {
  const address = new URL("terminal", location.href);
  address.protocol = location.protocol.replace("http", "ws");
  address.search = `${new URLSearchParams({ session, columns: terminal.cols, rows: terminal.rows, window: `${WINDOW}` })}`;
  const key = sessionStorage.getItem("key");
  const opened = new WebSocket(address, key ? ["vshvm", `key.${hex(encode(key))}`] : ["vshvm"]);
  /** @type {{ error?: string, exit_code?: number } | null} */
  let ending = null;
  socket = opened;
  opened.binaryType = "arraybuffer";
  opened.onopen = () => {
    delay = 0;
    showStatus("connected");
    if (terminal.buffer.active.cursorX > 0) terminal.write("\r\n");
    terminal.focus();
  };
  opened.onmessage = ({ data }) => {
    if (typeof data === "string") ending = JSON.parse(data);
    else terminal.write(new Uint8Array(data), () => socket === opened && send(`{"shown":${data.byteLength}}`));
  };
  opened.onclose = () => {
    if (!ending) return retry();
    showStatus(`${ending.error ?? `the shell ended with status ${ending.exit_code}`}; press a key for a new one`);
    waitsForKey = true;
  };
}

// A WebSocket does not say why it was refused, so a plain request to the same address asks.
async function retry() {
  showStatus("reconnecting…");
  const key = sessionStorage.getItem("key");
  const headers = key ? { "X-API-Key": String.fromCharCode(...encode(key)) } : undefined;
  const answer = await fetch("terminal", { headers }).catch(() => null);
  if (answer?.status === 401) {
    showStatus(key ? "that key is wrong" : "this server needs a key");
    element("login").hidden = false;
    return element("key").focus();
  }
  if (answer && answer.status !== 426) showStatus((await answer.json().catch(() => ({}))).error ?? "reconnecting…");
  delay = Math.min(2 * delay + 100, LONGEST_DELAY);
  setTimeout(connect, delay);
}

element("login").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("key", /** @type {HTMLInputElement} */ (element("key")).value);
  /** @type {HTMLFormElement} */ (element("login")).reset();
  element("login").hidden = true;
  connect();
};

terminal.onData((/** @type {string} */ text) => {
  if (waitsForKey) {
    waitsForKey = false;
    return connect();
  }
  const bytes = encode(text);
  for (let i = 0; i < bytes.length; i += LARGEST_MESSAGE) send(bytes.subarray(i, i + LARGEST_MESSAGE));
});
terminal.onResize((/** @type {{ cols: number, rows: number }} */ { cols, rows }) =>
  send(JSON.stringify({ columns: cols, rows })),
);
connect();
