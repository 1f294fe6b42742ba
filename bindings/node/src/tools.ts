// The tools for models, under the names that users of other sandboxed shells know.
import { Bash } from "./bash.js";
import * as check from "./checks.js";
import { SandboxError, send } from "./engine.js";
import { checkToolOptions } from "./tool-call.js";
import type { BashOptions, ExecResult, ToolDefinition, ToolOptions, ToolOutput } from "./types.js";

type Named = Omit<ToolDefinition, "inputSchema">;

export interface ProviderTools {
  openai: { type: "function"; function: Named & { parameters: ToolDefinition["inputSchema"] } };
  anthropic: Named & { input_schema: ToolDefinition["inputSchema"] };
  mcp: ToolDefinition;
}

export type ToolProvider = keyof ProviderTools;

export interface BashToolOptions extends BashOptions, Pick<ToolOptions, "maxOutputLength"> {}

export interface BashToolHandler {
  /** It rejects arguments that do not fit the definition. */
  handler: (input: { command: string }, options?: Pick<ToolOptions, "signal">) => Promise<ExecResult & { cwd: string }>;
  /** Its description tells of this sandbox. */
  definition: ToolDefinition;
  bash: Bash;
}

export function formatToolForProvider<Provider extends ToolProvider>(
  definition: ToolDefinition,
  provider: Provider,
): ProviderTools[Provider] {
  const { name, description, inputSchema } = definition;
  for (const [what, value] of Object.entries({ name, description, provider })) check.text(value, what);
  const schema = JSON.stringify(inputSchema);
  check.text(schema, "inputSchema");
  return JSON.parse(send(["formatTool", name, description, schema, provider]) as string) as ProviderTools[Provider];
}

/** `input` is an object or its JSON. A mistake of the model's gives `{ error }`, for it to correct. */
export async function handleToolCall(
  bash: Bash,
  name: string,
  input: unknown,
  options?: ToolOptions,
): Promise<ToolOutput> {
  return (await bash.callTool(name, input, options)).output;
}

export function createBashToolHandler({ maxOutputLength, ...options }: BashToolOptions = {}): BashToolHandler {
  checkToolOptions({ maxOutputLength }, "options");
  const bash = new Bash(options);
  return {
    bash,
    definition: bash.toolDefinitions[0],
    async handler(input, { signal } = {}) {
      const output = await handleToolCall(bash, "bash", input, { maxOutputLength, signal });
      if (output.error !== undefined) throw new SandboxError(output.error);
      return output as ExecResult & { cwd: string };
    },
  };
}
