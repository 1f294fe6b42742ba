// The editor, and the list of what it can show. Changing an example makes a copy, which the browser keeps.
import { examples } from "./examples.js";

// Each script is an item of its own, so that two tabs do not overwrite each other's.
const SCRIPT_PREFIX = "vshvm-playground/script/";
const CHOICE_ITEM = "vshvm-playground/choice";

/** The browser may deny a page its storage. */
function storedItems(): Record<string, string> {
  try {
    return { ...localStorage };
  } catch {
    return {};
  }
}

/** False if the storage is denied or full. */
function store(item: string, text: string): boolean {
  try {
    if (text) localStorage.setItem(item, text);
    else localStorage.removeItem(item);
    return true;
  } catch {
    return false;
  }
}

export function offerScripts(chooser: HTMLSelectElement, editor: HTMLTextAreaElement, warning: HTMLElement): void {
  const own = new Map<string, string>();

  function list(chosen: string): void {
    const ownNames = [...own.keys()].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
    const names = [...Object.keys(examples), ...ownNames];
    chooser.replaceChildren(...names.map((name) => new Option(name)));
    chooser.selectedIndex = Math.max(names.indexOf(chosen), 0);
  }

  function showChosen(): void {
    editor.value = own.get(chooser.value) ?? examples[chooser.value] ?? "";
  }

  function load(item: string, text: string): void {
    if (item.startsWith(SCRIPT_PREFIX)) own.set(item.slice(SCRIPT_PREFIX.length), text);
  }

  function addCopy(): void {
    let number = 1;
    while (own.has(`My script ${String(number)}`)) number++;
    const name = `My script ${String(number)}`;
    own.set(name, editor.value);
    list(name);
  }

  chooser.addEventListener("change", () => {
    for (const [name, text] of own) if (!text && name !== chooser.value) own.delete(name);
    list(chooser.value);
    showChosen();
    store(CHOICE_ITEM, chooser.value);
  });

  editor.addEventListener("input", () => {
    if (own.has(chooser.value)) own.set(chooser.value, editor.value);
    else addCopy();
    warning.hidden = store(SCRIPT_PREFIX + chooser.value, editor.value);
    store(CHOICE_ITEM, chooser.value);
  });

  addEventListener("storage", ({ key, newValue }) => {
    load(key ?? "", newValue ?? "");
    list(chooser.value);
    if (key === SCRIPT_PREFIX + chooser.value) showChosen();
  });

  const items = storedItems();
  for (const [item, text] of Object.entries(items)) load(item, text);
  list(items[CHOICE_ITEM] ?? "");
  showChosen();
}
