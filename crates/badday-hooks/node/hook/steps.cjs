// Runs one conversation for synchronous and asynchronous callers alike. A conversation is a generator, which yields
// whenever it needs badday's next message, or the outcome of a promise.
"use strict";

/**
 * @typedef {{value: unknown} | {error: unknown}} Outcome
 * @typedef {"message" | {promise: PromiseLike<unknown>}} Need
 */
/**
 * @template T
 * @typedef {Generator<Need, T, any>} Steps
 */

/**
 * Blocks the thread for each message. From the first promise on it blocks no more, and the result is a promise.
 * @template T
 * @param {InstanceType<typeof import("./connection.cjs").Connection>} connection
 * @param {Steps<T>} steps
 * @returns {T | Promise<T>}
 */
function blocking(connection, steps) {
  let step = steps.next();
  while (!step.done && step.value === "message") step = steps.next(connection.nextNow());
  return step.done ? step.value : waiting(connection, steps, step);
}

/**
 * @template T
 * @param {InstanceType<typeof import("./connection.cjs").Connection>} connection
 * @param {Steps<T>} steps
 * @param {IteratorResult<Need, T>} [step]
 * @returns {Promise<T>}
 */
async function waiting(connection, steps, step) {
  step ??= steps.next();
  while (!step.done) step = steps.next(await (step.value === "message" ? connection.next() : settled(step.value.promise)));
  return step.value;
}

/**
 * @param {PromiseLike<unknown>} promise
 * @returns {Promise<Outcome>}
 */
function settled(promise) {
  return Promise.resolve(promise).then(
    (value) => ({ value }),
    (error) => ({ error }),
  );
}

module.exports = { blocking, settled, waiting };
