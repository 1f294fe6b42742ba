import * as check from "./checks.js";
import { type Callback, callersPatience, request, SandboxError, send } from "./engine.js";
import type { Family, Session } from "./session.js";
import type { Content } from "./types.js";

type Provider = () => Content | Promise<Content>;

function fetcher(family: Family, path: string, provide: Provider): Callback {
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
    send(request("answerLazy").integer(id).optionalBytes(content));
    content = undefined;
  };

  return (message) => {
    const id = message.integer();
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

export function addLazyFile(session: Session, path: string, provide: Provider): void {
  const callback = session.family.keep(fetcher(session.family, path, provide));
  send(session.request("addLazy").bytes(path).integer(callback));
}
