// Plays the agent's part in each turn that badday starts.
"use strict";

const { AsyncLocalStorage } = require("node:async_hooks");
const { once } = require("node:events");
const { createInterface } = require("node:readline");
const { setTimeout: sleep } = require("node:timers/promises");
const { inspect, isDeepStrictEqual } = require("node:util");
const { Peer } = require("../hook/connection.cjs");
const { Modules } = require("../hook/modules.cjs");
const { split } = require("../hook/selectors.cjs");
const { Trial } = require("../hook/trial.cjs");
const { encode } = require("../hook/values.cjs");
const { MODULE } = require("./command.cjs");
const { snapshot } = require("./state.cjs");
const { readAbout, wrapTools } = require("./tools.cjs");

/** @typedef {{turn: number, task: string, history: any[], env: Record<string, string>}} Request */

/** How long a tool that outlives its trial is waited for, so that its changes do not fall into the next. */
const PATIENCE_MS = 5000;
/** These would hook the agent's child processes, in which the test's tools do not exist. */
const FOR_COMMANDS = ["BADDAY_HOOK", "NODE_OPTIONS", "PYTHONPATH"];

/** The turn whose agent is running, however late. @type {AsyncLocalStorage<InstanceType<typeof Trial>>} */
const owner = new AsyncLocalStorage();
/** For a call that comes through a queue or a listener that was set up before the turn. @type {InstanceType<typeof Trial> | undefined} */
let current;

/** @type {import("./tools.cjs").Route} */
function route({ real, about }, self, args) {
  const trial = owner.getStore() ?? current;
  return trial && about ? trial.call({ about, args, real: (args) => real.apply(self, args) }) : real.apply(self, args);
}

class Player {
  #test;
  #tools;
  #restore;
  #names = new Modules(() => []);
  /** @type {Map<string, unknown> | undefined} */
  #firstState;
  /** The state at the trial's start, of each name that badday has not yet read. @type {Map<string, unknown>} */
  #unread = new Map();
  /** @type {InstanceType<typeof Peer> | undefined} */
  #peer;
  /** @type {Set<string>} */
  #promising = new Set();
  #turns = Promise.resolve();

  /** @param {import("./index.d.cts").Case<object>} test */
  constructor(test) {
    this.#test = test;
    this.#tools = wrapTools(test.tools, route);
    this.#restore = snapshot(test.state ?? {}, !test.setup);
  }

  /** @param {import("node:net").Socket} socket */
  accept(socket) {
    const over = new AbortController();
    socket.on("close", () => over.abort()).on("error", () => {});
    const lines = createInterface({ input: socket }).on("error", () => {});
    lines.once("line", (line) => {
      this.#turns = this.#turns.then(() => this.#turn(JSON.parse(line), socket, over));
    });
  }

  /** Leaves the state as the test gave it. */
  async finish() {
    await this.#turns;
    this.#restore();
  }

  /**
   * @param {Request} request
   * @param {import("node:net").Socket} socket
   * @param {AbortController} over
   */
  async #turn(request, socket, over) {
    if (over.signal.aborted) return;
    const peer = (this.#peer = new Peer(request.env.BADDAY_HOOK, request.turn > 1 ? this.#peer?.id : undefined));
    const trial = new Trial(
      peer,
      { observe: (name) => this.#observe(name), errorClass: (name) => this.#names.errorClass(name) },
      this.#promising,
    );
    const unset = setVariables(request.env);
    const playing = this.#play(request, peer, trial, over.signal).catch((error) => ({ problem: String(error) }));
    const reply = await Promise.race([playing, once(over.signal, "abort")]);
    trial.stop();
    current = undefined;
    if (!over.signal.aborted)
      socket.end(`${JSON.stringify(reply, (_, it) => (typeof it === "string" ? it.toWellFormed() : it))}\n`);
    over.abort();
    await Promise.race([Promise.all(trial.running), sleep(PATIENCE_MS, null, { ref: false })]);
    unset();
  }

  /**
   * @param {Request} request
   * @param {InstanceType<typeof Peer>} peer
   * @param {InstanceType<typeof Trial>} trial
   * @param {AbortSignal} signal
   */
  async #play({ turn, task, history, env }, peer, trial, signal) {
    const { tools, wrapped } = this.#tools;
    const workdir = env.BADDAY_WORKDIR;
    if (turn === 1) {
      await this.#reset(workdir);
      peer.notify({ started: "node" });
      for (const tool of wrapped) tool.about ??= readAbout(tool, peer);
      peer.notify({
        loaded: MODULE,
        functions: wrapped.map(({ name }) => ({ name, selectors: [MODULE] })),
        others: [],
      });
    }
    signal.throwIfAborted();
    current = trial;
    const acting = owner.run(trial, async () => this.#test.agent(task, { tools, history, signal, workdir }));
    const reply = await acting.then(answer, (error) => ({
      crashed: error instanceof Error ? String(error) : inspect(error),
      trace: inspect(error),
    }));
    // A process of its own would live until the calls that it left behind had finished.
    while (trial.running.size > 0) await Promise.all(trial.running);
    trial.stop();
    await trial.end(true);
    return reply;
  }

  /** @param {string} workdir */
  async #reset(workdir) {
    const { state, setup } = this.#test;
    this.#restore();
    await setup?.({ workdir });
    this.#unread.clear();
    for (const name of Object.keys(state ?? {})) this.#unread.set(name, encode(await this.#read(name)).json);
    const first = (this.#firstState ??= new Map(this.#unread));
    for (const [name, now] of setup ? [] : this.#unread) {
      if (isDeepStrictEqual(now, first.get(name))) continue;
      throw new Error(`\`${name}\` still holds what an earlier trial did. Give a \`setup\` function that resets it`);
    }
  }

  /**
   * badday's first reading comes with the first call, so it cannot tell what the agent did before that.
   * @param {string} reference
   */
  #observe(reference) {
    const name = split(reference)[1] ?? "";
    const [value, atStart] = [this.#read(name), this.#unread.get(name)];
    if (!this.#unread.delete(name)) return value;
    /** @param {unknown} now */
    const unchanged = (now) => {
      if (isDeepStrictEqual(encode(now).json, atStart)) return now;
      throw new Error(
        `\`${name}\` changed, and not through a wrapped tool. Have the agent call the \`tools\` that it is given`,
      );
    };
    return typeof value?.then === "function" ? value.then(unchanged) : unchanged(value);
  }

  /** @param {string} name */
  #read(name) {
    const { state = {} } = this.#test;
    if (!(name in state)) throw new Error(`The test's \`state\` has no ${name}`);
    const value = Reflect.get(state, name);
    return typeof value === "function" ? value.call(state) : value;
  }
}

/** @param {any} given A text, or the result of the `ai` package or of `@openai/agents`. */
async function answer(given) {
  const value = (await (given?.text ?? given?.finalOutput ?? given)) ?? "";
  return { answer: typeof value === "string" ? value : JSON.stringify(encode(value).json) };
}

/**
 * @param {Record<string, string>} variables
 * @returns {() => void} Puts back what was there.
 */
function setVariables(variables) {
  const names = Object.keys(variables).filter((name) => !FOR_COMMANDS.includes(name));
  const before = names.map((name) => /** @type {const} */ ([name, process.env[name]]));
  for (const name of names) process.env[name] = variables[name];
  if (variables.BADDAY_CA) require("../hook/trust.cjs").install();
  return () =>
    before.forEach(([name, value]) => (value === undefined ? delete process.env[name] : (process.env[name] = value)));
}

module.exports = { Player };
