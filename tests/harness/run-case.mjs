// Runs one case of the batch format through the npm package, in Node or in a page.

const bytesOf = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
const contentOf = (value) => (typeof value === "string" ? value : (value.text ?? bytesOf(value.base64)));

function asJson(bytes) {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return { base64: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")) };
  }
}

function fileOf(value) {
  return value.mode ? { content: contentOf(value), mode: parseInt(value.mode, 8) } : contentOf(value);
}

export async function runCase(Bash, { id, script, steps = [script], files = {}, env, cwd, user, stdin = "", limits }) {
  const entries = Object.entries(files).map(([path, value]) => [path, fileOf(value)]);
  const bash = new Bash({ files: Object.fromEntries(entries), env, cwd, user, limits, skipSleeps: true });
  const results = [];
  for (const [index, step] of steps.entries()) {
    const options = { stdin: index === 0 ? contentOf(stdin) : "", finishJobs: index === steps.length - 1 };
    const { stdout, stderr, exitCode, limit } = await bash.exec(step, { ...options, encoding: "bytes" });
    results.push({ stdout: asJson(stdout), stderr: asJson(stderr), status: exitCode, limit });
  }
  bash.dispose();
  return { id, results };
}
