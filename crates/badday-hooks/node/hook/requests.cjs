// Runs the user's code when badday asks for it: a real function, or an observer.
"use strict";

const { AsyncLocalStorage } = require("node:async_hooks");
const { types } = require("node:util");
const { replaced } = require("./arguments.cjs");
const { describe } = require("./errors.cjs");
const { digest, encode } = require("./values.cjs");

/**
 * @typedef {import("./steps.cjs").Outcome} Outcome
 * @typedef {{about: import("./arguments.cjs").About, args: unknown[], real: (args: unknown[]) => unknown}} Call
 */

/** A longer reply is only described, so that the message stays under its limit. */
const MOST_BYTES = 15 << 20;

/**
 * Set while code runs at badday's request. It collects the wrapped functions that run there.
 * @type {AsyncLocalStorage<Set<string>>}
 */
const inside = new AsyncLocalStorage();

/**
 * A lazy query, which runs once it is awaited, becomes a promise.
 * @param {() => any} action
 * @param {Set<string>} inner
 * @returns {Outcome}
 */
function attempt(action, inner = new Set()) {
  try {
    return inside.run(inner, () => {
      const value = action();
      return { value: typeof value?.then === "function" ? Promise.resolve(value) : value };
    });
  } catch (error) {
    return { error };
  }
}

/** @param {Outcome} outcome */
function promiseIn(outcome) {
  return "value" in outcome && types.isPromise(outcome.value) ? outcome.value : undefined;
}

/**
 * @param {Call} call
 * @param {{pointer: string, value: unknown} | undefined} replace
 * @param {Set<string>} inner
 */
function start({ about, args, real }, replace, inner) {
  const given = replace ? replaced(about, args, replace) : args;
  return attempt(() => real(given), inner);
}

/** @type {unknown} */
let waitingFault;

/**
 * Enters a function that `catches`, so that only its `catch` runs, and gives what that gives.
 * @param {Call} call
 * @param {unknown} error
 */
function meet({ args, real }, error) {
  waitingFault = error;
  try {
    return inside.run(new Set(), real, args);
  } finally {
    waitingFault = undefined;
  }
}

/** What such a function asks as it starts. */
function takeFault() {
  const error = waitingFault;
  waitingFault = undefined;
  return error;
}

/**
 * The answer to `run` and `rerun`.
 * @param {Outcome} outcome
 */
function result(outcome) {
  if ("error" in outcome) return { raised: describe(outcome.error) };
  const read = attempt(() => encode(outcome.value));
  if ("error" in read) return { returned: "[Object]", opaque: true };
  const { json, opaque, typed } = /** @type {ReturnType<typeof encode>} */ (read.value);
  const text = JSON.stringify(json);
  if (Buffer.byteLength(text) > MOST_BYTES) return { returned: digest(text), opaque: true };
  return { returned: json, opaque, exact: !typed, closed: types.isMap(outcome.value) };
}

/**
 * The answer to `observe`.
 * @param {Outcome} outcome
 */
function reading(outcome) {
  const read = attempt(() => {
    if ("error" in outcome) throw outcome.error;
    const { json, opaque } = encode(outcome.value);
    if (!opaque || typeof json !== "string") return json;
    throw new Error(`It is ${json}, which has no fields to read. Name a function that returns its data`);
  });
  return "error" in read ? { raised: describe(read.error) } : read;
}

module.exports = { attempt, inside, meet, promiseIn, reading, result, start, takeFault };
