// One process's part in one trial: reports each call, and does what badday asks.
"use strict";

const { AsyncLocalStorage } = require("node:async_hooks");
const { types } = require("node:util");
const { encodeArguments, replaced, signalIn } = require("./arguments.cjs");
const { Connection, closed } = require("./connection.cjs");
const { callerFrames, describe, fault, withoutOurFrames } = require("./errors.cjs");
const { blocking, settled, waiting } = require("./steps.cjs");
const { copy, decode, digest, encode } = require("./values.cjs");

/**
 * @typedef {import("./arguments.cjs").About} About
 * @typedef {import("./steps.cjs").Outcome} Outcome
 * @typedef {{about: About, args: unknown[], real: (args: unknown[]) => unknown}} Call
 * @typedef {object} Names What a world's `module:Name` stands for. Each throws if there is no such thing.
 * @property {(name: string) => unknown} observe
 * @property {(name: string) => unknown} errorClass
 */
/**
 * @template T
 * @typedef {import("./steps.cjs").Steps<T>} Steps
 */

/** A longer reply is only described, so that the message stays under its limit. */
const MOST_BYTES = 15 << 20;
const MOST_REFUSALS = 100;

/**
 * Set while code runs at badday's request. It collects the wrapped functions that run there.
 * @type {AsyncLocalStorage<Set<string>>}
 */
const inside = new AsyncLocalStorage();

class Trial {
  /** Calls that badday may still ask for. @type {Map<number, Call>} */
  kept = new Map();
  /** Calls and real functions that have not finished. @type {Set<Promise<unknown>>} */
  running = new Set();
  /** For each observer that was read, whether it gave a promise. @type {Map<string, boolean>} */
  observed = new Map();
  /** The functions that turned out to give a promise. @type {Set<string>} */
  #promising = new Set();
  /** What each function last returned, for the types of a reply that it did not make. @type {Map<string, unknown>} */
  #latest = new Map();
  /** The async observers whose first reading is under way. @type {Set<string>} */
  #firstReadings = new Set();
  #stopped = false;
  #refusals = 0;
  #peer;
  #names;

  /**
   * @param {InstanceType<typeof import("./connection.cjs").Peer>} peer
   * @param {Names} names
   */
  constructor(peer, names) {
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
    if (inner) return inner.add(about.name), call.real(args);
    if (about.kind === "generator" || about.kind === "asyncGenerator") return this.#generate(call);
    const isAmongOthers = about.handler === "framework" && this.running.size > 0;
    const waits = about.kind === "async" || isAmongOthers || this.#promising.has(key(about));
    if (this.#stopped && (waits || about.handler === "framework")) return new Promise(() => {});
    if (this.#stopped) return this.#refuse();
    // No write runs before the first reading, and that cannot end while the thread is blocked.
    const [awaited] = waits ? [] : this.#firstReadings;
    if (awaited) return this.#peer.notify({ problem: cannotWait(awaited) }), this.#refuse();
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
   * A generator does its work as it is read, so the call is all of that, and the reply is the list of its items.
   * @param {Call} call
   */
  #generate({ about, args, real }) {
    /** @param {unknown[]} args */
    const collect = async (args) => {
      const items = [];
      for await (const item of /** @type {any} */ (real(args))) items.push(item);
      return items;
    };
    /** @param {unknown} reply */
    const asList = (reply) => (Array.isArray(reply) ? reply : [reply]);
    if (about.kind === "generator") {
      return asList(this.call({ about: { ...about, kind: "sync" }, args, real: (args) => [.../** @type {any} */ (real(args))] }));
    }
    const reply = this.call({ about: { ...about, kind: "async" }, args, real: collect });
    return (async function* () {
      yield* asList(await reply);
    })();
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

    if (ending?.raise) throw this.#fault(ending.raise, frames);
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
      for (let message; (message = yield "message"); ) {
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
  *#run({ about, args, real }, replace, waits) {
    const given = replace ? replaced(about, args, replace) : args;
    /** @type {Set<string>} */
    const inner = new Set();
    let outcome = attempt(inner, () => real(given));
    if ("value" in outcome && types.isPromise(outcome.value)) {
      this.#promising.add(key(about));
      void settled(outcome.value).then(this.#track());
      if (waits) outcome = yield { promise: outcome.value };
    }
    if ("error" in outcome) return { outcome, answer: { raised: describe(outcome.error), inner: [...inner] } };
    this.#latest.set(key(about), outcome.value);
    return { outcome, answer: { ...returned(outcome.value), inner: [...inner] } };
  }

  /**
   * @param {string} name
   * @param {boolean} waits
   * @returns {Steps<object>}
   */
  *#observe(name, waits) {
    let outcome = attempt(new Set(), () => this.#names.observe(name));
    const promise = "value" in outcome && types.isPromise(outcome.value) && outcome.value;
    if (promise && !this.observed.has(name)) this.#firstReadings.add(name);
    this.observed.set(name, Boolean(promise));
    if (promise) {
      void settled(promise);
      outcome = waits && Connection.blockers === 0 ? yield { promise } : { error: new Error(cannotWait(name)) };
    }
    this.#firstReadings.delete(name);
    if ("error" in outcome) return { raised: describe(outcome.error) };
    const { value } = outcome;
    const read = attempt(new Set(), () => {
      const { json, opaque } = encode(value);
      if (opaque && typeof json === "string") throw new Error(`${name} is ${json}, which has no fields to read. Name a function that returns its data`);
      return json;
    });
    return "error" in read ? { raised: describe(read.error) } : read;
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

/**
 * Runs the user's code at badday's request. A lazy query, which runs once it is awaited, becomes a promise.
 * @param {Set<string>} inner
 * @param {() => any} action
 * @returns {Outcome}
 */
function attempt(inner, action) {
  try {
    return inside.run(inner, () => {
      const value = action();
      return { value: typeof value?.then === "function" ? Promise.resolve(value) : value };
    });
  } catch (error) {
    return { error };
  }
}

/** @param {unknown} value */
function returned(value) {
  const read = attempt(new Set(), () => encode(value));
  if ("error" in read) return { returned: "[Object]", opaque: true };
  const { json, opaque, typed } = /** @type {ReturnType<typeof encode>} */ (read.value);
  const text = JSON.stringify(json);
  if (Buffer.byteLength(text) > MOST_BYTES) return { returned: digest(text), opaque: true };
  return { returned: json, opaque, exact: !typed, closed: types.isMap(value) };
}

module.exports = { Trial };
