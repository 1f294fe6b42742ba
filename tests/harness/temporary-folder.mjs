import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** It is removed when that test ends. */
export function temporaryFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), "vshvm-"));
  t.after(() => rmSync(folder, { recursive: true }));
  return folder;
}
