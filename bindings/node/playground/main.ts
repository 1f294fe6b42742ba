import { files } from "./examples.js";
import { Output } from "./output.js";
import { offerScripts } from "./scripts.js";

const MOST_SHOWN_CHANGES = 100;
const ADVICE_ON_LIMITS = /; raise it with .*/; // The page has no such option.

const element = <Type extends HTMLElement>(id: string): Type => document.getElementById(id) as Type;
const chooser = element<HTMLSelectElement>("examples");
const editor = element<HTMLTextAreaElement>("script");
const runButton = element<HTMLButtonElement>("run");
const stopButton = element<HTMLButtonElement>("stop");
const resetButton = element<HTMLButtonElement>("reset");
const output = new Output(element("output"));
const status = element("status");
const changes = element("changes");

function showFailure(advice: string, error: unknown): void {
  status.textContent = advice;
  stopButton.disabled = true;
  output.write(`${error instanceof Error ? error.message : String(error)}\n`, "stderr");
}

offerScripts(chooser, editor, element("unsaved"));

const { Bash } = await import("vshvm/browser").catch((error: unknown) => {
  showFailure("The engine could not be loaded. Check your connection, and reload the page.", error);
  return new Promise<never>(() => undefined); // The editor still works, and the buttons stay off.
});
const original = new Bash({ files, env: { TERM: "xterm-256color" } }); // `tput` and `clear` fail without one.
let bash = original.fork();

function showState(message: string, isRunning = false): void {
  status.textContent = message;
  chooser.disabled = runButton.disabled = resetButton.disabled = isRunning;
  stopButton.disabled = !isRunning;
  if (isRunning) return;
  const all = bash.diff(original).map(({ action, path }) => `${path} (${action})`);
  const more = all.length > MOST_SHOWN_CHANGES ? ` and ${String(all.length - MOST_SHOWN_CHANGES)} more` : "";
  changes.textContent = all.slice(0, MOST_SHOWN_CHANGES).join(", ") + more || "none";
}

function showReady(): void {
  output.clear();
  showState("Ready");
}

/** Says how it ended. Jobs move only during a call, so a run lasts as long as those that can write to the page. */
async function run(script: string, signal: AbortSignal): Promise<string> {
  await bash.exec(`builtin cd ${original.getCwd()}`, { signal });
  const start = performance.now();
  const onOutput = output.write.bind(output);
  const { exitCode, limit } = await bash.exec(script, { signal, onOutput, capture: false, finishJobs: true });
  const ending = `Status ${String(exitCode)}, in ${(performance.now() - start).toFixed(1)} ms`;
  output.draw();
  if (limit) output.removeFromLastLine(ADVICE_ON_LIMITS);
  return output.isCut ? `${ending}. Only the end of the output is shown.` : ending;
}

runButton.onclick = async () => {
  const controller = new AbortController();
  stopButton.onclick = () => controller.abort();
  output.clear();
  showState("Running…", true);
  try {
    showState(await run(editor.value, controller.signal));
  } catch (error) {
    showFailure("The engine has failed. Reload the page.", error);
  }
};

resetButton.onclick = () => {
  bash.dispose();
  bash = original.fork();
  showReady();
};

editor.onkeydown = ({ key, ctrlKey, metaKey }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) runButton.click();
};

chooser.onchange = showReady;
showReady();
