// An embedding function for sgrep. bridge/embedders.cpp is the other half.
import * as check from "./checks.js";
import { type Callback, callersPatience, request, SandboxError, send } from "./engine.js";
import type { MessageWriter } from "./messages.js";
import type { Family } from "./session.js";
import type { Embedder } from "./types.js";

export const checkEmbedder = check.shape<Embedder>(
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

function asCallback(family: Family, embed: Embedder["embed"]): Callback {
  return (message) => {
    const id = message.integer();
    const answer = (failure: string | undefined, vectors: number[][]): void => {
      const out = request("answerEmbedding").integer(id).optionalBytes(failure);
      send(out.list(vectors, (vector) => out.list(vector, (part) => out.number(part))));
      family.announceArrival();
    };
    const fail = (error: unknown): void => {
      answer(error instanceof Error ? error.message : String(error), []);
    };
    const succeed = (vectors: unknown): void => {
      checkVectors(vectors, "what embed returns");
      answer(
        undefined,
        (vectors as ArrayLike<number>[]).map((vector) => Array.from(vector)),
      );
    };
    try {
      const result = embed(message.texts());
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
}

export function writeEmbedder(out: MessageWriter, family: Family, embedder: Embedder): MessageWriter {
  return out
    .bytes(embedder.name)
    .optional(embedder.batchSize, (size) => out.integer(size))
    .integer(family.keep(asCallback(family, embedder.embed.bind(embedder))));
}
