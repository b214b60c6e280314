// Compares values, and shows them in messages.

const { is, keys, getPrototypeOf } = Object;

/** Stands for many values, as `expect.any(Number)` does. */
export class Wildcard {
  constructor(
    readonly name: string,
    readonly matches: (value: any) => boolean,
  ) {}
}

export const isObject = (value: unknown): value is Record<string, any> => typeof value === "object" && value !== null;

/** `loose` leaves out undefined fields and classes. `subset` lets `actual` have more fields. */
type Mode = "loose" | "strict" | "subset";

export function equals(actual: any, expected: any, mode: Mode = "loose", open: unknown[] = []): boolean {
  if (expected instanceof Wildcard) return expected.matches(actual);
  if (is(actual, expected)) return true;
  if (!isObject(actual) || !isObject(expected)) return false;
  if (open.includes(expected)) return true;
  const same = (a: unknown, b: unknown) => equals(a, b, mode, [...open, expected]);
  if (mode === "strict" && getPrototypeOf(actual) !== getPrototypeOf(expected)) return false;
  if (Array.isArray(actual) !== Array.isArray(expected)) return false;
  if (Array.isArray(expected) && actual.length !== expected.length) return false;
  if (expected instanceof Date) return actual instanceof Date && is(+actual, +expected);
  if (expected instanceof RegExp) return String(actual) === String(expected);
  if (expected instanceof Error) return actual instanceof Error && actual.message === expected.message;
  if (expected instanceof Map || expected instanceof Set) {
    const items = actual instanceof expected.constructor ? [...(actual as Set<unknown>)] : null;
    return items?.length === expected.size && [...expected].every((item) => items.some((it) => same(it, item)));
  }
  if (mode === "strict" && !equals(keys(actual).sort(), keys(expected).sort())) return false;
  const names = mode === "subset" ? keys(expected) : [...keys(actual), ...keys(expected)];
  return names.every((name) => same(actual[name], Reflect.get(expected, name)));
}

export function show(value: any, depth = 0): string {
  if (typeof value === "string") return `'${value}'`;
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return `[Function ${value.name || "anonymous"}]`;
  if (!isObject(value)) return is(value, -0) ? "-0" : String(value);
  if (value instanceof Wildcard) return value.name;
  if (value instanceof Error || value instanceof RegExp) return String(value);
  if (value instanceof Date) return value.toJSON();
  if (depth > 3) return "…";
  const list = (items: string[]) => (items.length ? ` ${items.join(", ")} ` : "");
  if (Symbol.iterator in value) return `[${list([...(value as unknown[])].map((item) => show(item, depth + 1)))}]`;
  return `{${list(keys(value).map((name) => `${name}: ${show(value[name], depth + 1)}`))}}`;
}
