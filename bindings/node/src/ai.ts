// Tools for the Vercel AI SDK.
import { jsonSchema, type Tool, tool } from "ai";

import type { Bash } from "./bash.js";
import type { ToolDefinition, ToolOptions, ToolOutput } from "./types.js";

export * from "./sandboxes.js";

/** A Bash of `vshvm` or of `vshvm/browser`. */
type Sandbox = Pick<Bash, "callTool" | "toolDefinitions">;
type Options = Pick<ToolOptions, "maxOutputLength">;

export type SandboxTools = {
  bash: Tool<{ command: string }, ToolOutput>;
  read_file: Tool<{ path: string }, ToolOutput>;
  write_file: Tool<{ path: string; content: string }, ToolOutput>;
  list_directory: Tool<{ path: string }, ToolOutput>;
};

/** For the `tools` of `generateText`, `streamText` or an agent. */
export function createTools(bash: Sandbox, options: Options = {}): SandboxTools {
  const adapt = ({ name, description, inputSchema }: ToolDefinition): Tool<unknown, ToolOutput> =>
    tool({
      description,
      inputSchema: jsonSchema(inputSchema),
      execute: async (input, { abortSignal }) =>
        (await bash.callTool(name, input, { ...options, signal: abortSignal })).output,
    });
  return Object.fromEntries(bash.toolDefinitions.map((each) => [each.name, adapt(each)])) as unknown as SandboxTools;
}

/** The bash tool alone. */
export function createBashTool(bash: Sandbox, options?: Options): SandboxTools["bash"] {
  return createTools(bash, options).bash;
}
