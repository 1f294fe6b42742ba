import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { build, preview } from "vite";

import { boxOf, eventually, inEachBrowser, pressWithControl, shows, textOf } from "../harness/browsers.mjs";
import { root } from "../harness/npm-project.mjs";

const outDir = mkdtempSync(join(tmpdir(), "vshvm-playground-"));
const settings = { root: join(root, "bindings/node/playground"), build: { outDir, emptyOutDir: true } };
const serve = (plugins = []) =>
  preview({ ...settings, plugins, preview: { host: "127.0.0.1", port: 0 }, logLevel: "silent" });
let server;

before(async () => {
  const warnings = [];
  const customLogger = { info() {}, warn: warnings.push.bind(warnings), warnOnce: warnings.push.bind(warnings) };
  await build({ ...settings, customLogger });
  assert.deepEqual(warnings, []);
  server = await serve();
});

after(async () => {
  await server.close();
  rmSync(outDir, { recursive: true });
});

const scriptIn = (page) => page.$eval("#script", (editor) => editor.value);
const choices = (page) => page.$$eval("option", (options) => options.map((option) => option.value));
const isEnabled = (page, selector) => page.$eval(selector, (button) => !button.disabled);
const scrollOf = (page) =>
  page.$eval("#output", (pane) => ({
    above: pane.scrollTop,
    below: pane.scrollHeight - pane.scrollTop - pane.clientHeight,
    beside: pane.scrollWidth - pane.clientWidth,
  }));

async function write(page, script) {
  await page.focus("#script");
  await page.$eval(
    "#script",
    (editor, text) => {
      editor.select();
      document.execCommand(text ? "insertText" : "delete", false, text);
    },
    script,
  );
}

async function start(page, script) {
  if (script) await write(page, script);
  await page.click("#run");
}

async function run(page, script, status = 0) {
  await start(page, script);
  await shows(page, "#status", /^Status/);
  assert.match(await textOf(page, "#status"), new RegExp(`^Status ${status},`));
  return textOf(page, "#output");
}

async function stop(page) {
  await page.click("#stop");
  await shows(page, "#status", /^Status 130/);
}

