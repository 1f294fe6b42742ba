// Turns the escape sequences in a program's output into styles. Those that are not about style are left out.

export interface StyledText {
  text: string;
  /** As in a `style` attribute. */
  css: string;
}

/* eslint-disable no-control-regex */
// Each kind of sequence, and the other control characters but tab, newline and return.
const CONTROLS =
  /\x1b\[([0-?]*)[ -/]*([@-~])|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-~]|[\0-\x08\v\f\x0e-\x1f\x7f]/g;
const UNFINISHED = /\x1b(?:\[[ -?]{0,64}|\][^\x07\x1b]{0,2048}\x1b?|[ -/]?)$/;
/* eslint-enable no-control-regex */

const DARK = ["#484f58", "#ff7b72", "#3fb950", "#d29922", "#58a6ff", "#bc8cff", "#39c5cf", "#b1bac4"];
const BRIGHT = ["#6e7681", "#ffa198", "#56d364", "#e3b341", "#79c0ff", "#d2a8ff", "#56d4dd", "#ffffff"];
const INVERSE = 7;
const EFFECTS = new Map([
  [1, "font-weight:bold"],
  [2, "opacity:0.7"],
  [3, "font-style:italic"],
  [4, "text-decoration:underline"],
  [9, "text-decoration:line-through"],
]);

const rgb = (levels: number[]): string => `rgb(${levels.join()})`;

/** xterm's 256: sixteen with names, a cube of six levels, and greys. */
function paletteColour(index: number): string | undefined {
  if (index < 16) return DARK[index] ?? BRIGHT[index - 8];
  if (index >= 232) return rgb(Array<number>(3).fill(8 + 10 * (index - 232)));
  return rgb([36, 6, 1].map((step) => Math.floor((index - 16) / step) % 6).map((level) => level && 55 + 40 * level));
}

/** Takes what follows 38 or 48. */
const takeColour = (codes: number[]): string | undefined =>
  codes.shift() === 5 ? paletteColour(codes.shift() ?? 0) : rgb(codes.splice(0, 3));

export class ColourDecoder {
  #unfinished = "";
  #foreground: string | undefined;
  #background: string | undefined;
  readonly #effects = new Set<number>();

  /** A chunk may stop in the middle of a sequence. */
  decode(chunk: string): StyledText[] {
    const whole = this.#unfinished + chunk;
    this.#unfinished = UNFINISHED.exec(whole)?.[0] ?? "";
    const text = whole.slice(0, whole.length - this.#unfinished.length);
    const parts: StyledText[] = [];
    let start = 0;
    for (const { 0: control, 1: parameters = "", 2: command, index } of text.matchAll(CONTROLS)) {
      parts.push({ text: text.slice(start, index), css: this.#css() });
      start = index + control.length;
      if (command === "m") this.#apply(parameters.split(";").map(Number));
    }
    parts.push({ text: text.slice(start), css: this.#css() });
    return parts.filter((part) => part.text);
  }

  #apply(codes: number[]): void {
    for (let code; (code = codes.shift()) !== undefined;) {
      if (code === 0) {
        this.#foreground = this.#background = undefined;
        this.#effects.clear();
      } else if (code < 10) this.#effects.add(code);
      else if (code === 22) for (const effect of [1, 2]) this.#effects.delete(effect);
      else if (code > 22 && code < 30) this.#effects.delete(code - 20);
      else if (code === 38) this.#foreground = takeColour(codes);
      else if (code === 48) this.#background = takeColour(codes);
      else if (code >= 30 && code < 40) this.#foreground = DARK[code - 30];
      else if (code >= 40 && code < 50) this.#background = DARK[code - 40];
      else if (code >= 90 && code < 98) this.#foreground = BRIGHT[code - 90];
      else if (code >= 100 && code < 108) this.#background = BRIGHT[code - 100];
    }
  }

  #css(): string {
    const [colour, background] = this.#effects.has(INVERSE)
      ? [this.#background ?? "var(--paper)", this.#foreground ?? "var(--ink)"]
      : [this.#foreground, this.#background];
    const effects = Array.from(this.#effects, (code) => EFFECTS.get(code));
    return [colour && `color:${colour}`, background && `background:${background}`, ...effects]
      .filter(Boolean)
      .join(";");
  }
}
