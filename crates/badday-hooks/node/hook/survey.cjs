// For `badday init`: reports which of the user's functions run, and inside which others. It changes no call.
"use strict";

const { AsyncLocalStorage } = require("node:async_hooks");
const { watchEffects } = require("./survey-effects.cjs");
const { Memory } = require("./survey-memory.cjs");
const { isObject } = require("./values.cjs");

/** How often a function is looked at closely. A helper may run a million times. */
const CLOSE_LOOKS = 40;

/** @typedef {(kind: string, fields: object) => void} Report */

/**
 * Gives what the code that badday inserts into each of the user's modules calls.
 * @param {InstanceType<typeof import("./connection.cjs").Peer>} peer
 */
function start(peer) {
  /** The user's functions that led here, outermost first. @type {AsyncLocalStorage<string[]>} */
  const within = new AsyncLocalStorage();
  /** @type {Set<string>} */
  const reported = new Set();
  /** @type {Map<string, number>} */
  const looks = new Map();

  /** Returns once badday has taken note, so that it can copy a file before that changes. @type {Report} */
  function report(kind, fields) {
    const notice = { saw: kind, within: within.getStore() ?? [], ...fields };
    const line = JSON.stringify(notice);
    if (reported.has(line) || line.length > 4 << 20) return;
    reported.add(line);
    peer.notify(["file", "sqlite"].includes(kind) ? { ...notice, env: process.env } : notice);
  }
  const memory = new Memory(report);
  const watchLoaded = watchEffects(report);

  return {
    /**
     * @param {string} file
     * @param {[string, () => unknown][]} readers
     */
    begin(file, readers) {
      memory.readers.set(file, readers);
      watchLoaded();
    },

    end() {},

    /**
     * @param {import("./arguments.cjs").About} about
     * @param {unknown} self
     * @param {ArrayLike<unknown>} args
     * @param {Function} inner
     */
    call(about, self, args, inner) {
      const [name, outer] = [`${about.module}:${about.name}`, within.getStore() ?? []];
      const chain = outer.includes(name) ? outer : [...outer, name];
      const count = (looks.get(name) ?? 0) + 1;
      looks.set(name, count);
      if (count > CLOSE_LOOKS) return within.run(chain, Reflect.apply, inner, self, args);
      watchLoaded();
      memory.compare();
      report("call", { function: name, ...describe(Array.from(args)) });
      const compare = () => within.run(chain, () => memory.compare());
      try {
        const result = /** @type {any} */ (within.run(chain, Reflect.apply, inner, self, args));
        const isBarePromise = result instanceof Promise && result.constructor === Promise && Object.keys(result).length === 0;
        return isBarePromise && about.kind === "async" ? result.finally(compare) : result;
      } finally {
        compare();
      }
    },
  };
}

/** @param {unknown[]} args */
function describe(args) {
  return {
    texts: args.filter((each) => typeof each === "string").map((each) => each.slice(0, 80).toWellFormed()),
    data: args.filter((each) => isObject(each) || ["string", "number", "boolean"].includes(typeof each)).length,
    callback: args.some((each) => typeof each === "function"),
  };
}

module.exports = { start };
