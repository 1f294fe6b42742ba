import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

/** An empty project outside the checkout. It has no symbolic link to it, either. */
export class Project {
  folder = mkdtempSync(join(tmpdir(), "vshvm-"));

  constructor() {
    this.write("package.json", "{}");
  }

  write(name, text) {
    writeFileSync(join(this.folder, name), text);
  }

  run(program, ...words) {
    try {
      return execFileSync(program, words, { cwd: this.folder, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 26 });
    } catch (error) {
      throw new Error(error.message + error.stdout, { cause: error });
    }
  }

  install(specifier) {
    this.run("npm", "install", "--no-audit", "--no-fund", "--prefer-offline", specifier);
  }

  /** The harness has built the package already. */
  installPacked() {
    this.install(join(this.folder, this.run("npm", "pack", "--ignore-scripts", "--silent", root).trim()));
  }

  remove() {
    rmSync(this.folder, { recursive: true });
  }
}
