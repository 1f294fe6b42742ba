// The tools for models, under the names that users of other sandboxed shells know.
import { Bash } from "./bash.js";
import * as check from "./checks.js";
import { SandboxError, send } from "./engine.js";
import { checkToolOptions } from "./tool-call.js";
import type { BashOptions, ExecResult, ToolDefinition, ToolOptions, ToolOutput } from "./types.js";

type Named = Omit<ToolDefinition, "inputSchema">;

export interface ProviderTools {
  openai: { type: "function"; function: Named & { parameters: ToolDefinition["inputSchema"] } };
  "openai-responses": Named & { type: "function"; parameters: ToolDefinition["inputSchema"]; strict: boolean };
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

/** The shell and the editor that the provider trains its models on. `answerToolCall` runs them. */
export function builtInTools(provider: "anthropic" | "openai-responses"): { type: string; name?: string }[] {
  check.text(provider, "provider");
  return (send(["builtInTools", provider]) as string[]).map((json) => JSON.parse(json) as { type: string });
}

/** Runs a tool call as OpenAI's or Anthropic's API gives it, and gives the reply in that API's form. */
export async function answerToolCall(
  bash: Bash,
  call: object,
  options?: ToolOptions,
): Promise<Record<string, unknown>> {
  check.object(call, "call");
  const json = JSON.stringify(call);
  const { name, input } = send(["readToolUse", json]) as { name: string; input: string };
  const { text, output, isError } = await bash.callTool(name, input, options);
  const reply = send(["formatToolReply", json, text, JSON.stringify(output), Number(isError)]) as string;
  return JSON.parse(reply) as Record<string, unknown>;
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
