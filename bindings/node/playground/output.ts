// The pane that shows what a script writes. Like a terminal, it keeps only the end of a long output.
import { ColourDecoder, type StyledText } from "./colours.js";

// A page cannot lay out much more and still answer a click. A span is a line, or a part of one that has its own style.
const MOST_SPANS = 5000;
const MOST_CHARACTERS = 200_000;
const LONGEST_SPAN = 4096;
const SPANS = new RegExp(`\\r|[^\\r\\n]{1,${String(LONGEST_SPAN)}}\\n?|\\n`, "gu");
const DRAWING_DELAY_MS = 30;

type Stream = "stdout" | "stderr";
type Piece = StyledText & { stream: Stream };

const newDecoders = (): Record<Stream, ColourDecoder> => ({ stdout: new ColourDecoder(), stderr: new ColourDecoder() });

/** How many of the first ones must go for the rest to fit. The last one always stays. */
function excess(lengths: number[]): number {
  let kept = 0;
  for (let characters = 0; kept < Math.min(lengths.length, MOST_SPANS) && characters < MOST_CHARACTERS;)
    characters += lengths.at(-++kept) ?? 0;
  return lengths.length - kept;
}

export class Output {
  /** Whether the start of the output is gone. */
  isCut = false;
  readonly #pane: HTMLElement;
  #decoders = newDecoders();
  #waiting: Piece[] = [];
  #waitingCharacters = 0;
  #followsReturn = false;
  #drawnHeight = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(pane: HTMLElement) {
    this.#pane = pane;
    new ResizeObserver(() => this.draw()).observe(pane);
  }

  clear(): void {
    this.#pane.replaceChildren();
    this.#decoders = newDecoders();
    this.#waiting = [];
    this.#waitingCharacters = 0;
    this.isCut = this.#followsReturn = false;
  }

  write(chunk: string, stream: Stream): void {
    for (const part of this.#decoders[stream].decode(chunk)) this.#waiting.push({ ...part, stream });
    this.#waitingCharacters += chunk.length;
    if (this.#waitingCharacters > 2 * MOST_CHARACTERS) {
      this.#waiting = this.#endOf(this.#waiting);
      this.#waitingCharacters = 0;
    }
    this.#timer ??= setTimeout(() => this.draw(), DRAWING_DELAY_MS);
  }

  /** Shows what has been written, and follows it unless the reader has scrolled up. */
  draw(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const pane = this.#pane;
    // A pane that has shrunk was not scrolled.
    const isAtEnd = pane.scrollHeight - pane.scrollTop - Math.max(pane.clientHeight, this.#drawnHeight) < 2;
    this.#drawnHeight = pane.clientHeight;
    const lines = this.#endOf(this.#waiting.splice(0)).flatMap((piece) =>
      (piece.text.match(SPANS) ?? []).map((text) => ({ ...piece, text })),
    );
    for (const line of this.#endOf(lines)) this.#append(line);
    const spans = Array.from(pane.children);
    const extra = excess(spans.map((span) => span.textContent.length));
    for (const span of spans.slice(0, extra)) span.remove();
    this.isCut ||= extra > 0;
    if (isAtEnd) pane.scrollTop = pane.scrollHeight;
  }

  removeFromLastLine(pattern: RegExp): void {
    const last = this.#pane.lastElementChild;
    if (last) last.textContent = last.textContent.replace(pattern, "");
  }

  #endOf(pieces: Piece[]): Piece[] {
    const extra = excess(pieces.map(({ text }) => text.length));
    if (extra === 0) return pieces;
    // What is on show would no longer lead up to the rest.
    this.#pane.replaceChildren();
    this.isCut = true;
    return pieces.slice(extra);
  }

  #append({ text, css, stream }: Piece): void {
    const pane = this.#pane;
    // Text after a return replaces its line, as a progress bar expects.
    if (this.#followsReturn && text !== "\n" && text !== "\r")
      while (pane.lastChild && !pane.lastChild.textContent?.endsWith("\n")) pane.lastChild.remove();
    this.#followsReturn = text === "\r";
    if (this.#followsReturn) return;
    const last = pane.lastElementChild;
    const isSameStyle = last?.className === stream && (last.getAttribute("style") ?? "") === css;
    if (isSameStyle && !last.textContent.endsWith("\n") && last.textContent.length < LONGEST_SPAN) {
      last.textContent += text;
      return;
    }
    const span = Object.assign(document.createElement("span"), { className: stream, textContent: text });
    if (css) span.setAttribute("style", css);
    pane.append(span);
  }
}
