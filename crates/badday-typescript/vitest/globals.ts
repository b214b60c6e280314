// The few globals of Node that ordinary code uses. Time and chance are simulated, so that each run is the same.

import { show } from "./values.ts";

const START = Date.UTC(2026, 2, 2, 9);
const TIME_FOR_A_TEST = 5000;
const MOST_PRINTED = 2000;

let [now, deadline, lastId, seed, log] = [0, 0, 0, 1, ""];
const timers = new Map<number, { at: number; act: () => void; every?: number }>();

export const printed = () => log;

export function restartDeadline() {
  deadline = now + TIME_FOR_A_TEST;
}

/** Moves the clock on to the next timer. False if there is none before the test's time is up. */
export function fireNextTimer(): boolean {
  const [id, timer] = [...timers].sort(([, a], [, b]) => a.at - b.at)[0] ?? [];
  if (!timer || timer.at > deadline) return false;
  now = timer.at;
  if (timer.every) timer.at += timer.every;
  else timers.delete(id);
  timer.act();
  return true;
}

const schedule =
  (repeats: boolean) =>
  (act: (...args: unknown[]) => void, delay?: number, ...args: unknown[]) => {
    const wait = Math.max(Number(delay) || 0, 1);
    timers.set(++lastId, { at: now + wait, act: () => act(...args), every: repeats ? wait : undefined });
    return lastId;
  };

function print(...values: unknown[]) {
  if (log.length > MOST_PRINTED) return;
  const line = values.map((value) => (typeof value === "string" ? value : show(value))).join(" ");
  log += `${line.slice(0, MOST_PRINTED)}\n`;
}

Math.random = () => (seed = (seed * 48271) % 0x7fffffff) / 0x7fffffff;
Date.now = () => START + now;

Object.assign(globalThis, {
  Date: new Proxy(Date, {
    construct: (real, args, target) => Reflect.construct(real, args.length ? args : [START + now], target),
    apply: (real) => new real(START + now).toString(),
  }),
  performance: { now: () => now },
  setTimeout: schedule(false),
  setInterval: schedule(true),
  clearTimeout: (id: number) => timers.delete(id),
  clearInterval: (id: number) => timers.delete(id),
  console: { log: print, info: print, debug: print, warn: print, error: print },
  process: { env: {} },
  fetch: () => Promise.reject(new TypeError("fetch failed")),
});
