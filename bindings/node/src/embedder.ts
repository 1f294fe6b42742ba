// An embedding function for sgrep. bridge/sessions.cpp is the other half.
import * as check from "./checks.js";
import { callersPatience, SandboxError, send } from "./engine.js";
import type { Family } from "./session.js";
import type { Embedder } from "./types.js";

const checkEmbedder = check.shape<Embedder>(
  {
    name: check.word,
    embed: check.callable,
    batchSize: check.is("a whole number from 1", (value) => value === ((value as number) | 0) && value > 0),
  },
  "name",
  "embed",
);

const isList = (value: unknown): value is ArrayLike<unknown> => Array.isArray(value) || ArrayBuffer.isView(value);
const checkVectors = check.listOf(
  check.is("an array of numbers", (value) => isList(value) && Array.from(value).every((x) => typeof x === "number")),
);

/** As the engine takes it: `embed` answers with a request of its own. */
export function embedderForEngine(family: Family, embedder: Embedder): object {
  checkEmbedder(embedder, "options.embedder");
  const embed = (id: number, texts: string[]): void => {
    const answer = (vectorsOrFailure: number[][] | string): void => {
      send(["answerEmbedding", id, vectorsOrFailure]);
      family.announceArrival();
    };
    const fail = (error: unknown): void => {
      answer(error instanceof Error ? error.message : String(error));
    };
    const succeed = (vectors: unknown): void => {
      checkVectors(vectors, "what embed returns");
      answer((vectors as ArrayLike<number>[]).map((vector) => Array.from(vector)));
    };
    try {
      const result = embedder.embed(texts);
      if (!check.isPromise(result)) {
        succeed(result);
        return;
      }
      Promise.resolve(result).then(succeed).catch(fail);
    } catch (error) {
      fail(error);
      return;
    }
    if (callersPatience() === "none") throw new SandboxError("execSync cannot wait for an async embedder");
  };
  return { name: embedder.name, batchSize: embedder.batchSize, embed };
}
