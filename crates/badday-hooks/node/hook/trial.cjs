// One process's part in one trial: reports each call, and does what badday asks.
"use strict";

const { encodeArguments, signalIn } = require("./arguments.cjs");
const { Connection, closed } = require("./connection.cjs");
const { callerFrames, describe, fault, withoutOurFrames } = require("./errors.cjs");
const { generate } = require("./generators.cjs");
const { attempt, inside, meet, promiseIn, reading, result, start } = require("./requests.cjs");
const { blocking, settled, waiting } = require("./steps.cjs");
const { copy, decode } = require("./values.cjs");

/**
 * @typedef {import("./arguments.cjs").About} About
 * @typedef {import("./steps.cjs").Outcome} Outcome
 * @typedef {import("./requests.cjs").Call} Call
 * @typedef {{has(name: string): boolean, add(name: string): void}} Promising
 * @typedef {object} Names What a world's `module:Name` stands for. Each throws if there is no such thing.
 * @property {(name: string) => unknown} observe
 * @property {(name: string) => unknown} errorClass
 */
/**
 * @template T
 * @typedef {import("./steps.cjs").Steps<T>} Steps
 */

const MOST_REFUSALS = 100;

class Trial {
  /** Calls that badday may still ask for. @type {Map<number, Call>} */
  kept = new Map();
  /** Calls and real functions that have not finished. @type {Set<Promise<unknown>>} */
  running = new Set();
  /** For each observer that was read, whether it gave a promise. @type {Map<string, boolean>} */
  observed = new Map();
  /** What each function last returned, for the types of a reply that it did not make. @type {Map<string, unknown>} */
  #latest = new Map();
  /** The async observers whose first reading is under way. @type {Set<string>} */
  #firstReadings = new Set();
  #stopped = false;
  #refusals = 0;
  #peer;
  #names;
  #promising;

  /**
   * @param {InstanceType<typeof import("./connection.cjs").Peer>} peer
   * @param {Names} names
   * @param {Promising} promising The functions that have given a promise, in any trial. A fault that keeps one from
   *   running must reject, and not throw.
   */
  constructor(peer, names, promising) {
    this.#promising = promising;
    this.#peer = peer;
    this.#names = names;
  }

  /** No further call runs. One that can wait does so for ever, which also stops a loop of retries. */
  stop() {
    this.#stopped = true;
  }

