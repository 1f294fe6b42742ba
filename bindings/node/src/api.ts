// What each entry point exports, besides the definitions of the tools, which need a running engine.
export { Bash } from "./bash.js";
export { type CommandContext, defineCommand } from "./commands.js";
export { SandboxError } from "./engine.js";
export type { FileSystem } from "./files.js";
export * from "./tools.js";
export type * from "./types.js";
