// Checks of what callers pass, for those whom no compiler has checked. The engine checks the options that it reads.

/** Throws a TypeError that calls the value by that name. */
export type Check = (value: unknown, name: string) => void;

export function kindOf(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 40));
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) return "an array";
  return isPromise(value) ? "a promise" : "an object";
}

export function is(expected: string, test: (value: unknown) => boolean): Check {
  return (value, name) => {
    if (!test(value)) throw new TypeError(`${name} must be ${expected}, not ${kindOf(value)}`);
  };
}

// By the tag, which also holds for values from another realm, as under Jest.
const hasTag = (value: unknown, tag: string): boolean => Object.prototype.toString.call(value) === tag;

export const isBytes = (value: unknown): value is Uint8Array => hasTag(value, "[object Uint8Array]");
export const isObject = (value: unknown): value is Record<string, unknown> => hasTag(value, "[object Object]");
export const isContent = (value: unknown): value is string | Uint8Array => typeof value === "string" || isBytes(value);
export const isPromise = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as PromiseLike<unknown> | undefined)?.then === "function";

export const text = is("a string", (value) => typeof value === "string");
export const word = is("a string without NUL", (value) => typeof value === "string" && !value.includes("\0"));
export const flag = is("true or false", (value) => typeof value === "boolean");
export const callable = is("a function", (value) => typeof value === "function");
export const content = is("a string or a Uint8Array", isContent);
export const amount = is("a number that is not negative", (value) => typeof value === "number" && value >= 0);
export const mode = is("permission bits, as 0o644", (value) => value === ((value as number) & 0o7777));
export const signal = is("an AbortSignal", (value) => typeof (value as AbortSignal | null)?.aborted === "boolean");
const array = is("an array", Array.isArray);
export const object = is("an object", isObject);

export function oneOf(...choices: string[]): Check {
  return is(`one of ${choices.join(", ")}`, (value) => choices.includes(value as string));
}

export function listOf(check: Check): Check {
  return (value, name) => {
    array(value, name);
    for (const [index, item] of (value as unknown[]).entries()) check(item, `${name}[${String(index)}]`);
  };
}

/** An object with no other members than these. Only those in `required` cannot be undefined. */
export function shape<T>(members: Record<keyof T, Check>, ...required: (keyof T & string)[]): Check {
  const checks = new Map<string, Check>(Object.entries(members));
  return (value, name) => {
    object(value, name);
    const given = value as Record<string, unknown>;
    for (const key of Object.keys(given)) {
      const check = checks.get(key);
      if (!check) throw new TypeError(`${name} has no option '${key}'; it has ${[...checks.keys()].join(", ")}`);
      if (given[key] !== undefined) check(given[key], `${name}.${key}`);
    }
    for (const key of required) if (given[key] === undefined) throw new TypeError(`${name}.${key} is missing`);
  };
}