  /**
   * @param {Call} call
   * @returns {unknown}
   */
  call(call) {
    const { about, args } = call;
    const inner = inside.getStore();
    if (inner) return (inner.add(about.name), call.real(args));
    if (about.kind === "generator" || about.kind === "asyncGenerator") return generate(call, (each) => this.call(each));
    const isAmongOthers = about.handler === "framework" && this.running.size > 0;
    const waits = about.kind === "async" || isAmongOthers || this.#promising.has(key(about));
    if (this.#stopped && (waits || about.handler === "framework")) return new Promise(() => {});
    if (this.#stopped) return this.#refuse();
    // No write runs before the first reading, and that cannot end while the thread is blocked.
    const [awaited] = waits ? [] : this.#firstReadings;
    if (awaited) return (this.#peer.notify({ problem: cannotWait(awaited) }), this.#refuse());
    const connection = this.#peer.open({ call: about.name, module: about.module, args: encodeArguments(about, args) });
    return (waits ? waiting : blocking)(connection, this.#converse(connection, call, waits));
  }

  /**
   * Ends the turn. With `waits` the result is a promise.
   * @param {boolean} waits
   */
  end(waits) {
    const connection = this.#peer.open({ ending: true });
    return (waits ? waiting : blocking)(connection, this.#serve(connection, undefined, waits));
  }

  /**
   * @param {InstanceType<typeof Connection>} connection
   * @param {Call} call
   * @param {boolean} waits
   * @returns {Steps<unknown>}
   */
  *#converse(connection, call, waits) {
    const frames = callerFrames();
    const signal = signalIn(call.args);
    const hangUp = () => connection.close();
    signal?.addEventListener("abort", hangUp);
    const finish = this.#track();
    const { ending, outcome } = yield* this.#serve(connection, call, waits || call.about.handler === "framework");
    finish();
    signal?.removeEventListener("abort", hangUp);

    if (ending?.raise) {
      const error = this.#fault(ending.raise, frames);
      // A plain function's promise is rejected past its `catch`.
      if (call.about.catches && !this.#promising.has(key(call.about))) return meet(call, error);
      throw error;
    }
    if (ending && "return" in ending) return decode(ending.return, this.#latest.get(key(call.about)));
    // A function that was given the signal says in its own way that it gave up.
    if (outcome && "error" in outcome && (ending?.done || signal?.aborted)) throw withoutOurFrames(outcome.error);
    if (outcome && "value" in outcome && ending?.done) return outcome.value;
    if (signal?.aborted) throw signal.reason;
    return this.#refuse();
  }

  /** Fails a call that comes after the trial. A loop that retries it for ever, and never yields, is given no more errors. */
  #refuse() {
    if (++this.#refusals > MOST_REFUSALS) return new Promise(() => {});
    throw withoutOurFrames(closed());
  }

  /** Counts something as running until the result is called. */
  #track() {
    let finish = () => {};
    const finished = new Promise((resolve) => (finish = () => resolve(this.running.delete(finished))));
    this.running.add(finished);
    return finish;
  }

  /**
   * Answers requests until the conversation ends.
   * @param {InstanceType<typeof Connection>} connection
   * @param {Call | undefined} call
   * @param {boolean} waits Whether the caller can take a promise.
   * @returns {Steps<{ending?: import("./connection.cjs").Message, outcome?: Outcome}>}
   */
  *#serve(connection, call, waits) {
    /** @type {Outcome | undefined} */
    let outcome;
    try {
      for (let message; (message = yield "message");) {
        if (call && "run" in message) {
          const ran = yield* this.#run(call, message.replace, true);
          waits ||= this.#promising.has(key(call.about));
          outcome = ran.outcome;
          connection.send(ran.answer);
        } else if (call && "keep" in message) {
          this.kept.set(message.keep, { ...call, args: copy(call.args) });
        } else if ("rerun" in message) {
          const kept = this.kept.get(message.rerun);
          if (!kept) throw new Error(`call ${message.rerun} was not kept`);
          this.kept.delete(message.rerun);
          connection.send((yield* this.#run(kept, message.replace, waits)).answer);
        } else if ("observe" in message) {
          connection.send(yield* this.#observe(message.observe, waits));
        } else {
          return { ending: message, outcome };
        }
      }
    } catch (error) {
      this.#peer.notify({ problem: describe(error).message });
    } finally {
      connection.close();
    }
    return { outcome };
  }

  /**
   * @param {Call} call
   * @param {{pointer: string, value: unknown} | undefined} replace
   * @param {boolean} waits
   * @returns {Steps<{outcome: Outcome, answer: object}>}
   */
  *#run(call, replace, waits) {
    /** @type {Set<string>} */
    const inner = new Set();
    let outcome = start(call, replace, inner);
    const promise = promiseIn(outcome);
    if (promise) {
      if (call.about.kind === "sync") this.#promising.add(key(call.about));
      void settled(promise).then(this.#track());
      if (waits) outcome = yield { promise };
    }
    if ("value" in outcome) this.#latest.set(key(call.about), outcome.value);
    return { outcome, answer: { ...result(outcome), inner: [...inner] } };
  }

  /**
   * @param {string} name
   * @param {boolean} waits
   * @returns {Steps<object>}
   */
  *#observe(name, waits) {
    let outcome = attempt(() => this.#names.observe(name));
    const promise = promiseIn(outcome);
    if (promise && !this.observed.has(name)) this.#firstReadings.add(name);
    this.observed.set(name, Boolean(promise));
    if (promise) {
      void settled(promise);
      outcome = waits && Connection.blockers === 0 ? yield { promise } : { error: new Error(cannotWait(name)) };
    }
    this.#firstReadings.delete(name);
    return reading(outcome);
  }

  /**
   * @param {Parameters<typeof fault>[0] & {class?: string}} raise
   * @param {string} frames
   */
  #fault(raise, frames) {
    try {
      return fault(raise, frames, raise.class && this.#names.errorClass(raise.class));
    } catch (error) {
      this.#peer.notify({ problem: describe(error).message });
      return withoutOurFrames(closed());
    }
  }
}

/** @param {string} observer */
function cannotWait(observer) {
  return `${observer} is async, and a synchronous tool cannot wait for it. Make the observer synchronous, or the tool async`;
}

/** @param {About} about */
function key({ module, name }) {
  return `${module}:${name}`;
}

module.exports = { Trial };
