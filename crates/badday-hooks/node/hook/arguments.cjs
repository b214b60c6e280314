// Gives each argument of a call its name, and leaves out those that a framework supplies.
"use strict";

const { decode, encode, isObject, isPlain } = require("./values.cjs");

/**
 * What the source says of a function.
 * @typedef {object} About
 * @property {string} module
 * @property {string} name
 * @property {"sync" | "async" | "generator" | "asyncGenerator"} kind
 * @property {"framework" | "own" | null} handler Who calls it, if it is a tool's handler.
 * @property {(string | null)[]} parameters One that is destructured has no name.
 * @property {string | null} rest
 * @property {boolean} [catches] Whether its own `catch` can be made to meet a fault.
 */

/** Fields that together mark the options of `ai`, LangChain, `@openai/agents` and an MCP server. */
const FRAMEWORK_FIELDS = [
  ["toolCallId", "messages"],
  ["toolCall", "configurable"],
  ["callbacks", "recursionLimit"],
  ["context", "usage"],
  ["signal", "requestId"],
];
const DEPENDENCY = /^_?(ctx|context|runContext|deps|dependencies|db|client|conn|connection|tx|store)$/;

/**
 * @param {unknown} value
 * @param {string | null | undefined} name
 */
function isSupplied(value, name) {
  if (typeof value === "function" || value instanceof AbortSignal) return true;
  if (!isObject(value)) return false;
  const isService =
    !Array.isArray(value) && (!isPlain(value) || Object.values(value).some((each) => typeof each === "function"));
  return DEPENDENCY.test(name ?? "") && isService;
}

/** @param {unknown} value */
function isFrameworkOptions(value) {
  return isObject(value) && FRAMEWORK_FIELDS.some((fields) => fields.every((each) => each in value));
}

/**
 * The arguments by name. Each has the place where it stands: its position, and then perhaps a field.
 * @param {About} about
 * @param {unknown[]} args
 * @returns {Map<string, {value: unknown, index: number, field?: string, rest?: true}>}
 */
function byName({ parameters, rest, handler }, args) {
  // What a function does not declare it does not read, as with the index that `map` passes.
  const declared = handler === "framework" ? 1 : parameters.length || (rest ? 0 : args.length);
  /** @param {unknown} value @param {number} index */
  const isOwn = (value, index) => !isSupplied(value, parameters[index]) && !(index > 0 && isFrameworkOptions(value));
  const all = args.map((value, index) => ({ value, index })).filter(({ value, index }) => isOwn(value, index));
  const given = all.filter(({ index }) => index < declared);
  const further = rest && handler !== "framework" ? all.filter(({ index }) => index >= declared) : [];
  if (given.length === 0 && further.length === 1 && isPlain(further[0].value)) given.push(...further.splice(0));
  // An optional parameter that is left out counts, so that names do not depend on the call.
  const isAlone =
    given.length === 1 &&
    further.length === 0 &&
    (args.length >= declared || parameters.slice(args.length).every(isOptions));

  const named = new Map();
  for (const { value, index } of given) {
    if (isPlain(value) && (isAlone || !parameters[index])) {
      for (const [field, each] of Object.entries(value)) {
        if (!isSupplied(each, field))
          named.set(named.has(field) ? `arg${index + 1}.${field}` : field, { value: each, index, field });
      }
    } else if (value !== undefined) {
      named.set(parameters[index] ?? `arg${index + 1}`, { value, index });
    }
  }
  if (further.length > 0) named.set(rest, { value: further.map(({ value }) => value), index: declared, rest: true });
  return named;
}

/** @param {string | null} name */
function isOptions(name) {
  return name === null || /^_?(options|opts|config|signal)$/.test(name) || DEPENDENCY.test(name);
}

/**
 * @param {About} about
 * @param {unknown[]} args
 */
function encodeArguments(about, args) {
  const given = [...byName(about, args)].filter(([, { value }]) => value !== undefined);
  return Object.fromEntries(given.map(([name, { value }]) => [name, encode(value).json]));
}

/**
 * The arguments with another value at a JSON pointer. The caller's own objects stay as they are.
 * @param {About} about
 * @param {unknown[]} args
 * @param {{pointer: string, value: unknown}} replace
 */
function replaced(about, args, { pointer, value }) {
  const path = pointer
    .split("/")
    .slice(1)
    .map((each) => each.replaceAll("~1", "/").replaceAll("~0", "~"));
  const place = byName(about, args).get(path[0]);
  if (!place) throw new Error(`${about.name} has no argument at ${pointer}`);
  const json = { [path[0]]: encode(place.value).json };
  path.slice(0, -1).reduce((holder, key) => holder[key], json)[path[path.length - 1]] = value;
  const edited = decode(json[path[0]], place.value);
  if (place.rest) return [...args.slice(0, place.index), ...edited];
  const holder = /** @type {object} */ (args[place.index]);
  return args.with(place.index, place.field === undefined ? edited : { ...holder, [place.field]: edited });
}

/**
 * The signal by which the caller says that it has stopped waiting.
 * @param {any[]} args
 * @returns {AbortSignal | undefined}
 */
function signalIn(args) {
  const candidates = args.flatMap((each) => (isPlain(each) ? [each.abortSignal, each.signal] : [each]));
  return candidates.find((each) => each instanceof AbortSignal);
}

module.exports = { encodeArguments, replaced, signalIn };
