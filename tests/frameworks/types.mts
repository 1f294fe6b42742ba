// It only has to compile.
import type { Experimental_SandboxSession } from "ai";
import type { Sandbox } from "bash-tool";

import { createBashToolSandbox, createSandboxSession } from "../../bindings/node/dist/browser/ai.js";
import { Bash } from "../../bindings/node/dist/node/node.js";

export const session: Experimental_SandboxSession = createSandboxSession(new Bash());
export const sandbox: Sandbox = createBashToolSandbox(new Bash());
