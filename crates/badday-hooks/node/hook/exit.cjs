// Ends the turn before the process ends, however that comes.
"use strict";

const { syncBuiltinESMExports } = require("node:module");
const { inspect } = require("node:util");
const { isMainThread } = require("node:worker_threads");

/** Drops what is written until the result is called. A late call's log must not follow the agent's answer. */
function mute() {
  const { write } = process.stdout;
  process.stdout.write = (/** @type {unknown[]} */ ...args) => {
    const done = args.at(-1);
    if (typeof done === "function") queueMicrotask(() => done());
    return true;
  };
  return () => void (process.stdout.write = write);
}

/**
 * @param {InstanceType<typeof import("./trial.cjs").Trial>} trial
 * @param {() => boolean} mustWait Whether the ending may need the event loop, which does not run during `exit`.
 * @returns {() => void} To be called at each call, after which an ending is due again.
 */
function endBeforeExit(trial, mustWait) {
  const exit = process.exit;
  let due = true;
  let exiting = false;

  async function end() {
    due = false;
    const unmute = mute();
    await trial.end(true);
    unmute();
  }

  /**
   * The agent is stopped as far as that can be done, and the process lives on until the ending is over.
   * @param {Parameters<typeof exit>[0]} code
   */
  function exitLater(code) {
    exiting = true;
    trial.stop();
    process.on("unhandledRejection", () => {});
    if (!process.hasUncaughtExceptionCaptureCallback()) process.setUncaughtExceptionCaptureCallback(() => {});
    void end().then(() => exit(code));
  }

  process.on("beforeExit", () => {
    if (due && (mustWait() || trial.running.size > 0)) void end();
  });

  process.on("exit", () => {
    if (!due) return;
    due = false;
    const unmute = mute();
    trial.end(false);
    unmute();
  });

  process.exit = (...args) => {
    if (!exiting && !(due && mustWait())) return exit(...args);
    if (!exiting) exitLater(args[0] ?? process.exitCode);
    // Nothing after `process.exit()` may run.
    throw new Error("The process is exiting.");
  };
  syncBuiltinESMExports();

  process.on("uncaughtExceptionMonitor", (error) => {
    const isHandled = process.listenerCount("uncaughtException") > 0 || process.hasUncaughtExceptionCaptureCallback();
    // A worker's error belongs to the thread that started it.
    if (isHandled || !isMainThread || !due || !mustWait()) return;
    process.stderr.write(`${inspect(error)}\n`);
    exitLater(1);
  });

  return () => void (due = !exiting);
}

module.exports = { endBeforeExit };
