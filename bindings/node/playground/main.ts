import { examples, files } from "./examples.js";

const MOST_SHOWN_CHANGES = 12;
const limits = { output: "256K" }; // A page cannot lay out much more.

const element = <Type extends HTMLElement>(id: string): Type => document.getElementById(id) as Type;
const chooser = element<HTMLSelectElement>("examples");
const editor = element<HTMLTextAreaElement>("script");
const runButton = element<HTMLButtonElement>("run");
const stopButton = element<HTMLButtonElement>("stop");
const resetButton = element<HTMLButtonElement>("reset");
const output = element("output");
const status = element("status");
const changes = element("changes");

chooser.append(...Object.keys(examples).map((name) => new Option(name)));
chooser.onchange = () => (editor.value = examples[chooser.value] ?? "");
chooser.dispatchEvent(new Event("change"));

const { Bash } = await import("vshvm/browser").catch((error: unknown) => {
  status.textContent = String(error);
  throw error;
});
const original = new Bash({ files, limits });
let bash = original.fork();

function show(text: string, stream: string): void {
  const last = output.lastElementChild;
  if (last?.className === stream) last.append(text);
  else output.append(Object.assign(document.createElement("span"), { className: stream, textContent: text }));
}

function showState(message: string, isRunning = false): void {
  status.textContent = message;
  runButton.disabled = resetButton.disabled = isRunning;
  stopButton.disabled = !isRunning;
  if (isRunning) return;
  const all = bash.diff(original).map(({ action, path }) => `${path} (${action})`);
  const more = all.length > MOST_SHOWN_CHANGES ? ` and ${String(all.length - MOST_SHOWN_CHANGES)} more` : "";
  changes.textContent = all.slice(0, MOST_SHOWN_CHANGES).join(", ") + more || "none";
  output.scrollTop = output.scrollHeight;
}

runButton.onclick = async () => {
  const controller = new AbortController();
  stopButton.onclick = () => controller.abort();
  output.replaceChildren();
  showState("Running…", true);
  const start = performance.now();
  const { exitCode } = await bash.exec(editor.value, { signal: controller.signal, onOutput: show });
  showState(`Status ${String(exitCode)}, in ${(performance.now() - start).toFixed(1)} ms`);
};

resetButton.onclick = () => {
  bash.dispose();
  bash = original.fork();
  output.replaceChildren();
  showState("Ready");
};

editor.onkeydown = ({ key, ctrlKey, metaKey }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) runButton.click();
};

showState("Ready");
