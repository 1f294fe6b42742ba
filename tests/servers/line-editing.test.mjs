// What the line editor draws, as xterm.js shows it, over the web terminal's WebSocket.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";

import unicode11 from "@xterm/addon-unicode11";
import headless from "@xterm/headless";
import { WebSocket } from "ws";

const VSHVM = fileURLToPath(new URL("../../build/vshvm", import.meta.url));
const [LEFT, UP, HOME, ERASE] = ["\x1b[D", "\x1b[A", "\x01", "\x7f"];
const PATIENCE = 60_000;

class Screen {
  constructor(socket, terminal) {
    Object.assign(this, { socket, terminal });
    socket.on("message", (bytes, isBinary) => isBinary && terminal.write(bytes));
    terminal.onData((answer) => this.type(answer));
  }

  type(keys) {
    this.socket.send(Buffer.from(keys));
  }

  resize(columns) {
    this.terminal.resize(columns, this.terminal.rows);
    this.socket.send(JSON.stringify({ columns, rows: this.terminal.rows }));
  }

  /** With wrapped rows joined, and a bar for the cursor. */
  lines() {
    const buffer = this.terminal.buffer.active;
    let text = "";
    for (let y = 0; y < buffer.length; ++y) {
      const row = buffer.getLine(y);
      const cut = y === buffer.baseY + buffer.cursorY ? buffer.cursorX : 0;
      text += row.isWrapped ? "" : "\n";
      text += y === buffer.baseY + buffer.cursorY ? `${row.translateToString(false, 0, cut)}|` : "";
      text += row.translateToString(true, cut, this.terminal.cols);
    }
    return text
      .trim()
      .split("\n")
      .map((line) => line.trimEnd());
  }

  async shows(...expected) {
    const end = Date.now() + PATIENCE;
    while (!isDeepStrictEqual(this.lines(), expected) && Date.now() < end) await delay(10);
    assert.deepEqual(this.lines(), expected);
  }
}

/** An empty screen of 40 columns, with that prompt. */
async function open(t, prompt = "$ ") {
  const server = spawn(VSHVM, ["serve", "--no-config", "--addr", "127.0.0.1:0"]);
  const exited = once(server, "exit");
  t.after(() => (server.kill("SIGKILL"), exited));
  const [line] = await once(createInterface(server.stderr), "line");
  const socket = new WebSocket(new URL("/terminal?session=s&columns=40&rows=24", line.split(" ").at(-1)));
  const terminal = new headless.Terminal({ cols: 40, rows: 24, allowProposedApi: true });
  terminal.loadAddon(new unicode11.Unicode11Addon());
  terminal.unicode.activeVersion = "11";
  const screen = new Screen(socket, terminal);
  await once(socket, "open");
  screen.type(` PS1='${prompt}'; printf '\\e[H\\e[2J'\r`);
  await screen.shows(`${prompt}|`);
  return screen;
}

const WIDTHS = [20, 13, 40, 100, 31, 62, 17, 80];
const LONG = `echo ${"0123456789".repeat(7)}`;

test("a wrapped line is drawn once at every width, below what was there", async (t) => {
  const screen = await open(t);
  const earlier = ["$ seq 3", "1", "2", "3"];
  screen.type(`seq 3\r${LONG}`);
  await screen.shows(...earlier, `$ ${LONG}|`);
  for (const width of WIDTHS) {
    screen.resize(width);
    await screen.shows(...earlier, `$ ${LONG}|`);
    // It shows that the editor has the new width, before the next comes.
    screen.type("!");
    await screen.shows(...earlier, `$ ${LONG}!|`);
    screen.type(ERASE);
    await screen.shows(...earlier, `$ ${LONG}|`);
  }
});

test("so is a wrapped prompt, while the window is dragged", async (t) => {
  const prompt = `${"/folder".repeat(8)}> `;
  const screen = await open(t, prompt);
  screen.type("echo kept\r");
  const expected = [`${prompt}echo kept`, "kept", `${prompt}|`];
  await screen.shows(...expected);
  for (const [from, to] of [
    [40, 15],
    [15, 90],
    [90, 33],
  ]) {
    for (let width = from; width !== to; width += Math.sign(to - from)) {
      screen.resize(width);
      await delay(1);
    }
    await screen.shows(...expected);
  }
  screen.type("x");
  await screen.shows(...expected.slice(0, 2), `${prompt}x|`);
});

test("so are pasted lines, with the cursor among them", async (t) => {
  const screen = await open(t);
  screen.type(`echo kept\r\x1b[200~${LONG}\r${LONG}\x1b[201~${LEFT.repeat(10)}`);
  const [head, tail] = [LONG.slice(0, -10), LONG.slice(-10)];
  await screen.shows("$ echo kept", "kept", `$ ${LONG}`, `${head}|${tail}`);
  for (const [count, width] of WIDTHS.entries()) {
    screen.resize(width);
    await screen.shows("$ echo kept", "kept", `$ ${LONG}`, `${head}${"x".repeat(count)}|${tail}`);
    screen.type("x");
    await screen.shows("$ echo kept", "kept", `$ ${LONG}`, `${head}${"x".repeat(count + 1)}|${tail}`);
  }
});

