// The xterm.js that fills the page.

const LEAVE_ALTERNATE_SCREEN = "\x1b[?1049l";
// Ends an unfinished sequence, resets the modes and the mouse, and marks pastes, as the prompt that follows will.
const RESET_MODES = "\x18\x1b[!p\x1b[?1000;1006l\x1b[?2004h";
const PASTE_MODE = 2004;
const PROMPT_MARK = 133;
const FIRST_EMOJI_AFTER_FLAGS = 0x1f300;

/** @param {string} id */
export const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const { Terminal, FitAddon, Unicode11Addon } = /** @type {any} */ (window); // From xterm.js.
export const terminal = new Terminal({
  allowProposedApi: true, // For `unicode`.
  cursorBlink: true,
  fontFamily: "ui-monospace, 'DejaVu Sans Mono', Menlo, Consolas, monospace",
  scrollback: 10000,
  theme: { background: "#0d1117", foreground: "#e6edf3" },
});

/**
 * The line editor gives two cells to emoji that are newer than the addon's tables, too.
 * @param {{ version: string, wcwidth: (code: number) => number }} widths
 */
function useWidths(widths) {
  const fromTables = widths.wcwidth.bind(widths);
  widths.wcwidth = (code) =>
    code >= FIRST_EMOJI_AFTER_FLAGS && /\p{Emoji_Presentation}/u.test(String.fromCodePoint(code))
      ? 2
      : fromTables(code);
  terminal.unicode.register(widths);
  terminal.unicode.activeVersion = widths.version;
}
new Unicode11Addon.Unicode11Addon().activate({ unicode: { register: useWidths } });

const fit = new FitAddon.FitAddon();
terminal.loadAddon(fit);
terminal.open(element("terminal"));
fit.fit();
new ResizeObserver(() => fit.fit()).observe(element("terminal"));

/** @param {string} text */
const write = (text) => new Promise((resolve) => terminal.write(text, resolve));

export const isFullScreen = () => terminal.buffer.active.type === "alternate";

/**
 * The shell turns paste mode on for each prompt, and off when the line is entered.
 * @param {"h" | "l"} final On or off.
 * @param {() => void} listener
 */
function onPasteMode(final, listener) {
  terminal.parser.registerCsiHandler({ prefix: "?", final }, (/** @type {number[]} */ modes) => {
    if (modes.includes(PASTE_MODE)) listener();
    return false; // So that xterm.js sets the mode too.
  });
}

/** @param {() => void} listener */
export const onPrompt = (listener) => onPasteMode("h", listener);

// At a secondary prompt, as in a here-document, the keys belong to a command that has begun.
let isSecondaryPrompt = false;
terminal.parser.registerOscHandler(PROMPT_MARK, (/** @type {string} */ mark) => {
  isSecondaryPrompt = mark === "P;k=s";
  return true;
});
onPasteMode("l", () => (isSecondaryPrompt = false));

/** @returns {Promise<"prompt" | "command" | "full screen">} What reads the keys, by all the output so far. */
export async function currentReader() {
  await write("");
  if (isFullScreen()) return "full screen";
  return terminal.modes.bracketedPasteMode && !isSecondaryPrompt ? "prompt" : "command";
}

/** Undoes what a program that was cut off has left on, and starts a new line. */
export async function resetScreen() {
  isSecondaryPrompt = false;
  // On the normal screen, that sequence would move the cursor.
  await write((isFullScreen() ? LEAVE_ALTERNATE_SCREEN : "") + RESET_MODES);
  if (terminal.buffer.active.cursorX > 0) await write("\r\n");
}

/** @param {string} text */
export const showNotice = (text) => terminal.write(`\x1b[33m${text}\x1b[0m\r\n`);
