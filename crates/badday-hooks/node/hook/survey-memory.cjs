// For `badday init`: notices which top-level names of the user's modules change.
"use strict";

const { types } = require("node:util");
const { isObject, isPlain } = require("./values.cjs");

/** Of a larger value, only the start and the length are compared. */
const MOST_PARTS = 5000;

class Memory {
  /** @type {Map<string, [string, () => unknown][]>} */
  readers = new Map();
  /** @type {Map<string, unknown[]>} */
  #parts = new Map();
  #report;

  /** @param {import("./survey.cjs").Report} report */
  constructor(report) {
    this.#report = report;
  }

  /** Reports what has changed since the last time, as the work of the functions that are running. */
  compare() {
    const named = [...this.readers].flatMap(([file, readers]) => readers.flatMap(([name, read]) => attempt(`${file}:${name}`, read)));
    const classes = new Set(named.map(([, value]) => typeof value === "function" && value.prototype));
    /** @param {unknown} value */
    const isOwn = (value) => isObject(value) && !types.isProxy(value) && classes.has(Object.getPrototypeOf(value));
    const met = new Set();
    for (const [name, value] of named) {
      if (typeof value === "function" || met.has(value)) continue;
      if (isObject(value)) met.add(value);
      // An object of the user's is taken apart, since it may hold the conversation beside the records.
      if (isOwn(value)) for (const [key, field] of fields(value)) named.push([`${name}.${key}`, field]);
      else this.#note(name, value, partsOf(value, isOwn));
    }
  }

  /**
   * @param {string} name
   * @param {unknown} value
   * @param {unknown[]} parts
   */
  #note(name, value, parts) {
    const before = this.#parts.get(name) ?? parts;
    this.#parts.set(name, parts);
    if (before.length === parts.length && before.every((part, index) => Object.is(part, parts[index]))) return;
    if (!isObject(value) || children(value)) this.#report("memory", { name, scalar: !isObject(value) });
  }
}

/**
 * A name cannot be read before its line has run.
 * @param {string} name
 * @param {() => unknown} read
 * @returns {[string, any][]}
 */
function attempt(name, read) {
  try {
    return [[name, read()]];
  } catch {
    return [];
  }
}

/**
 * No getter runs.
 * @param {object} value
 * @returns {[string, unknown][]}
 */
function fields(value) {
  return Object.keys(value).map((key) => [key, Object.getOwnPropertyDescriptor(value, key)?.value]);
}

/**
 * @param {any} value
 * @returns {unknown[] | undefined}
 */
function children(value) {
  if (!isObject(value) || types.isProxy(value) || types.isModuleNamespaceObject(value)) return undefined;
  if (Array.isArray(value)) return value;
  if (types.isMap(value)) return [...value].flat();
  if (types.isSet(value)) return [...value];
  return isPlain(value) ? fields(value).flat() : undefined;
}

/**
 * @param {unknown} value
 * @param {(value: unknown) => boolean} isOwn
 */
function partsOf(value, isOwn) {
  /** @type {any[]} */
  const parts = [value];
  for (let at = 0; at < parts.length; at++) {
    const inner = isOwn(parts[at]) ? fields(parts[at]).flat() : children(parts[at]);
    if (!inner) continue;
    parts[at] = inner.length;
    parts.push(...inner.slice(0, Math.max(0, MOST_PARTS - parts.length)));
  }
  return parts;
}

module.exports = { Memory };