inEachBrowser(({ newTab, photograph, viewport }) => {
  async function open(t) {
    const page = await newTab(t);
    await page.goto(server.resolvedUrls.local[0]);
    await shows(page, "#status", /Ready/);
    return page;
  }

  test("endless recursion ends at a limit, and the engine goes on", async (t) => {
    const page = await open(t);
    await run(page, "f() { f; }; f", 137);
    assert.match(await run(page, "echo $((6 * 7))"), /42/);
  });

  test("each example runs, after a cd too, and starts with no output", async (t) => {
    const page = await open(t);
    const names = await choices(page);
    assert.equal(await run(page, "x=kept; cd /tmp; pwd"), "/tmp\n");
    assert.equal(await run(page, "echo $x $PWD; cd /"), "kept /home/user\n");
    for (const name of names) {
      await page.select("#examples", name);
      assert.deepEqual([await textOf(page, "#output"), await textOf(page, "#status")], ["", "Ready"]);
      if (name.includes("stop")) {
        await start(page);
        await stop(page);
      } else {
        assert.notEqual(await run(page), "", name);
        assert.equal(await page.$(".stderr"), null, name);
      }
    }
  });

  test("markup stays text, and Reset forgets the files", async (t) => {
    const page = await open(t);
    await write(page, "echo '<b>x</b>' | tee '<i>'");
    await pressWithControl(page, "Enter");
    await shows(page, "#status", /^Status 0/);
    assert.equal(await textOf(page, "#output"), "<b>x</b>\n");
    assert.equal(await textOf(page, "#changes"), "/home/user/<i> (added)");
    await page.click("#reset");
    assert.equal(await textOf(page, "#changes"), "none");
  });

  test("scripts outlast an example, a reload and another tab", async (t) => {
    const page = await open(t);
    const [examples, first] = [await choices(page), await scriptIn(page)];
    await write(page, "echo one");
    await page.select("#examples", examples[0]);
    assert.equal(await scriptIn(page), first);
    await write(page, "echo two");
    await page.reload();
    await shows(page, "#status", /Ready/);
    assert.equal(await scriptIn(page), "echo two");

    const other = await open(t);
    await other.select("#examples", examples[1]);
    await write(other, "echo three");
    await page.bringToFront();
    await eventually(async () => assert.ok((await choices(page)).includes("My script 3")));
    assert.equal(await scriptIn(page), "echo two");
    await write(page, "");
    await page.select("#examples", "My script 1");
    assert.equal(await scriptIn(page), "echo one");
    assert.deepEqual(await choices(page), [...examples, "My script 1", "My script 3"]);
  });

  test("it says when a script cannot be stored", async (t) => {
    const page = await open(t);
    await page.evaluate(() => {
      Storage.prototype.setItem = () => {
        throw new DOMException("full", "QuotaExceededError");
      };
    });
    assert.equal(await run(page, "echo unsaved"), "unsaved\n");
    assert.ok((await boxOf(page, "#unsaved")).height > 0);
  });

  test("many changed files leave the editor and the output in view", async (t) => {
    const page = await open(t);
    await run(page, "touch a-file-with-quite-a-long-name-{1..12}.txt $(printf %0200d 0); ls");
    const [editor, output, footer] = await Promise.all(["#script", "#output", "footer"].map((id) => boxOf(page, id)));
    await photograph(page, "playground-files");
    assert.ok(editor.height > 150 && output.height > 150, `${editor.height} and ${output.height}`);
    assert.ok(output.bottom <= footer.top && footer.bottom <= viewport.height);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), viewport.width);
  });

  test("a run lasts as long as its jobs, and Stop ends them", async (t) => {
    const page = await open(t);
    assert.equal(await run(page, "{ sleep 0.2; echo late; } & echo early"), "early\nlate\n");
    await start(page, "while :; do echo tick; sleep 0.01; done &");
    await shows(page, "#output", /(tick\n){3}/);
    assert.ok(await isEnabled(page, "#stop"));
    await stop(page);
    await run(page, "while :; do touch alive; sleep 0.01; done >/dev/null 2>&1 &");
    assert.equal(await run(page, "rm -f alive; sleep 0.1; jobs -r; ls alive 2>&- || echo alone"), "alone\n");
  });

  test("output wraps, and is followed until the reader scrolls up", async (t) => {
    const page = await open(t);
    await start(page, "printf '%0500d\\n' 0; seq 100; while :; do echo more; sleep 0.02; done");
    await shows(page, "#output", /more/);
    const { above, below, beside } = await scrollOf(page);
    assert.ok(above > 0 && below < 2 && beside === 0, JSON.stringify({ above, below, beside }));
    await page.$eval("#output", (pane) => (pane.scrollTop = 0));
    const { length } = await textOf(page, "#output");
    await eventually(async () => assert.ok((await textOf(page, "#output")).length > length));
    assert.equal((await scrollOf(page)).above, 0);
    await stop(page);
  });

  test("colours are shown, and other sequences are not", async (t) => {
    const page = await open(t);
    const script = String.raw`printf '\e[1;3'; sleep 0.05; printf '1mred\e[0m plain \e[38;5;46mcube\e[48;2;1;2;3mtrue'
      printf '\e(B\e[m\e]0;title\a\e[K\a\n10%%\r'; sleep 0.05; printf '99%%\r\n'; echo abc | grep --color=always b`;
    assert.equal(await run(page, script), "red plain cubetrue\n99%\nabc\n");
    const styles = await page.$$eval("#output span", (spans) =>
      spans.map(({ textContent, style }) => [textContent, style.color, style.backgroundColor, style.fontWeight]),
    );
    assert.deepEqual(styles.slice(0, 4), [
      ["red", "rgb(255, 123, 114)", "", "bold"],
      [" plain ", "", "", ""],
      ["cube", "rgb(0, 255, 0)", "", ""],
      ["true", "rgb(0, 255, 0)", "rgb(1, 2, 3)", ""],
    ]);
    await photograph(page, "playground-colours");
    assert.equal(await run(page, "set -e; clear; tput setaf 1; echo -n red; tput sgr0; echo"), "red\n");
    assert.equal(await page.$eval("#output span", ({ style }) => style.color), "rgb(255, 123, 114)");
  });

  test("of a long output the end is shown, and a flood can be stopped", async (t) => {
    const page = await open(t);
    const expected = Array.from({ length: 5000 }, (_, index) => `${45001 + index}\n`).join("");
    assert.equal(await run(page, "seq 50000"), expected);
    assert.match(await textOf(page, "#status"), /Only the end/);
    await eventually(async () => assert.ok((await scrollOf(page)).below < 2));
    await photograph(page, "playground-long");
    for (const flood of ["yes", "yes | tr -d '\\n'"]) {
      await start(page, flood);
      await shows(page, "#output", /y\n?y/);
      await stop(page);
    }
    await run(page, "seq 5000");
    assert.doesNotMatch(await textOf(page, "#status"), /Only the end/);
  });

  test("a limit is named, without advice that the page cannot follow", async (t) => {
    assert.match(
      await run(await open(t), "while :; do sleep 1000 & done", 137),
      /^vshvm: \w+ limit of [^;]* exceeded\n$/,
    );
  });

  test("a failed download says what to do, and keeps the script", async (t) => {
    let isBroken = true;
    const dropEngine = (request, response, next) =>
      isBroken && request.url.endsWith(".wasm") ? response.destroy() : next();
    const plugin = { name: "drop", configurePreviewServer: ({ middlewares }) => void middlewares.use(dropEngine) };
    const broken = await serve([plugin]);
    t.after(() => broken.close());
    const page = await newTab(t);
    await page.goto(broken.resolvedUrls.local[0]);
    await shows(page, "#status", /engine could not be loaded.*reload/);
    await write(page, "echo patient");
    await photograph(page, "playground-failed");
    isBroken = false;
    await page.reload();
    await shows(page, "#status", /Ready/);
    assert.equal(await run(page), "patient\n");
  });
});
