// The matchers of `expect`.

import { isMock } from "./mock.ts";
import { equals, isObject, show } from "./values.ts";

const { is } = Object;

/** Whether it holds, and the words after "expected 1 to". A third item is shown in place of the value. */
type Match = [holds: boolean, wanted: string, subject?: string];

function calls(spy: any): unknown[][] {
  if (!isMock(spy)) throw new TypeError(`${show(spy)} is not a spy or a call to a spy!`);
  return spy.mock.calls;
}

const calledWith = (which: unknown[][], args: unknown[]): Match => [
  which.some((call) => equals(call, args)),
  `be called with arguments: ${show(args)}\nReceived: ${show(which)}`,
  '"spy"',
];

const calledTimes = (spy: unknown, times: number): Match => [
  calls(spy).length === times,
  `be called ${times} times, but got ${calls(spy).length} times`,
  '"spy"',
];

export const matchesText = (text: string, wanted: string | RegExp) =>
  typeof wanted === "string" ? text.includes(wanted) : text.search(wanted) >= 0;

function toThrow(act: () => unknown, wanted?: any): Match {
  if (typeof act !== "function") throw new TypeError(`expected ${show(act)} to be a function`);
  try {
    act();
    return [false, "throw an error", "[Function]"];
  } catch (error: any) {
    const message = String(error?.message ?? error);
    const holds =
      wanted === undefined ||
      (typeof wanted === "function" && error instanceof wanted) ||
      (typeof wanted === "string" || wanted instanceof RegExp ? matchesText(message, wanted) : equals(error, wanted));
    const kind = wanted === undefined ? "an error" : `error matching ${show(wanted)}`;
    return [holds, `throw ${kind} but got ${show(message)}`, "[Function]"];
  }
}

function toHaveProperty(actual: any, path: string | string[], ...value: unknown[]): Match {
  const found = (Array.isArray(path) ? path : path.split(".")).reduce((inner, name) => inner?.[name], actual);
  if (value.length === 0) return [found !== undefined, `have property ${show(path)}`];
  return [equals(found, value[0]), `have property ${show(path)} with value ${show(value[0])}`];
}

export const matchers: Record<string, (actual: any, ...args: any[]) => Match> = {
  toBe: (actual, value) => [is(actual, value), `be ${show(value)} // Object.is equality`],
  toEqual: (actual, value) => [equals(actual, value), `deeply equal ${show(value)}`],
  toStrictEqual: (actual, value) => [equals(actual, value, "strict"), `strictly equal ${show(value)}`],
  toMatchObject: (actual, value) => [isObject(actual) && equals(actual, value, "subset"), `match object ${show(value)}`],
  toBeTruthy: (actual) => [!!actual, "be truthy"],
  toBeFalsy: (actual) => [!actual, "be falsy"],
  toBeNull: (actual) => [actual === null, "be null"],
  toBeUndefined: (actual) => [actual === undefined, "be undefined"],
  toBeDefined: (actual) => [actual !== undefined, "be defined"],
  toBeNaN: (actual) => [is(actual, NaN), "be NaN"],
  toBeTypeOf: (actual, type) => [typeof actual === type, `be type of ${show(type)}`],
  toBeInstanceOf: (actual, type) => [actual instanceof type, `be an instance of ${type.name}`],
  toBeGreaterThan: (actual, bound) => [actual > bound, `be greater than ${show(bound)}`],
  toBeGreaterThanOrEqual: (actual, bound) => [actual >= bound, `be greater than or equal to ${show(bound)}`],
  toBeLessThan: (actual, bound) => [actual < bound, `be less than ${show(bound)}`],
  toBeLessThanOrEqual: (actual, bound) => [actual <= bound, `be less than or equal to ${show(bound)}`],
  toBeCloseTo: (actual, value, digits = 2) => [Math.abs(actual - value) < 10 ** -digits / 2, `be close to ${value}`],
  toContain: (actual, item) => [(typeof actual === "string" ? actual : [...actual]).includes(item), `contain ${show(item)}`],
  toContainEqual: (actual, item) => [[...actual].some((it) => equals(it, item)), `deeply include ${show(item)}`],
  toHaveLength: (actual, length) => [actual.length === length, `have a length of ${length} but got ${actual.length}`],
  toHaveProperty,
  toMatch: (actual, wanted) => [matchesText(actual, wanted), `match ${show(wanted)}`],
  toSatisfy: (actual, holds) => [!!holds(actual), `satisfy ${show(holds)}`],
  toThrow,
  toThrowError: toThrow,
  toHaveBeenCalled: (spy) => [calls(spy).length > 0, "be called at least once", '"spy"'],
  toHaveBeenCalledOnce: (spy) => calledTimes(spy, 1),
  toHaveBeenCalledTimes: calledTimes,
  toHaveBeenCalledWith: (spy, ...args) => calledWith(calls(spy), args),
  toHaveBeenLastCalledWith: (spy, ...args) => calledWith(calls(spy).slice(-1), args),
  toHaveBeenNthCalledWith: (spy, number, ...args) => calledWith(calls(spy).slice(number - 1, number), args),
};
