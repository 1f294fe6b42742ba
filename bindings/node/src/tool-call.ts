// A model's use of a tool as the task of a call, and the definitions of the tools. Both are the engine's.
import type { Task } from "./calls.js";
import * as check from "./checks.js";
import { request, send } from "./engine.js";
import type { Session } from "./session.js";
import type { ToolDefinition, ToolOptions, ToolOutput, ToolResult } from "./types.js";

export const checkToolOptions = check.shape<ToolOptions>({ maxOutputLength: check.amount, signal: check.signal });

/** bash, read_file, write_file and list_directory. */
export function toolDefinitions(): [ToolDefinition, ToolDefinition, ToolDefinition, ToolDefinition] {
  const reply = send(request("toolDefinitions"));
  const read = (): ToolDefinition => ({
    name: reply.text(),
    description: reply.text(),
    inputSchema: JSON.parse(reply.text()) as ToolDefinition["inputSchema"],
  });
  return reply.list(read) as ReturnType<typeof toolDefinitions>;
}

export function toolTask(session: Session, name: string, input: unknown, options: ToolOptions): Task<ToolResult> {
  check.text(name, "name");
  checkToolOptions(options, "options");
  const { signal, maxOutputLength } = options;
  const json = typeof input === "string" ? input : JSON.stringify(input ?? {});
  return {
    signal,
    patience: name === "bash" ? "waits" : "retries",
    start() {
      const out = session.request("callTool").bytes(name).bytes(json);
      return out.optional(maxOutputLength, (length) => out.integer(Math.min(Math.ceil(length), 2 ** 32 - 1)));
    },
    read: (reply) => ({ text: reply.text(), output: JSON.parse(reply.text()) as ToolOutput, isError: reply.flag() }),
    unstarted() {
      throw signal?.reason;
    },
  };
}
