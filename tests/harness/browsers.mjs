// Drives Debian's browsers, which can look up no name and so reach only the tests' own servers.
import assert from "node:assert/strict";
import { existsSync, mkdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, before, describe } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import puppeteer from "puppeteer-core";

const PATIENCE_MS = 60_000;
const SCREENSHOTS = fileURLToPath(new URL("../../build/screenshots", import.meta.url));
const OWN_ADDRESS = /^(data:|http:\/\/127\.0\.0\.1:)/;
const LOST_CONNECTION = /connection to (the server at )?ws:/; // Firefox reports it as an error of the page.
const VIEWPORTS = [
  { width: 390, height: 664, hasTouch: true },
  { width: 1280, height: 720 },
];
const BROWSERS = {
  chromium: {
    program: "chromium",
    args: ["--no-sandbox", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  },
  firefox: { program: "firefox-esr", browser: "firefox", extraPrefsFirefox: { "network.dns.disabled": true } },
};

/** Starts $CHROMIUM or $FIREFOX, or else the one on the PATH. */
export function launch(name) {
  const { program, ...options } = BROWSERS[name];
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, program));
  const executablePath = process.env[name.toUpperCase()] ?? onPath.find((path) => existsSync(path));
  if (!executablePath) throw new Error(`${program} is not on the PATH; install it, or set ${name.toUpperCase()}`);
  return puppeteer.launch({ executablePath, timeout: 2 * PATIENCE_MS, protocolTimeout: 10 * PATIENCE_MS, ...options });
}

/** Repeats the check until it no longer throws. */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(25)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export const textOf = (page, selector) => page.$eval(selector, (element) => element.textContent);
export const boxOf = (page, selector) => page.$eval(selector, (element) => element.getBoundingClientRect().toJSON());
export const shows = (page, selector, pattern) =>
  eventually(async () => assert.match(await textOf(page, selector), pattern));

export async function pressWithControl(page, key) {
  await page.keyboard.down("Control");
  await page.keyboard.press(key);
  await page.keyboard.up("Control");
}

/** Gives a function that opens a tab. The test fails if a page throws, or asks another host for anything. */
async function openWindow(t, browser) {
  const context = await browser.createBrowserContext();
  const problems = [];
  t.after(async () => {
    await context.close();
    assert.deepEqual(problems, []);
  });
  return async () => {
    const page = await context.newPage();
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", ({ message }) => LOST_CONNECTION.test(message) || problems.push(message));
    page.on("request", (request) => OWN_ADDRESS.test(request.url()) || problems.push(request.url()));
    return page;
  };
}

/** Defines the same tests for each browser and width. The tabs of one test share their storage. */
export function inEachBrowser(defineTests) {
  for (const name of Object.keys(BROWSERS)) {
    describe(name, () => {
      let browser;
      before(async () => (browser = await launch(name)));
      after(() => browser.close());
      for (const viewport of VIEWPORTS) {
        const windows = new Map();
        async function newTab(t) {
          if (!windows.has(t)) windows.set(t, await openWindow(t, browser));
          const page = await windows.get(t)();
          await page.setViewport(viewport);
          return page;
        }
        async function photograph(page, subject) {
          mkdirSync(SCREENSHOTS, { recursive: true });
          await page.screenshot({ path: join(SCREENSHOTS, `${subject}-${name}-${viewport.width}.png`) });
        }
        describe(`${name} at ${viewport.width} px`, () => defineTests({ newTab, photograph, viewport }));
      }
    });
  }
}
