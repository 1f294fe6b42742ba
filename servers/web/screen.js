// The xterm.js that fills the page.

const LEAVE_ALTERNATE_SCREEN = "\x1b[?1049l";
// Ends an unfinished sequence, resets the modes and the mouse, and marks pastes, as the prompt that follows will.
const RESET_MODES = "\x18\x1b[!p\x1b[?1000;1006l\x1b[?2004h";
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
 * Undoes what a program that was cut off has left on, and starts a new line.
 * @returns {Promise<"prompt" | "command" | "full screen">} What was reading the keys.
 */
export async function resetScreen() {
  await write("");
  const reader = isFullScreen() ? "full screen" : terminal.modes.bracketedPasteMode ? "prompt" : "command";
  // On the normal screen, that sequence would move the cursor.
  await write((isFullScreen() ? LEAVE_ALTERNATE_SCREEN : "") + RESET_MODES);
  if (terminal.buffer.active.cursorX > 0) await write("\r\n");
  return reader;
}

/** @param {string} text */
export const showNotice = (text) => terminal.write(`\x1b[33m${text}\x1b[0m\r\n`);
