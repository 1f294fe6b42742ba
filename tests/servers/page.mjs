// Uses the web terminal as a person would. It takes the page's address, and where to put a screenshot.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { chromium } from "playwright-core";

const [address, screenshot] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath: execSync("command -v chromium").toString().trim() });
try {
  const page = await browser.newPage({ viewport: { width: 900, height: 520 } });
  const problems = [];
  page.on("request", (request) => request.url().startsWith(address) || problems.push(request.url()));
  page.on("pageerror", (error) => problems.push(error.message));
  await page.addInitScript(() => {
    globalThis.WebSocket = class extends WebSocket {
      constructor(...given) {
        super(...given);
        globalThis.lastSocket = this;
      }
    };
  });
  const shows = (text) => page.getByText(text).first().waitFor();
  const enter = async (line, expected) => {
    await page.keyboard.type(`${line}\n`);
    await shows(expected);
  };

  await page.goto(address);
  await page.getByLabel("API key").fill("wrong");
  await enter("", "that key is wrong");
  await page.getByLabel("API key").fill("s3cret");
  await enter("", "user@sandbox");

  await enter("x=kept; yes $x$x", "keptkept");
  await page.keyboard.press("Control+c");
  await shows("user@sandbox");
  await enter("clear; echo status=$((0 + 130))", "status=130");
  await page.evaluate(() => globalThis.lastSocket.close());
  await page.getByText("user@sandbox").nth(1).waitFor();
  await enter("echo dropped-$x", "dropped-kept");
  await page.reload();
  await shows("user@sandbox");
  await enter("echo reloaded-$x", "reloaded-kept");

  await enter("sha256s\t--vers\t", "sha256sum (GNU");
  await enter("echo '<b>'$x'</b>'", "<b>kept</b>");
  await enter("ls --color /; printf '\\e[31m%s\\e[0m\\n' red$x", "redkept");
  assert.match(await page.getByText("redkept").getAttribute("class"), /xterm-fg-1\b/);
  await page.screenshot({ path: screenshot });
  await enter("exit 3", "the shell ended with status 3");
  assert.deepEqual(problems, []);
} finally {
  await browser.close();
}
