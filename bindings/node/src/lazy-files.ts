import * as check from "./checks.js";
import { callersPatience, SandboxError, send } from "./engine.js";
import type { Family } from "./session.js";
import type { Content } from "./types.js";

type Provider = () => Content | Promise<Content>;

/** The engine calls what this gives with the number to answer by. */
export function fetcher(family: Family, path: string, provide: Provider): (id: number) => void {
  let pending: Promise<void> | undefined;
  // Each is kept for a caller that could not wait, and may ask again.
  let content: Content | undefined;
  let owesFailure = false;

  const take = (provided: unknown): void => {
    check.content(provided, `the lazy file '${path}'`);
    content = provided as Content;
  };
  const noteFailure = (error: unknown): void => void (family.fetchError = error);
  const begin = (): void => {
    try {
      const provided = provide();
      if (!check.isPromise(provided)) take(provided);
      else
        pending = Promise.resolve(provided)
          .then(take)
          .catch(noteFailure)
          .then(() => void (pending = undefined));
    } catch (error) {
      noteFailure(error);
    }
  };
  const answer = (id: number): void => {
    send(["answerLazy", id, content]);
    content = undefined;
  };

  return (id) => {
    const patience = callersPatience();
    if (!pending && content === undefined && !(owesFailure && patience === "retries")) begin();
    owesFailure = false;
    if (!pending || patience === "none") answer(id);
    if (pending && patience === "none")
      throw new SandboxError(`the lazy file '${path}' is async: first read it with await`, "EAGAIN");
    void pending?.then(() => {
      owesFailure = content === undefined && patience === "retries";
      answer(id);
      family.announceArrival();
    });
  };
}
