// What `js` runs first. It gives a script the small part of Node's API that shell work needs, and then runs it.
// `host(operation, ...texts)` is in javascript.cpp.
/**
 * @param {(operation: string, ...texts: unknown[]) => any} host
 * @param {string} cwd
 * @param {string[]} words
 * @param {Record<string, string>} env
 */
(host, cwd, words, env) => {
  /** @typedef {string | number} Path A number is a standard stream. */

  /** @param {Uint8Array} bytes */
  const hex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  class Bytes extends Uint8Array {
    /** @override @param {string} [encoding] */
    toString(encoding) {
      return encoding === "hex" ? hex(this) : host("decode", hex(this));
    }
  }

  /** @type {(operation: string, path: Path, ...rest: unknown[]) => any} */
  function system(operation, path, ...rest) {
    try {
      return host(operation, String(path), ...rest);
    } catch (problem) {
      const error = new Error(`${problem}, ${operation} '${path}'`);
      throw Object.assign(error, { code: String(problem).split(":")[0], path });
    }
  }
  /** @type {(operation: string) => (path: Path, data: unknown) => void} */
  const write = (operation) => (path, data) => {
    const target = path === 1 ? "/dev/stdout" : path === 2 ? "/dev/stderr" : path;
    data instanceof Uint8Array ? system(operation, target, hex(data), "hex") : system(operation, target, data);
  };
  /** @satisfies {Record<string, (path: Path, second?: any) => unknown>} */
  const fs = {
    readFileSync(path, options) {
      const isText = typeof options === "string" || options?.encoding;
      const data = system(isText ? "read" : "readBytes", path === 0 ? "/dev/stdin" : path);
      return isText ? data : new Bytes(data.buffer);
    },
    writeFileSync: write("write"),
    appendFileSync: write("append"),
    existsSync: (path) => host("exists", path) === "1",
    readdirSync: (path) => system("list", path).split("/").slice(1),
    mkdirSync: (path, options) => void system(options?.recursive ? "mkdirs" : "mkdir", path),
    unlinkSync: (path) => void system("unlink", path),
    renameSync: (from, to) => void system("rename", from, to),
    statSync(path) {
      const [kind, size, mtimeMs] = system("stat", path).split(" ").map(Number);
      return { size, mtimeMs, mtime: new Date(mtimeMs), isFile: () => kind === 0, isDirectory: () => kind === 1 };
    },
  };

  /** @param {string} text */
  function quote(text) {
    const mark = ["'", '"', "`"].find((each) => !text.includes(each)) ?? "'";
    return mark + JSON.stringify(text).slice(1, -1).replaceAll('\\"', '"').replaceAll(mark, `\\${mark}`) + mark;
  }
  /** @type {(value: any, above?: unknown[]) => string} */
  function inspect(value, above = []) {
    if (typeof value === "string") return quote(value);
    if (typeof value === "bigint") return `${value}n`;
    if (typeof value === "function") return value.name ? `[Function: ${value.name}]` : "[Function (anonymous)]";
    if (value === null || typeof value !== "object") return Object.is(value, -0) ? "-0" : String(value);
    if (value instanceof Error) return `${value}\n${value.stack ?? ""}`.replace(/^.*\(vshvm:.*\n?/gm, "").trimEnd();
    if (value instanceof Date) return value.toISOString();
    if (value instanceof RegExp) return String(value);
    if (above.includes(value)) return "[Circular]";
    /** @param {unknown} item */
    const show = (item) => inspect(item, [...above, value]);
    const isList = Array.isArray(value) || ArrayBuffer.isView(value);
    const type = value.constructor?.name ?? "Object";
    const count = value instanceof Map || value instanceof Set ? `(${value.size})` : "";
    const items =
      value instanceof Map
        ? Array.from(value, ([key, item]) => `${show(key)} => ${show(item)}`)
        : isList || value instanceof Set
          ? Array.from(/** @type {Iterable<unknown>} */ (value), show)
          : Object.entries(value).map(([key, item]) => `${/^[a-z_]\w*$/i.test(key) ? key : quote(key)}: ${show(item)}`);
    const [open, close] = isList ? ["[", "]"] : ["{", "}"];
    const start = type === "Object" || type === "Array" ? open : `${type}${count} ${open}`;
    return items.length ? `${start} ${items.join(", ")} ${close}` : start + close;
  }
  /** @param {unknown[]} values */
  function format(values) {
    /** @param {unknown} value */
    const plain = (value) => (typeof value === "string" ? value : inspect(value));
    /** @type {Record<string, (value: any) => unknown>} */
    const ways = { s: plain, d: Number, i: parseInt, f: parseFloat, j: JSON.stringify, o: inspect, O: inspect };
    if (typeof values[0] !== "string" || values.length === 1) return values.map(plain).join(" ");
    const rest = values.slice(1);
    /** @type {(whole: string, letter: string) => any} */
    const fill = (whole, letter) => (letter === "%" ? "%" : rest.length ? ways[letter]?.(rest.shift()) : whole);
    return [values[0].replace(/%([sdifjoO%])/g, fill), ...rest.map(plain)].join(" ");
  }
  /** @type {(number: number) => { write: (data: unknown) => boolean }} */
  const stream = (number) => ({
    write: (data) => (data instanceof Uint8Array ? fs.appendFileSync(number, data) : host("print", number, data), true),
  });
  /** @type {(status?: number) => void} */
  const exit = (status = process.exitCode) => host("exit", status);
  const process = { argv: ["js"], env, cwd: () => cwd, stdout: stream(1), stderr: stream(2), exitCode: 0, exit };
  /** @param {unknown[]} values */
  const log = (...values) => void process.stdout.write(`${format(values)}\n`);
  /** @param {unknown[]} values */
  const error = (...values) => void process.stderr.write(`${format(values)}\n`);

  const timers = new Map();
  let lastTimer = 0;
  /** @type {(repeats: boolean) => (callback: Function, delay: unknown, ...values: unknown[]) => number} */
  const addTimer =
    (repeats) =>
    (callback, delay, ...values) => {
      const wait = Math.max(Number(delay) || 0, repeats ? 1 : 0);
      timers.set(++lastTimer, { due: Date.now() + wait, wait, repeats, run: () => callback(...values) });
      return lastTimer;
    };
  /** @param {number} number */
  const clearTimer = (number) => void timers.delete(number);

  const modules = new Map(Object.entries({ fs, process }).map(([name, exports]) => [name, { exports }]));
  /** @param {string} source */
  const withoutInterpreter = (source) => source.replace(/^\uFEFF?(#!.*)?/, "");
  /** @param {string} path */
  const folderOf = (path) => path.replace(/\/?[^/]*$/, "") || "/";
  /** @type {(folder: string) => (name: string) => unknown} */
  const requireFrom = (folder) => (name) => {
    const builtIn = name.replace(/^node:/, "");
    if (!name.includes("/") && modules.has(builtIn)) return modules.get(builtIn)?.exports;
    const base = name.startsWith("/") ? name : `${folder}/${name}`;
    const found = [base, `${base}.js`, `${base}.json`].find(
      (each) => fs.existsSync(each) && fs.statSync(each).isFile(),
    );
    if (!found || !/^\.{0,2}\//.test(name)) throw new Error(`Cannot find module '${name}'`);
    const path = host("resolve", found);
    if (!modules.has(path)) {
      const source = withoutInterpreter(fs.readFileSync(path, "utf8"));
      const module = { exports: path.endsWith(".json") ? JSON.parse(source) : {} };
      modules.set(path, module);
      if (!path.endsWith(".json")) {
        const body = host(
          "eval",
          `(function (module, exports, require, __filename, __dirname) {${source}\n})`,
          path,
          0,
        );
        body(module, module.exports, requireFrom(folderOf(path)), path, folderOf(path));
      }
    }
    return modules.get(path)?.exports;
  };
  for (const [name, { exports }] of modules) {
    const source = `const all = require("${name}"); export default all; export const { ${Object.keys(exports)} } = all;`;
    for (const prefix of ["", "node:"]) host("register", prefix + name, source);
  }

  function chooseScript() {
    const option = (words[0]?.match(/^-./) && words.shift()) || "";
    if (["-e", "--eval", "-p", "--print"].includes(option) && words.length)
      return { path: `${cwd}/[eval]`, source: String(words.shift()), prints: option.includes("p") };
    if (option) throw new Error(`the option ${option} is not supported, or lacks its argument`);
    const name = words.shift() ?? "-";
    const path = name === "-" ? `${cwd}/[stdin]` : system("resolve", name);
    process.argv.push(name === "-" ? name : path);
    return { path, source: withoutInterpreter(fs.readFileSync(name === "-" ? 0 : path, "utf8")) };
  }

  const unhandled = new Map();
  /** @type {(promise: unknown, reason: unknown, isHandled: boolean) => unknown} */
  const watch = (promise, reason, isHandled) =>
    isHandled ? unhandled.delete(promise) : unhandled.set(promise, reason);
  host("watchRejections", watch);
  try {
    const { path, source, prints } = chooseScript();
    process.argv.push(...words);
    const module = { exports: {} };
    Object.assign(globalThis, {
      console: { log, info: log, debug: log, error, warn: error },
      print: log,
      process,
      module,
      require: Object.assign(requireFrom(folderOf(path)), { main: module }),
      setTimeout: addTimer(false),
      setInterval: addTimer(true),
      clearTimeout: clearTimer,
      clearInterval: clearTimer,
    });
    const [asModule, withAwait] = [1, 128];
    const isModule = path.endsWith(".mjs") || /^\s*(import\s*[\w{*"']|export\s)/m.test(source);
    /** @type {Promise<{ value: unknown }>} */
    const ending = host("eval", source, path, isModule ? asModule : withAwait);
    ending.then((result) => prints && log(result.value));
    for (;;) {
      host("runJobs");
      if (unhandled.size) throw unhandled.values().next().value;
      if (!timers.size) break;
      const [number, timer] = Array.from(timers).reduce((first, each) => (each[1].due < first[1].due ? each : first));
      if (timer.due > Date.now()) host("sleep", (timer.due - Date.now()) / 1000);
      timer.repeats ? (timer.due += timer.wait) : timers.delete(number);
      timer.run();
    }
  } catch (thrown) {
    error(thrown instanceof Error ? thrown : `Uncaught ${inspect(thrown)}`);
    process.exitCode = 1;
  }
  process.exit();
};
