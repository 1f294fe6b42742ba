// `vshvm mcp`, through the official SDK's client on each transport, and through raw messages.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { describe, test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import * as latest from "@modelcontextprotocol/client";
import * as latestStdio from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { temporaryFolder } from "../harness/temporary-folder.mjs";

const VSHVM = fileURLToPath(new URL("../../build/vshvm", import.meta.url));
const MCP = ["mcp", "--no-config"];

async function listen(t, transport, ...options) {
  const server = spawn(VSHVM, [...MCP, "--transport", transport, "--addr", "127.0.0.1:0", ...options]);
  const exited = once(server, "exit");
  t.after(() => (server.kill("SIGKILL"), exited));
  const [line] = await once(createInterface(server.stderr), "line");
  return { url: new URL(line.split(" ").at(-1)), server, exited };
}

async function connect(t, transport) {
  const client = new Client({ name: "test", version: "1" });
  const errors = [];
  client.onerror = (error) => errors.push(error);
  t.after(() => client.close());
  await client.connect(transport);
  const call = (name, input, options) => client.callTool({ name, arguments: input }, undefined, options);
  return { client, errors, call, bash: (command, options) => call("bash", { command }, options) };
}

// Each starts a server, and gives a function that makes a transport to it.
const transports = {
  stdio:
    (t, ...options) =>
    () =>
      new StdioClientTransport({ command: VSHVM, args: [...MCP, ...options] }),
  async http(t, ...options) {
    const { url } = await listen(t, "http", ...options);
    return (settings) => new StreamableHTTPClientTransport(url, settings);
  },
  async sse(t, ...options) {
    const { url } = await listen(t, "sse", ...options);
    return (settings) => new SSEClientTransport(url, settings);
  },
};

