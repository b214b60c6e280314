// What the code that badday inserts into a named module calls.
"use strict";

const { AsyncLocalStorage } = require("node:async_hooks");
const { appendFileSync, existsSync, readFileSync } = require("node:fs");
const { join } = require("node:path");
const { types } = require("node:util");
const { endBeforeExit } = require("./exit.cjs");
const { Modules, isEntry } = require("./modules.cjs");
const { takeFault } = require("./requests.cjs");
const { listed } = require("./selectors.cjs");
const { Trial } = require("./trial.cjs");

/** A set that later trials see too. badday writes the hook to a folder of its own for each run. */
function acrossTrials() {
  const file = join(__dirname, "promising.txt");
  const known = new Set(existsSync(file) ? readFileSync(file, "utf8").split("\n") : []);
  return {
    has: (/** @type {string} */ name) => known.has(name),
    add(/** @type {string} */ name) {
      if (!known.has(name)) appendFileSync(file, `${name}\n`);
      known.add(name);
    },
  };
}

/**
 * @param {InstanceType<typeof import("./connection.cjs").Peer>} peer
 * @param {() => Iterable<string>} packageFiles
 */
function start(peer, packageFiles) {
  const modules = new Modules(packageFiles);
  const trial = new Trial(peer, modules, acrossTrials());
  /** @type {Set<string>} */
  const loading = new Set();
  /**
   * The modules whose top level led here. While one waits at its top level, other tasks still make tool calls.
   * @type {AsyncLocalStorage<string[]>}
   */
  const startedBy = new AsyncLocalStorage();
  const names = listed("BADDAY_NAMES");

  /** @param {string} name */
  function mayGivePromise(name) {
    try {
      const { value } = modules.find(name);
      return (
        trial.observed.get(name) ??
        (typeof value === "function" ? !(value.prototype instanceof Error) : types.isPromise(value))
      );
    } catch {
      return false;
    }
  }
  const noteCall = endBeforeExit(trial, () => trial.kept.size > 0 || names.some(mayGivePromise));

  return {
    fault: takeFault,

    /**
     * @param {string} file
     * @param {[string, () => unknown][]} readers
     */
    begin(file, readers) {
      modules.readers.set(file, new Map(readers));
      if (isEntry(file)) return;
      loading.add(file);
      startedBy.enterWith([...(startedBy.getStore() ?? []), file]);
    },

    /** @param {string} file */
    end(file) {
      loading.delete(file);
    },

    /**
     * @param {import("./arguments.cjs").About} about
     * @param {unknown} self
     * @param {ArrayLike<unknown>} args
     * @param {Function} inner
     * @param {unknown} [constructing] `new.target`
     */
    call(about, self, args, inner, constructing) {
      /** @param {unknown[]} args */
      const real = (args) => Reflect.apply(inner, self, args);
      if (constructing || startedBy.getStore()?.some((file) => loading.has(file))) return real(Array.from(args));
      noteCall();
      return trial.call({ about, args: Array.from(args), real });
    },
  };
}

module.exports = { start };
