// The options of sandboxes and sessions: their checks, and their form for bridge/sessions.cpp.
import * as check from "./checks.js";
import { checkCommand, writeCommand } from "./commands.js";
import { checkEmbedder, writeEmbedder } from "./embedder.js";
import type { Callback } from "./engine.js";
import type { MessageWriter } from "./messages.js";
import { checkMount, checkVolume, writeMounts } from "./mounts.js";
import type { Family } from "./session.js";
import type * as types from "./types.js";

const LIMIT_NAMES: Record<keyof types.ExecutionLimits, string> = {
  maxCommandCount: "commands",
  maxExecutionTimeSecs: "time",
  maxExecutionTimeMs: "time",
  maxLoopIterations: "loop_iterations",
  maxOutputSize: "output",
  maxCallDepth: "depth",
  maxStringLength: "string_length",
  maxGlobResults: "glob_results",
  maxSubstitutionDepth: "substitution_depth",
  maxHeredocSize: "heredoc_size",
  maxBraceExpansion: "brace_results",
};

const words = check.listOf(check.word);
export const variables = check.recordOf(check.word);

export const limitChecks: Record<keyof types.LimitOptions, check.Check> = {
  executionLimits: check.shape(Object.fromEntries(Object.keys(LIMIT_NAMES).map((name) => [name, check.amount]))),
  limits: check.recordOf(check.textOr(check.amount)),
};

const allowedUrl = check.shape<types.AllowedUrl>(
  { url: check.word, transform: check.listOf(check.shape({ headers: variables }, "headers")) },
  "url",
);

const network = check.shape<types.NetworkConfig>({
  enabled: check.flag,
  allowedUrlPrefixes: check.listOf(check.textOr(allowedUrl)),
  allowedMethods: words,
  privateHosts: words,
  maxResponseSize: check.whole,
});

const policy = check.shape<types.Policy>({
  paths: check.recordOf(check.oneOf("r", "rw", "rwx")),
  hiddenPaths: words,
  allowedCommands: words,
  deniedCommands: words,
  beforeCommand: check.callable,
  network,
});

const fileWithMode = check.shape({ content: check.content, mode: check.mode }, "content");

function file(value: unknown, name: string): void {
  if (check.isContent(value) || typeof value === "function") return;
  (typeof value === "object" && value && "content" in value ? fileWithMode : check.content)(value, name);
}

export const checkLimitOptions = check.shape<types.LimitOptions>(limitChecks);

export const checkBashOptions = check.shape<types.BashOptions>({
  files: check.recordOf(file),
  env: variables,
  cwd: check.word,
  ...limitChecks,
  network,
  customCommands: check.listOf(checkCommand),
  commands: words,
  mounts: check.listOf(checkMount),
  volume: checkVolume,
  plugins: words,
  embedder: checkEmbedder,
  policy,
  profiles: check.recordOf(policy),
  skipSleeps: check.flag,
  seed: check.whole,
  snapshot: check.bytes,
});

export const checkSessionOptions = check.shape<types.SessionOptions>({
  env: variables,
  cwd: check.word,
  ...limitChecks,
  profile: check.text,
  policy,
});

export function writeLimits(out: MessageWriter, { executionLimits, limits }: types.LimitOptions): MessageWriter {
  if (!executionLimits && !limits) return out.integer(0);
  const all = Object.entries<string | number>(limits ?? {});
  for (const [name, value] of Object.entries(executionLimits ?? {}) as [keyof typeof LIMIT_NAMES, number?][])
    if (value !== undefined) all.push([LIMIT_NAMES[name], name === "maxExecutionTimeMs" ? value / 1000 : value]);
  return out.list(all, ([name, value]) => out.bytes(name).bytes(value === Infinity ? "unlimited" : String(value)));
}

function writeNetwork(out: MessageWriter, config: types.NetworkConfig): void {
  const allowed = config.enabled === false ? [] : (config.allowedUrlPrefixes ?? []);
  const urls = allowed.map((entry) => (typeof entry === "string" ? { url: entry } : entry));
  const credentials = urls.flatMap(({ url, transform = [] }) =>
    transform.flatMap(({ headers }) => Object.entries(headers).map(([name, value]) => ({ url, name, value }))),
  );
  out
    .texts(urls.map(({ url }) => url))
    .optional(config.allowedMethods, (methods) => out.texts(methods))
    .texts(config.privateHosts)
    .list(credentials, ({ url, name, value }) => out.bytes(url).bytes(name).bytes(value))
    .optional(config.maxResponseSize, (size) => out.number(size));
}

function asCallback(beforeCommand: NonNullable<types.Policy["beforeCommand"]>): Callback {
  return (message, reply) => {
    const reason = beforeCommand(message.texts());
    // Above all, a promise or `false` must not let the command run.
    if (reason !== undefined) check.text(reason, "what beforeCommand returns");
    reply.optionalBytes(reason);
  };
}

function writePolicy(out: MessageWriter, family: Family, given: types.Policy): void {
  out
    .pairs(given.paths)
    .texts(given.hiddenPaths)
    .optional(given.allowedCommands, (names) => out.texts(names))
    .texts(given.deniedCommands)
    .optional(given.beforeCommand, (hook) => out.integer(family.keep(asCallback(hook))))
    .optional(given.network, (config) => {
      writeNetwork(out, config);
    });
}

function writePolicies(out: MessageWriter, family: Family, policies: types.Policy[]): MessageWriter {
  return out.list(policies, (each) => {
    writePolicy(out, family, each);
  });
}

/** Of the files, it writes only those that are plain content. */
export function writeBashOptions(out: MessageWriter, family: Family, options: types.BashOptions): MessageWriter {
  const { commands, customCommands, plugins = [] } = options;
  const profiles = Object.entries(options.profiles ?? {});
  const policies = options.policy ? [options.policy] : [];
  if (options.network) policies.push({ network: options.network });
  if (commands) policies.push({ allowedCommands: [...commands, ...(customCommands ?? []).map(({ name }) => name)] });
  const usesNetwork = (each: types.Policy): boolean => each.network !== undefined && each.network.enabled !== false;
  const hasNetwork = policies.some(usesNetwork) || profiles.some(([, each]) => usesNetwork(each));
  const files = Object.entries(options.files ?? {}).filter(([, entry]) => check.isContent(entry));

  out.list(files, ([path, entry]) => out.bytes(path).bytes(entry as types.Content));
  writeLimits(out.pairs(options.env).optionalBytes(options.cwd), options);
  writeMounts(out, options)
    .texts(hasNetwork ? ["curl", ...plugins] : plugins)
    .optional(options.embedder, (embedder) => writeEmbedder(out, family, embedder))
    .list(customCommands, (command) => writeCommand(out, family, command))
    .list(profiles, ([name, each]) => {
      writePolicy(out.bytes(name), family, each);
    })
    .flag(options.skipSleeps)
    .optional(options.seed, (seed) => out.number(seed))
    .optionalBytes(options.snapshot);
  return writePolicies(out, family, policies);
}

export function writeSessionOptions(out: MessageWriter, family: Family, options: types.SessionOptions): MessageWriter {
  writeLimits(out.pairs(options.env).optionalBytes(options.cwd), options).optionalBytes(options.profile);
  return writePolicies(out, family, options.policy ? [options.policy] : []);
}