for (const [name, start] of Object.entries(transports)) {
  describe(name, () => {
    test("it lists tools that tell of the sandbox", async (t) => {
      const { client } = await connect(t, (await start(t, "--cwd", "/work", "--timeout", "7"))());
      const { tools } = await client.listTools();
      assert.deepEqual(
        tools.map((tool) => tool.name),
        ["bash", "read_file", "write_file", "list_directory"],
      );
      assert.match(tools[0].description, /Working directory: \/work\n[^]*time 7 s/);
      assert.equal(client.getServerVersion().name, "vshvm");
    });

    test("files and state last for a client, and no other sees them", async (t) => {
      const transport = await start(t);
      const { bash, call, errors } = await connect(t, transport());
      await bash("cd /tmp; x=é");
      await call("write_file", { path: "d/f", content: "one\n" });
      assert.deepEqual(await bash("cat - d/f; echo $x >&2; printf '\\xff' | tee d/g; exit 3"), {
        content: [{ type: "text", text: "one\né\n\ufffd\n[exit status 3, in /tmp]" }],
        structuredContent: { stdout: "one\n\ufffd", stderr: "é\n", exitCode: 3, cwd: "/tmp" },
        isError: true,
      });
      assert.equal((await call("list_directory", { path: "d" })).content[0].text, "f\ng\n");
      assert.equal((await call("read_file", { path: "/tmp/d/f" })).content[0].text, "one\n");
      assert.deepEqual(errors, []);
      const other = await connect(t, transport());
      assert.equal((await other.bash('echo "[$x]"; ls /tmp')).structuredContent.stdout, "[]\n");
    });

    test("with a volume, the next client finds the files, and is told so", async (t) => {
      const transport = await start(t, "--volume", join(temporaryFolder(t), "notes.db:ann"));
      const first = await connect(t, transport());
      await first.bash("echo 1 >a");
      await first.call("write_file", { path: "b", content: "2\n" });
      const { client, bash } = await connect(t, transport());
      assert.equal((await bash("cat a b")).structuredContent.stdout, "1\n2\n");
      assert.match((await client.listTools()).tools[0].description, /later sessions.*: \/home\/user/);
    });

    test("what a job writes between calls comes with the next", async (t) => {
      const { bash } = await connect(t, (await start(t))());
      const first = await bash("{ sleep 0.01; echo late; } &");
      await delay(100);
      assert.equal(first.structuredContent.stdout + (await bash("wait")).structuredContent.stdout, "late\n");
    });

    test("a call can be cancelled, and others are answered meanwhile", async (t) => {
      const { client, bash, errors } = await connect(t, (await start(t, "--timeout", "unlimited"))());
      for (const command of ["while :; do :; done", "sleep 10000"]) {
        const controller = new AbortController();
        const running = bash(command, { signal: controller.signal });
        await delay(100);
        await client.ping();
        controller.abort();
        await assert.rejects(running);
        assert.equal((await bash("echo on")).structuredContent.stdout, "on\n");
      }
      assert.deepEqual(errors, []);
    });

    test("a long call reports its progress", async (t) => {
      const { bash } = await connect(t, (await start(t, "--timeout", "unlimited"))());
      const controller = new AbortController();
      const onprogress = ({ progress }) => controller.abort(new Error(`progress ${progress}`));
      await assert.rejects(bash("sleep 10000", { signal: controller.signal, onprogress }), /progress [1-9]/);
    });

    test("structured results fit their schemas, and say all that the text does", async (t) => {
      const { client, call, bash } = await connect(t, (await start(t))());
      const { tools } = await client.listTools(); // From here on the client checks each result.
      assert.deepEqual(
        tools.map((tool) => [tool.outputSchema.type, tool.annotations.readOnlyHint]),
        [false, true, false, true].map((isReadOnly) => ["object", isReadOnly]),
      );
      assert.equal((await bash(`mkdir d; echo ${"😀".slice(0, 1)} | tee f`)).structuredContent.stdout, "\ufffd\n");
      const listed = await call("list_directory", { path: "." });
      assert.deepEqual(listed.structuredContent, { entries: ["d", "f"], directories: ["d"] });
      assert.match((await call("read_file", { path: "none" })).structuredContent.error, /No such file/);
    });

    test("limits and mistakes come back in words", async (t) => {
      const { bash, call } = await connect(t, (await start(t, "--timeout", "200ms", "--max-output", "300"))());
      const late = await bash("sleep 100");
      assert.equal(late.structuredContent.limit, "time");
      assert.match(late.content[0].text, /time limit of 0.2 s exceeded; raise it with --timeout\n/);
      assert.match((await bash("seq 9999")).content[0].text, /^1\n[^]*\[truncated: [^]*9999\n\[exit status 0/);
      const mistake = await call("bash", { script: "true" });
      assert.deepEqual(
        [mistake.isError, mistake.content[0].text],
        [true, "unknown argument 'script'; the arguments are command"],
      );
      await assert.rejects(call("python", {}), { code: -32602 });
    });

    if (name === "stdio") return;

    test("it needs its key", async (t) => {
      const transport = await start(t, "--api-key", "hush");
      await assert.rejects(connect(t, transport()), { code: 401 });
      const { bash } = await connect(t, transport({ requestInit: { headers: { Authorization: "Bearer hush" } } }));
      assert.equal((await bash("true")).isError, false);
    });

    test("it refuses another Origin or Host", async (t) => {
      const { url } = await listen(t, name);
      for (const headers of [{ Origin: "http://other.example" }, { Host: "other.example" }]) {
        const [response] = await once(request(url, { headers, agent: false }).end(), "response");
        assert.equal(response.resume().statusCode, 403);
      }
    });

    test("it stops on SIGTERM with a client connected", async (t) => {
      const { url, server, exited } = await listen(t, name);
      await connect(t, name === "sse" ? new SSEClientTransport(url) : new StreamableHTTPClientTransport(url));
      server.kill("SIGTERM");
      assert.deepEqual(await exited, [0, null]);
    });
  });
}

const message = (id, method, params) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
const bashMessage = (id, command) => message(id, "tools/call", { name: "bash", arguments: { command } });

function converse(input, ...options) {
  const { stdout, status } = spawnSync(VSHVM, [...MCP, ...options], { input, encoding: "utf8" });
  assert.equal(status, 0);
  return stdout
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

test("each malformed message gets its error, and the next is served", () => {
  const cases = [
    ["{", null, -32700],
    ["[".repeat(10000), null, -32700],
    ["7", null, -32600],
    ["[]", null, -32600],
    ['{"id":1,"method":"ping"}', 1, -32600],
    ['{"jsonrpc":"2.0","id":2}', 2, -32600],
    [message(null, "ping"), null, -32600],
    [message({}, "ping"), null, -32600],
    [message("a\n", "no/such"), "a\n", -32601],
    [message(3, "ping", [1]), 3, -32602],
    [message(4, "initialize", {}), 4, -32602],
    [message(5, "tools/call"), 5, -32602],
    [message(6, "tools/call", { name: "bash", arguments: "ls" }), 6, -32602],
    [bashMessage(7, "x".repeat(200_000)), null, -32600],
    [message(8, "ping"), 8, undefined],
  ];
  const answers = converse(cases.map(([line]) => line).join("\n"), "--max-request", "100K");
  assert.deepEqual(
    answers.map(({ id, error }) => [id, error?.code]),
    cases.map(([, id, code]) => [id, code]),
  );
});

test("seeded damage to a message never costs the next its answer", () => {
  let state = 5;
  const next = (bound) => (state = (state * 48271) % 2147483647) % bound;
  const lines = Array.from({ length: 200 }, (_, id) => {
    const bytes = Buffer.from(bashMessage(id, "echo é"));
    bytes[next(bytes.length)] = next(256);
    return Buffer.concat([bytes, Buffer.from(`\n${message(`ping ${id}`, "ping")}\n`)]);
  });
  assert.equal(converse(Buffer.concat(lines)).filter(({ id }) => /^ping/.test(id)).length, 200);
});

test("calls run in order and finish after the input, with CRLF, a BOM and blank lines", () => {
  const lines = [
    message(1, "initialize", { protocolVersion: "2024-11-05" }),
    message(2, "initialize", { protocolVersion: "1999-01-01" }),
    message(undefined, "notifications/unknown"),
    '{"jsonrpc":"2.0","id":9,"result":{}}',
    bashMessage(3, "sleep 0.2; echo a >f"),
    bashMessage(4, "echo b >f"),
    message(undefined, "notifications/cancelled", { requestId: 4 }),
    `[${message(5, "tools/call", { name: "read_file", arguments: { path: "f" } })},${message(6, "ping")}]`,
  ];
  const [old, unknown, first, batch, ...rest] = converse(`\ufeff${lines.join("\r\n\r\n")}`);
  assert.deepEqual([old.result.protocolVersion, unknown.result.protocolVersion], ["2024-11-05", "2025-11-25"]);
  assert.deepEqual([first.id, batch[0].result.content[0].text, batch[1].id, rest], [3, "a\n", 6, []]);
});

test("streamable HTTP answers each mistake with its status", async (t) => {
  const { url } = await listen(t, "http", "--max-sessions", "1");
  const post = (body, headers) =>
    fetch(url, { method: "POST", body, headers: { "Content-Type": "application/json", ...headers } });
  const initialize = message(1, "initialize", { protocolVersion: "2025-06-18" });
  const session = { "Mcp-Session-Id": (await post(initialize)).headers.get("Mcp-Session-Id") };
  const ping = message(2, "ping");
  for (const [send, status] of [
    [() => post(ping, session), 200],
    [() => post(message(undefined, "notifications/initialized"), session), 202],
    [() => post("{", session), 400],
    [() => post(ping), 400],
    [() => post(ping, { ...session, "MCP-Protocol-Version": "1999-01-01" }), 400],
    [() => post(ping, { ...session, "Content-Type": "text/plain" }), 415],
    [() => post(initialize), 503],
    [() => fetch(url, { headers: session }), 405],
    [() => fetch(url, { method: "DELETE", headers: session }), 204],
    [() => post(ping, session), 404],
  ]) {
    const response = await send();
    assert.equal(response.status, status, String(send));
    if (status >= 400) assert.ok((await response.json()).error.code < -32000);
  }
});

const STATELESS = "2026-07-28";

async function connectLatest(t, transport, mode = { pin: STATELESS }) {
  const client = new latest.Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  t.after(() => client.close());
  await client.connect(transport);
  await client.listTools();
  return (input, options) => client.callTool({ name: "bash", arguments: input }, options);
}

test("the latest client keeps its state, pinned to either kind of revision", async (t) => {
  const { url } = await listen(t, "http");
  const overStdio = () => new latestStdio.StdioClientTransport({ command: VSHVM, args: MCP });
  for (const [transport, mode] of [
    [overStdio(), { pin: STATELESS }],
    [overStdio(), "legacy"],
    [new latest.StreamableHTTPClientTransport(url), "legacy"],
    [new latest.StreamableHTTPClientTransport(new URL("?sandbox=mine", url)), { pin: STATELESS }],
  ]) {
    const bash = await connectLatest(t, transport, mode);
    await bash({ command: "x+=1" });
    assert.equal((await bash({ command: "echo $x" })).content[0].text, "1\n[exit status 0, in /home/user]");
  }
});

test("a sandbox that the URL names is the same in either kind of revision", async (t) => {
  const url = new URL("?sandbox=shared", (await listen(t, "http")).url);
  const first = await connectLatest(t, new latest.StreamableHTTPClientTransport(url), "legacy");
  await first({ command: "x=kept" });
  const second = await connectLatest(t, new latest.StreamableHTTPClientTransport(url));
  assert.equal((await second({ command: "echo $x" })).structuredContent.stdout, "kept\n");
});

test("without a session, each call names its sandbox", async (t) => {
  const { url } = await listen(t, "http", "--timeout", "unlimited");
  const bash = await connectLatest(t, new latest.StreamableHTTPClientTransport(url));
  const first = await bash({ command: "x=1" });
  const { sandbox } = first.structuredContent;
  assert.match(first.content[0].text, new RegExp(`new sandbox.*${sandbox}`));
  assert.equal((await bash({ command: "echo $x" })).structuredContent.stdout, "\n");
  assert.match((await bash({ command: ":", sandbox: "guess" })).structuredContent.error, /no sandbox 'guess'/);
  // Closing the stream cancels the call, or the last one would wait for ever.
  const controller = new AbortController();
  const options = { signal: controller.signal, onprogress: () => controller.abort() };
  await assert.rejects(bash({ command: "sleep 10000", sandbox }, options));
  assert.equal((await bash({ command: "echo $x", sandbox })).structuredContent.stdout, "1\n");
});

test("the stateless revision answers each mistake with its status and code", async (t) => {
  const { url } = await listen(t, "http");
  const meta = (version = STATELESS) => ({
    "io.modelcontextprotocol/protocolVersion": version,
    "io.modelcontextprotocol/clientCapabilities": {},
  });
  for (const [method, params, changed, expected] of [
    ["server/discover", { _meta: meta() }, {}, [200, undefined]],
    ["ping", { _meta: meta() }, {}, [404, -32601]],
    ["tools/list", {}, {}, [400, -32602]],
    ["tools/list", { _meta: meta() }, { "Mcp-Method": "tools/call" }, [400, -32020]],
    ["tools/list", { _meta: meta() }, { "MCP-Protocol-Version": "2025-11-25" }, [400, -32020]],
    ["tools/call", { _meta: meta(), name: "bash" }, { "Mcp-Name": "read_file" }, [400, -32020]],
    ["tools/list", { _meta: meta("2099-01-01") }, { "MCP-Protocol-Version": "2099-01-01" }, [400, -32022]],
  ]) {
    const headers = { "Content-Type": "application/json", "MCP-Protocol-Version": STATELESS, "Mcp-Method": method };
    const body = message(1, method, params);
    const response = await fetch(url, { method: "POST", body, headers: { ...headers, ...changed } });
    assert.deepEqual([response.status, (await response.json()).error?.code], expected, body);
  }
});

test("an SSE session ends with its stream, even during a call", async (t) => {
  const transport = await transports.sse(t, "--max-sessions", "1", "--timeout", "unlimited");
  const first = await connect(t, transport());
  first.bash("while :; do :; done").catch(() => {});
  await assert.rejects(connect(t, transport()), { code: 503 });
  await first.client.close();
  let second;
  while (!(second = await connect(t, transport()).catch(() => delay(20))));
  assert.equal((await second.bash("true")).isError, false);
});

test("bad usage is refused", () => {
  for (const [words, problem] of [
    [["--transport", "pigeon"], /must be stdio, http or sse/],
    [["--addr", "127.0.0.1:0"], /needs --transport/],
    [["--timeout", "soon"], /--timeout needs a time/],
    [["--mount", "/no/such/folder:/m"], /no\/such\/folder/],
  ]) {
    const { status, stderr } = spawnSync(VSHVM, [...MCP, ...words], { encoding: "utf8" });
    assert.deepEqual([status, problem.test(stderr)], [2, true], stderr);
  }
});
