// Runs one conversation for synchronous and asynchronous callers alike. A conversation is a generator, which yields
// whenever it needs badday's next message, or the outcome of a promise.
"use strict";

const { AsyncResource } = require("node:async_hooks");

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
function waiting(connection, steps, step = steps.next()) {
  return new Promise((resolve, reject) => {
    /** @param {IteratorResult<Need, T>} step */
    function follow(step) {
      if (step.done) resolve(step.value);
      else if (step.value === "message") connection.onNext(resume);
      else void settled(step.value.promise).then(resume);
    }
    // The real function runs in its caller's context, whoever delivers the message.
    const resume = AsyncResource.bind((/** @type {unknown} */ input) => {
      try {
        follow(steps.next(input));
      } catch (error) {
        reject(error);
      }
    });
    follow(step);
  });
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
