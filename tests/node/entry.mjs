// These tests run on both engines: the browser stage sets VSHVM_ENTRY.
export const entry = process.env.VSHVM_ENTRY ?? "vshvm";
export const vshvm = await import(entry);
export const { Bash, defineCommand } = vshvm;
export const nativeOnly = { skip: Bash.engine !== "native" };
export const ok = (stdout) => ({ stdout, stderr: "", exitCode: 0 });
