// What a phone needs: the keys that its keyboard lacks, and scrolling by a swipe.
import { element, isFullScreen, terminal } from "./screen.js";

const control = element("control");
const isControlDown = () => control.getAttribute("aria-pressed") === "true";
/** @param {boolean} isDown */
const setControl = (isDown) => control.setAttribute("aria-pressed", String(isDown));

/** @param {string} letter */
function pressArrow(letter) {
  const start = isControlDown() ? "[1;5" : terminal.modes.applicationCursorKeysMode ? "O" : "[";
  terminal.input(`\x1b${start}${letter}`);
}

/**
 * The Ctrl button holds for one key.
 * @param {string} key
 */
export function withControl(key) {
  if (!isControlDown()) return key;
  setControl(false);
  return /^[ @-_a-z]$/.test(key) ? String.fromCharCode(key.charCodeAt(0) & 0x1f) : key;
}

// If a button took the focus, the phone would put its keyboard away.
element("keys").onmousedown = (event) => event.preventDefault();
element("keys").onclick = ({ target }) => {
  const { code, arrow } = /** @type {HTMLElement} */ (target).dataset;
  if (code) terminal.input(String.fromCharCode(Number(code)));
  if (arrow) pressArrow(arrow);
};
control.onclick = () => {
  setControl(!isControlDown());
  terminal.focus();
};

// The keyboard covers the page without making it shorter.
visualViewport?.addEventListener("resize", function () {
  document.body.style.height = `${this.height * this.scale}px`;
});

const screen = /** @type {HTMLElement} */ (terminal.element.querySelector(".xterm-screen"));
let scrolledToY = 0;
screen.addEventListener("pointerdown", ({ isPrimary, clientY }) => {
  if (isPrimary) scrolledToY = clientY;
});
screen.addEventListener("pointermove", ({ pointerType, isPrimary, clientY }) => {
  if (pointerType !== "touch" || !isPrimary) return;
  const rowHeight = screen.clientHeight / terminal.rows;
  const rows = Math.trunc((scrolledToY - clientY) / rowHeight);
  scrolledToY -= rows * rowHeight;
  if (!isFullScreen()) terminal.scrollLines(rows);
  else for (let i = 0; i < Math.abs(rows); i++) pressArrow(rows < 0 ? "A" : "B");
});
