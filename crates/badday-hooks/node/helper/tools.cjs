// Wraps a test's tools. That happens in place where it can, so that an agent may import them as it always does.
"use strict";

const { isObject, isPlain } = require("../hook/values.cjs");
const { MODULE } = require("./command.cjs");

/**
 * @typedef {import("../hook/arguments.cjs").About} About
 * @typedef {{name: string, real: Function, handler: About["handler"], about?: About}} Tool
 * @typedef {(tool: Tool, self: unknown, args: unknown[]) => unknown} Route
 */

/** Wrappers stay after a test, where they stop an agent that it left running. @type {WeakMap<Function, Tool>} */
const wrappers = new WeakMap();

/**
 * @param {object} given
 * @param {Route} route
 * @returns {{tools: object, wrapped: Tool[]}}
 */
function wrapTools(given, route) {
  if (!isObject(given)) throw new TypeError("`tools` must be an object or a list, as in `tools: { createRefund }`");
  /** @type {Tool[]} */
  const wrapped = [];

  /** @param {string} name @param {Function} real @param {About["handler"]} handler */
  function wrap(name, real, handler) {
    const known = wrappers.get(real);
    const tool = known?.name === name ? known : { name, real: known?.real ?? real, handler };
    wrapped.push(tool);
    if (tool === known) return real;
    const wrapper = new Proxy(tool.real, { apply: (_, self, args) => route(tool, self, args) });
    wrappers.set(wrapper, tool);
    return wrapper;
  }

  const isList = Array.isArray(given);
  /** @type {Record<string, unknown>} */
  const functions = {};
  for (const [key, value] of members(given)) {
    if (typeof value === "function") {
      if (!/^class\b/.test(String(value))) functions[key] = wrap((isList && value.name) || key, value, null);
    } else if (isObject(value)) {
      const name = isList && typeof value.name === "string" ? value.name : key;
      const handler = ["execute", "func", "_call"].find((each) => typeof value[each] === "function");
      if (handler && (isPlain(value) || "description" in value))
        value[handler] = wrap(name, value[handler], "framework");
      else if (value.type === "function" && typeof value.invoke === "function") {
        throw new TypeError(
          `The handler of ${name} is out of reach. Give plain functions as \`tools\`, and make the agent's tools from those that it gets`,
        );
      }
    }
  }
  if (wrapped.length === 0) throw new TypeError("`tools` has no function and no tool");

  // A module's exports cannot be replaced.
  const isReplaced = Object.entries(functions).every(
    ([key, wrapper]) => !Object.getOwnPropertyDescriptor(given, key)?.get && Reflect.set(given, key, wrapper),
  );
  return { tools: isReplaced ? given : Object.assign(isList ? [] : {}, given, functions), wrapped };
}

/**
 * The public fields, and an instance's methods.
 * @param {object} given
 * @returns {[string, any][]}
 */
function members(given) {
  const found = new Map(Object.entries(given));
  for (
    let each = Object.getPrototypeOf(given);
    !Array.isArray(given) && each && Object.getPrototypeOf(each);
    each = Object.getPrototypeOf(each)
  ) {
    for (const [key, { value }] of Object.entries(Object.getOwnPropertyDescriptors(each))) {
      if (!found.has(key)) found.set(key, value);
    }
  }
  return [...found].filter(([key]) => !key.startsWith("_") && !["constructor", "toJSON", "toString"].includes(key));
}

/**
 * Has badday read a tool's parameters from its source.
 * @param {Tool} tool
 * @param {InstanceType<typeof import("../hook/connection.cjs").Peer>} peer
 * @returns {About}
 */
function readAbout({ name, real, handler }, peer) {
  const source = String(real);
  const isMethod = !/^(async\s*)?(function\b|\(|[\w$]+\s*=>)/.test(source);
  const instrument = isMethod
    ? `class f {${source.replace(/^(async\s+)?(\*\s*)?[\w$]+/, "$1$2f")}}`
    : `const f = ${source}`;
  const isBound = /\[native code\]\s*}$/.test(source);
  const [found] = isBound ? [] : peer.ask({ instrument, path: `${name}.js`, selectors: [`${MODULE}:f`] }).functions;
  const kind = found?.kind ?? (real.constructor.name === "AsyncFunction" ? "async" : "sync");
  return { module: MODULE, name, kind, handler, parameters: found?.parameters ?? [], rest: found?.rest ?? null };
}

module.exports = { readAbout, wrapTools };
