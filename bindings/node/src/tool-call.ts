// A model's use of a tool as the task of a call, and the definitions of the tools. Both are the engine's.
import type { Task } from "./calls.js";
import * as check from "./checks.js";
import { send } from "./engine.js";
import type { Session } from "./session.js";
import type { ToolDefinition, ToolOptions, ToolOutput, ToolResult } from "./types.js";

export const checkToolOptions = check.shape<ToolOptions>({ maxOutputLength: check.amount, signal: check.signal });

/** bash, read_file, write_file and list_directory. */
export function toolDefinitions(): [ToolDefinition, ToolDefinition, ToolDefinition, ToolDefinition] {
  const all = (send(["listTools"]) as string[]).map((json): unknown => JSON.parse(json));
  return all as ReturnType<typeof toolDefinitions>;
}

export function toolTask(session: Session, name: string, input: unknown, options: ToolOptions): Task<ToolResult> {
  check.text(name, "name");
  checkToolOptions(options, "options");
  const { signal, maxOutputLength } = options;
  const json = typeof input === "string" ? input : JSON.stringify(input ?? {});
  return {
    signal,
    patience: name === "bash" || send(["toolRunsScripts", name]) ? "waits" : "retries",
    request: () => [
      "callTool",
      session.openId,
      name,
      json,
      maxOutputLength && Math.min(Math.ceil(maxOutputLength), 2 ** 32 - 1),
    ],
    finish(reply) {
      const result = reply as Omit<ToolResult, "output"> & { output: string };
      return { ...result, output: JSON.parse(result.output) as ToolOutput };
    },
    unstarted() {
      throw signal?.reason;
    },
  };
}