test("so are pasted lines below the cursor", async (t) => {
  const screen = await open(t);
  screen.type(`echo kept\r\x1b[200~${LONG}\r${LONG}\x1b[201~${HOME}`);
  await screen.shows("$ echo kept", "kept", `$ |${LONG}`, LONG);
  for (const width of WIDTHS) {
    screen.resize(width);
    await screen.shows("$ echo kept", "kept", `$ |${LONG}`, LONG);
    screen.type("!");
    await screen.shows("$ echo kept", "kept", `$ !|${LONG}`, LONG);
    screen.type(ERASE);
    await screen.shows("$ echo kept", "kept", `$ |${LONG}`, LONG);
  }
});

test("COLUMNS has the width at once, and after a job that saw it change", async (t) => {
  const screen = await open(t);
  screen.resize(50);
  screen.type("echo $COLUMNS; head -1; echo $COLUMNS\r");
  await screen.shows("$ echo $COLUMNS; head -1; echo $COLUMNS", "50", "|");
  screen.type("a");
  await screen.shows("$ echo $COLUMNS; head -1; echo $COLUMNS", "50", "a|");
  screen.resize(60);
  screen.type("b");
  await screen.shows("$ echo $COLUMNS; head -1; echo $COLUMNS", "50", "ab|");
  screen.type("\r");
  await screen.shows("$ echo $COLUMNS; head -1; echo $COLUMNS", "50", "ab", "ab", "60", "$ |");
});

test("Escape takes neither Ctrl-C nor a key that comes later", async (t) => {
  const screen = await open(t);
  screen.type("one\x1b\x03one two\x1bb");
  await screen.shows("$ one^C", "$ one |two");
  screen.type("x\x1b");
  await screen.shows("$ one^C", "$ one x|two");
  await delay(600);
  screen.type("b");
  await screen.shows("$ one^C", "$ one xb|two");
});

test("the cursor keeps its place among emoji, joiners and accents", async (t) => {
  const screen = await open(t);
  // Each is what takes cells of its own, with what shares them.
  const characters = ["😀", "❤\ufe0f", "👩\u200d", "💻", "👍", "🏽", "🇳", "🇴", "1\ufe0f\u20e3", "e\u0301", "日", "⌚"];
  screen.type(characters.join(""));
  for (let place = characters.length; place >= 0; --place) {
    await screen.shows(`$ ${characters.slice(0, place).join("")}|${characters.slice(place).join("")}`);
    screen.type(LEFT);
  }
  // The accent comes when its letter has filled the row.
  const filling = "x".repeat(37);
  screen.type(`\x0b${filling}e`);
  await screen.shows(`$ ${filling}e|`);
  screen.type("\u0301z");
  await screen.shows(`$ ${filling}e\u0301z|`);
  screen.type(ERASE + ERASE);
  await screen.shows(`$ ${filling}|`);
});

test("read -e edits after its prompt, and -i gives it a start", async (t) => {
  const screen = await open(t);
  const command = `read -e -p 'Name: ' -i bob v; echo "<$v>"`;
  screen.type(`${command}\r`);
  await screen.shows(`$ ${command}`, "Name: bob|");
  screen.type(`${HOME}jim`);
  await screen.shows(`$ ${command}`, "Name: jim|bob");
  screen.type(`\r${UP}\r${LEFT}`);
  const first = [`$ ${command}`, "Name: jimbob", "<jimbob>", `$ ${command}`];
  await screen.shows(...first, "Name: bo|b");
  screen.type("\x03");
  await screen.shows(...first, "Name: bob^C", "$ |");
});

test("what read was offered reaches no other reader", async (t) => {
  const screen = await open(t);
  const seen = [];
  for (const [options, keys, ...lines] of [
    ["-i unused", "a\r", "a", "<a>"],
    ["-es -i hid", "den\r", "<hidden>"],
    ["-e -n 1 -i yes", "\r", "yes", "<y>"],
    ["-e -t 0.01 -i late", "", "late<>"],
  ]) {
    const command = `read ${options} v; echo "<$v>"`;
    screen.type(`${command}\r${keys}`);
    seen.push(`$ ${command}`, ...lines);
    await screen.shows(...seen, "$ |");
  }
});

test("a job's output goes above the line that read is editing", async (t) => {
  const screen = await open(t);
  const job = `until [ "$(stty -F /dev/tty size)" = "24 50" ]; do sleep .01; done; echo news`;
  const command = `( (${job}) & ); read -e -p '? ' -i text v`;
  screen.type(`${command}\r`);
  await screen.shows(`$ ${command}`, "? text|");
  screen.resize(50);
  await screen.shows(`$ ${command}`, "news", "? text|");
});
