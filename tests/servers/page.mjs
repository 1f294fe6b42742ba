// Uses the web terminal as a person would, through a network that can be cut.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { boxOf, eventually, inEachBrowser, pressWithControl, shows, textOf } from "../harness/browsers.mjs";

const VSHVM = fileURLToPath(new URL("../../build/vshvm", import.meta.url));
const SESSION = "s";

async function startServer(t, options) {
  const words = ["serve", "--addr", "127.0.0.1:0", "--timeout", "5m", ...options];
  const server = spawn(VSHVM, words, { stdio: ["ignore", "ignore", "pipe"] });
  t.after(() => server.kill("SIGKILL"));
  for await (const line of createInterface(server.stderr))
    if (line.startsWith("vshvm: listening on ")) return Number(line.split(":").at(-1));
  throw new Error("the server did not start");
}

/** A server, and a relay to it for the browser. */
async function serve(t, ...options) {
  const port = await startServer(t, options);
  const sockets = new Set();
  let isCut = false;
  const relay = createServer({ noDelay: true }, (near) => {
    if (isCut) return near.destroy();
    const far = connect({ port, host: "127.0.0.1", noDelay: true });
    for (const socket of [near, far]) sockets.add(socket.on("error", () => [near, far].map((end) => end.destroy())));
    near.pipe(far).pipe(near);
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  const site = {
    address: `http://127.0.0.1:${relay.address().port}/`,
    request: (method, path) => fetch(`http://127.0.0.1:${port}/session/${SESSION}${path}`, { method }),
    cut() {
      isCut = true;
      for (const socket of sockets) socket.destroy();
    },
    /** Drops what the browser sends from now on, and neither end notices. */
    goSilent() {
      for (const socket of sockets) if (socket.remotePort !== port) socket.unpipe().resume();
    },
    mend: () => (isCut = false),
  };
  t.after(() => (site.cut(), relay.close()));
  return site;
}

/** What is in view, with the rows of a wrapped line joined again. */
const screenOf = (page) =>
  page.evaluate(() => {
    const { rows, buffer } = window.terminal;
    const lines = Array.from({ length: rows }, (_, row) => buffer.active.getLine(buffer.active.viewportY + row));
    return lines.map((line) => (line.isWrapped ? "" : "\n") + line.translateToString(true)).join("");
  });
const sees = (page, pattern) => eventually(async () => assert.match(await screenOf(page), pattern));
const seesPrompt = (page, after = /(?:)/) => sees(page, new RegExp(`${after.source}[^]*sandbox:\\S+\\$\\s*$`));

async function enter(page, line, answer) {
  await page.keyboard.type(`${line}\n`);
  await seesPrompt(page, answer);
}

async function load(page, site) {
  await page.goto(`${site.address}?session=${SESSION}`);
  await page.evaluate('import("/assets/screen.js").then(({ terminal }) => void (window.terminal = terminal))');
}

async function whileCut(page, site, action) {
  site.cut();
  await shows(page, "#status", /reconnecting/);
  await action?.();
  site.mend();
  await shows(page, "#status", /connected|expired/);
}

async function swipe(page, distance) {
  await page.touchscreen.touchStart(150, 330);
  for (let step = 1; step <= 5; step++) await page.touchscreen.touchMove(150, 330 + (distance * step) / 5);
  await page.touchscreen.touchEnd();
}

inEachBrowser(({ newTab, photograph, viewport }) => {
  async function visit(t, site, storage) {
    const page = await newTab(t);
    const restore = (items) => void (location.protocol === "http:" && Object.assign(sessionStorage, items));
    if (storage) await page.evaluateOnNewDocument(restore, storage);
    await load(page, site);
    return page;
  }

  async function open(t) {
    const site = await serve(t);
    const page = await visit(t, site);
    await seesPrompt(page);
    return { site, page };
  }

  test("a shell with completion, colours and Ctrl-C, which outlasts a cut and a reload", async (t) => {
    const { site, page } = await open(t);
    await page.keyboard.type("x=kept; yes $x$x\n");
    await sees(page, /keptkept/);
    await pressWithControl(page, "c");
    await seesPrompt(page);
    await whileCut(page, site);
    await enter(page, "echo cut-$x", /cut-kept/);
    await load(page, site);
    await enter(page, "echo reloaded-$x", /reloaded-kept/);
    assert.equal(await textOf(page, "#status"), "connected");
    await enter(page, "sha256s\t--vers\t", /sha256sum \(GNU/);
    await enter(page, "clear; printf '\\e[31m%s\\e[0m\\n' \"<b>$x</b>\"", /<b>kept<\/b>/);
    await shows(page, ".xterm-rows .xterm-fg-1", /^<b>kept<\/b>$/);
    await page.keyboard.type("exit 3\n");
    await shows(page, "#status", /the shell ended with status 3/);
    await page.keyboard.type("k");
    await enter(page, "echo again-$((1 + 1))", /\nagain-2/);
  });

  test("a wrong key is named beside its field, and spaces around a key do no harm", async (t) => {
    const site = await serve(t, "--api-key", "s3cret");
    const page = await visit(t, site);
    await page.waitForSelector("#key", { visible: true });
    await page.keyboard.type("wrong\n");
    await shows(page, "#key-problem", /key is wrong/);
    const [field, problem] = [await boxOf(page, "#key"), await boxOf(page, "#key-problem")];
    assert.ok(problem.height > 0 && problem.top - field.bottom < 20 && problem.left - field.right < 120);
    await photograph(page, "terminal-key");
    await page.keyboard.type(" s3cret \n");
    await seesPrompt(page);
    await load(page, site);
    await seesPrompt(page);
  });

  test("a cut leaves no screen or mode of a program behind", async (t) => {
    const { site, page } = await open(t);
    const modes = () => page.evaluate(() => ({ ...window.terminal.modes, screen: window.terminal.buffer.active.type }));
    const atPrompt = await modes();
    await page.keyboard.type("echo before-$((1 + 1)); seq 500 | less\n");
    await sees(page, /^\n1\n2\n3\n/);
    await whileCut(page, site, () => page.keyboard.type("jq"));
    await seesPrompt(page, /before-2/);
    assert.deepEqual(await modes(), atPrompt);

    await page.keyboard.type("printf '\\e[?1;1000;1004h\\e[4h\\e[?7l\\e(0\\e]0;'; sleep 1000\n");
    await eventually(async () => assert.equal((await modes()).wraparoundMode, false));
    await whileCut(page, site);
    await seesPrompt(page, /before-2[^]*sleep 1000/);
    assert.deepEqual(await modes(), atPrompt);
  });

  test("keys typed while reconnecting run, unless Ctrl-C takes them back", async (t) => {
    const { site, page } = await open(t);
    await enter(page, "for n in 1\ndo echo loop-$n; done", /\nloop-1/);
    await whileCut(page, site, async () => {
      await page.keyboard.type("x=regretted\n");
      await pressWithControl(page, "c");
      await page.keyboard.type("echo held-${x-alone}\n");
    });
    await seesPrompt(page, /\nheld-alone/);
  });

  test("keys that were meant for a command, or for the rest of a line, wait for Enter", async (t) => {
    const { site, page } = await open(t);
    for (const [start, shown] of [
      ["echo is-$((1 + 1)); cat >notes\n", /is-2/],
      ["echo half ", /echo half/],
      ["cat >script <<END\n", /END\n> /],
    ]) {
      await page.keyboard.type(start);
      await sees(page, shown);
      await whileCut(page, site, async () => {
        await page.keyboard.type("x=ranx");
        await page.keyboard.press("Backspace");
        await page.keyboard.type("\n");
      });
      await sees(page, /\$ x=ran\s*$/);
      await pressWithControl(page, "u");
      await enter(page, "clear; echo ${x-not}-run", /^\nnot-run/);
    }
  });

  test("keys wait for Enter if the line before them may not have arrived", async (t) => {
    const { site, page } = await open(t);
    site.goSilent();
    await page.keyboard.type("cd /tmp\n");
    await whileCut(page, site, () => page.keyboard.type("x=ran\n"));
    await sees(page, /\$ x=ran\s*$/);
    await pressWithControl(page, "u");
    await enter(page, "clear; echo ${x-not}-run in $PWD", /^\nnot-run in \/home\/user/);
  });

  test("an expired session is not passed off as the old one", async (t) => {
    const { site, page } = await open(t);
    assert.equal(await textOf(page, "#status"), "connected");
    await whileCut(page, site, async () => {
      assert.ok((await site.request("DELETE", "")).ok);
      await page.keyboard.type("rm *\n");
    });
    await sees(page, /session expired[^]*a new one[^]*\$ rm \*\s*$/);
    assert.match(await textOf(page, "#status"), /expired/);
    await photograph(page, "terminal-expired");
    await site.request("DELETE", "");
    await shows(page, "#status", /destroyed/);
    await load(page, site);
    await seesPrompt(page, /session expired/);
  });

  test("every tab is told that the session has expired, not only the first to come back", async (t) => {
    const { site, page } = await open(t);
    const second = await visit(t, site);
    await seesPrompt(second);
    await whileCut(second, site, async () => assert.ok((await site.request("DELETE", "")).ok));
    for (const tab of [second, page]) {
      await tab.bringToFront();
      await seesPrompt(tab, /session expired/);
    }
  });

  test("each tab has a shell of its own, a duplicate too", async (t) => {
    const { site, page } = await open(t);
    await enter(page, "cd /tmp; echo shared >f; tab=first; echo is-$tab", /is-first/);
    const second = await visit(t, site);
    await enter(second, "tab=second; cd /etc; cat /tmp/f", /\nshared/);
    await page.bringToFront();
    await enter(page, "echo $tab $PWD", /first \/tmp/);

    const duplicate = await visit(t, site, await page.evaluate(() => ({ ...sessionStorage })));
    await enter(duplicate, "tab=duplicate; echo is-$tab", /is-duplicate/);
    await page.bringToFront();
    await seesPrompt(page, /Another tab/);
    await enter(page, "tab=original; echo is-$tab", /is-original/);
    await load(page, site);
    await enter(page, "echo still-$tab", /still-original/);
    await duplicate.bringToFront();
    await enter(duplicate, "echo still-$tab", /still-duplicate/);
    assert.doesNotMatch(await screenOf(duplicate), /Another tab/);
  });

  test("a paste of 1.3 MB arrives whole, in pieces", async (t) => {
    const { site, page } = await open(t);
    const text = Array.from({ length: 20_000 }, (_, line) => `${line} é`.padEnd(63, ".") + "\n").join("");
    await page.keyboard.type("echo ready-$((1 + 1)); cat >big\n");
    await sees(page, /ready-2/);
    const largest = await page.evaluate((pasted) => {
      const { send } = WebSocket.prototype;
      let most = 0;
      WebSocket.prototype.send = function (message) {
        most = Math.max(most, message.length);
        send.call(this, message);
      };
      window.terminal.paste(pasted);
      return most;
    }, text);
    assert.equal(largest, 64 << 10);
    await pressWithControl(page, "d");
    await seesPrompt(page, /19999 é/);
    const stored = await (await site.request("GET", "/file?path=/home/user/big")).text();
    const digest = (content) => createHash("sha256").update(content).digest("hex");
    assert.equal(digest(stored), digest(text));
  });

  test("emoji are as wide as the line editor takes them to be", async (t) => {
    const { page } = await open(t);
    const column = () => page.evaluate(() => window.terminal.buffer.active.cursorX);
    const start = await column();
    await page.evaluate(() => window.terminal.paste("😀✅🫠漢👍🏽🇫🇷ab"));
    await page.keyboard.press("ArrowLeft");
    await page.keyboard.type("-");
    await sees(page, /🇫🇷a-b/);
    await eventually(async () => assert.equal(await column(), start + 16));
    const cell = (x) => window.terminal.buffer.active.getLine(0).getCell(x).getChars();
    assert.equal(await page.evaluate(cell, start + 16), "b");
    await photograph(page, "terminal-emoji");
  });

  if (!viewport.hasTouch) {
    test("a wide screen with a mouse has no row of keys", async (t) => {
      assert.equal((await boxOf((await open(t)).page, "#keys")).height, 0);
    });
    return;
  }

  test("the row of keys stops a flood, completes, recalls and escapes", async (t) => {
    const { page } = await open(t);
    const tap = (name) => page.tap(`#keys ::-p-text(${name})`);
    await page.keyboard.type("yes\n");
    await sees(page, /\ny\ny\n/);
    await tap("Ctrl");
    await page.keyboard.type("c");
    await seesPrompt(page);
    await page.keyboard.type("clear; ech");
    await tap("Tab");
    await enter(page, "$((1 + 1))ac", /^\n2ac\n/);
    for (const name of ["↑", "↑", "↓", "←", "←", "→"]) await tap(name);
    await enter(page, "b", /^\n2abc\n/);
    await page.keyboard.type("echo ready-$((1 + 1)); cat -v >seen\n");
    await sees(page, /ready-2/);
    await tap("Esc");
    await page.keyboard.type("z\n");
    await pressWithControl(page, "d");
    await enter(page, "clear; cat seen", /^\n\^\[z\n/);
    await page.keyboard.type("yes\n");
    await sees(page, /\ny\ny\n/);
    await tap("^C");
    await seesPrompt(page);
    await enter(page, "echo status-$?", /\nstatus-130/);
    await photograph(page, "terminal-keys");
    assert.ok((await boxOf(page, "#keys")).bottom <= viewport.height);
  });

  test("a swipe scrolls the output, and a pager", async (t) => {
    const { page } = await open(t);
    await enter(page, "seq 200", /\n200\n/);
    await swipe(page, 250);
    await sees(page, /\n18\d$/);
    await swipe(page, -270);
    await seesPrompt(page, /\n200\n/);
    await page.keyboard.type("seq 200 | less\n");
    await sees(page, /^\n1\n2\n/);
    await swipe(page, -200);
    await sees(page, /^\n1\d\n/);
  });
});
