import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";

import { generateText, stepCountIs } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { createBashTool, createTools } from "vshvm/ai";

import { Bash, defineCommand, vshvm } from "./entry.mjs";

const { bashToolDefinition, createBashToolHandler, formatToolForProvider, handleToolCall } = vshvm;

test("each provider gets its own form", () => {
  const { name, description, inputSchema } = bashToolDefinition;
  assert.deepEqual([name, inputSchema.required], ["bash", ["command"]]);
  const format = (provider) => formatToolForProvider(bashToolDefinition, provider);
  assert.deepEqual(format("openai"), { type: "function", function: { name, description, parameters: inputSchema } });
  assert.deepEqual(format("anthropic"), { name, description, input_schema: inputSchema });
  assert.deepEqual(format("mcp"), { name, description, inputSchema });
  assert.throws(() => format("other"), /unknown provider 'other'/);
  const others = [vshvm.readFileToolDefinition, vshvm.writeFileToolDefinition, vshvm.listDirectoryToolDefinition];
  assert.deepEqual(
    others.map((tool) => tool.name),
    ["read_file", "write_file", "list_directory"],
  );
});

test("the handler keeps the head and the tail", async () => {
  const { handler, definition, bash } = createBashToolHandler({ maxOutputLength: 200, cwd: "/work" });
  const { stdout, ...rest } = await handler({ command: "seq 10000 | tee all" });
  assert.match(stdout, /^1\n2\n[^]*\[truncated: \d+ of 48894 characters, \d+ lines\][^]*\n10000\n$/);
  assert.ok(stdout.length <= 200);
  assert.deepEqual(rest, { stderr: "", exitCode: 0, cwd: "/work" });
  assert.equal(bash.fs.statSync("all").size, 48894);
  assert.match(definition.description, /Working directory: \/work/);
  await assert.rejects(handler({}), /'command' is missing/);
  assert.throws(() => createBashToolHandler({ maxOutput: 1 }), /no option 'maxOutput'/);
});

test("handleToolCall answers each tool, and a model's mistakes", async () => {
  const bash = new Bash({ files: { "/lazy": () => delay(2, "came"), "/lost": () => Promise.reject(new Error()) } });
  const call = (name, input) => handleToolCall(bash, name, input);
  assert.deepEqual(await call("writeFile", { path: "d/f", content: "é\n" }), { success: true, path: "d/f", bytes: 3 });
  assert.deepEqual(await call("read_file", '{"path": "d/f"}'), { content: "é\n" });
  assert.deepEqual(await call("read_file", { path: "/lazy" }), { content: "came" });
  assert.deepEqual(await call("list_directory", { path: "d" }), { entries: ["f"], directories: [] });
  assert.match((await call("read_file", { path: "/lost" })).error, /Input\/output error/);
  assert.match((await call("read_file", { path: "missing" })).error, /No such file/);
  assert.match((await call("bash", { command: 1 })).error, /must be a string/);
  assert.match((await call("bash", "{")).error, /JSON|expected/);
  assert.match((await call("python", {})).error, /unknown tool 'python'/);
  const { text, isError } = await bash.callTool("bash", { command: "echo a; echo b >&2; echo c; false" });
  assert.deepEqual([text, isError], ["a\nb\nc\n[exit status 1, in /home/user]", true]);
});

test("the description tells what this sandbox has", () => {
  const lookup = defineCommand("lookup", () => {}, { usage: "KEY", summary: "Look KEY up." });
  const { toolDescription } = new Bash({ commands: ["jq"], customCommands: [lookup], limits: { time: 5 } });
  for (const part of [/exist: jq lookup\n/, /: lookup KEY: Look KEY up\./, /no network/, /time 5 s/])
    assert.match(toolDescription, part);
});

test("a provider's built-in tools are answered in its form", async () => {
  const bash = new Bash();
  const [, { name }] = vshvm.builtInTools("anthropic");
  const input = { command: "create", path: "f", file_text: "é" };
  const created = await vshvm.answerToolCall(bash, { type: "tool_use", id: "a", name, input });
  assert.deepEqual([created.tool_use_id, created.is_error], ["a", false]);
  const action = { commands: ["sleep 0.01; cat f", "exit 3"] };
  const { output } = await vshvm.answerToolCall(bash, { type: "shell_call", call_id: "b", action });
  assert.deepEqual([output[0].stdout, output[1].outcome.exit_code], ["é", 3]);
  await assert.rejects(vshvm.answerToolCall(bash, { type: "message" }), /its type is message/);
});

test("analyze runs nothing, and a result says what would provide a command", async () => {
  const bash = new Bash();
  const none = { builtins: [], reads: [], dynamic: [] };
  assert.deepEqual(bash.analyze("git >/f"), { ...none, programs: ["git"], writes: ["/f"], missing: ["git"] });
  assert.match(bash.analyze("(").syntaxError, /line/);
  assert.equal(bash.fs.existsSync("/f"), false);
  for (const result of [await bash.exec("git"), await bash.callTool("bash", { command: "git" })])
    assert.deepEqual([result.unsupported, /plugin install git/.test(result.hints[0])], [["git"], true]);
});

function modelThatCalls(...calls) {
  const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
  return new MockLanguageModelV3({
    async doGenerate() {
      const [toolName, input] = calls.shift() ?? [];
      const content = toolName
        ? [{ type: "tool-call", toolCallId: `call-${calls.length}`, toolName, input: JSON.stringify(input) }]
        : [{ type: "text", text: "done" }];
      return { content, finishReason: { unified: toolName ? "tool-calls" : "stop" }, usage, warnings: [] };
    },
  });
}

test("the AI SDK runs the tools and shows the model their results", async () => {
  const bash = new Bash();
  const model = modelThatCalls(
    ["write_file", { path: "n", content: "1\n2\n" }],
    ["bash", { command: "paste -sd+ n | bc" }],
  );
  const { text } = await generateText({ model, prompt: "Add.", tools: createTools(bash), stopWhen: stepCountIs(5) });
  assert.equal(text, "done");
  const { tools, prompt } = model.doGenerateCalls.at(-1);
  assert.deepEqual(
    [tools[0].description, tools[0].inputSchema],
    [bash.toolDescription, bashToolDefinition.inputSchema],
  );
  assert.deepEqual(prompt.at(-1).content[0].output.value, {
    stdout: "3\n",
    stderr: "",
    exitCode: 0,
    cwd: "/home/user",
  });
});

test("the AI SDK's signal stops the script", async () => {
  const controller = new AbortController();
  const bash = new Bash({ customCommands: [defineCommand("stop", () => controller.abort())] });
  const model = modelThatCalls(["bash", { command: "stop; sleep 1000" }]);
  const tools = { bash: createBashTool(bash) };
  const { toolResults } = await generateText({ model, prompt: "Wait.", tools, abortSignal: controller.signal });
  assert.equal(toolResults[0].output.limit, "cancelled");
});
