// Runs or explores an agent from a test, in the test's own process.
"use strict";

const { randomUUID } = require("node:crypto");
const { once } = require("node:events");
const { existsSync } = require("node:fs");
const { mkdtemp, rm, writeFile } = require("node:fs/promises");
const { createServer } = require("node:net");
const { tmpdir } = require("node:os");
const { join, resolve } = require("node:path");
const { caseOf, execute } = require("./command.cjs");
const { Player } = require("./player.cjs");

/**
 * @typedef {import("./index.d.cts").Case<object>} Case
 * @typedef {import("./index.d.cts").Result} Result
 */

class BaddayError extends Error {
  name = "BaddayError";

  /** @param {Result} result */
  constructor(result) {
    const { output, report } = result;
    super(`\n${output.trimEnd()}${report && !output.includes(report) ? `\n\nThe report: ${report}` : ""}`);
    this.result = result;
    // Test runners would print the output a second time.
    Object.defineProperty(this, "result", { enumerable: false });
  }
}

/** Tests may share their state and `process.env`, so they take turns. @type {Promise<unknown>} */
let previous = Promise.resolve();

/**
 * @param {"run" | "explore"} command
 * @param {Case} test
 */
async function check(command, test) {
  const playing = previous.then(() => play(command, test));
  previous = playing.catch(() => {});
  const result = await playing;
  if (result.exitCode !== 0) throw new BaddayError(result);
  return result;
}

/**
 * @param {"run" | "explore"} command
 * @param {Case} test
 * @returns {Promise<Result>}
 */
async function play(command, test) {
  const text = caseOf(test);
  const player = new Player(test);
  const folder = await mkdtemp(join(tmpdir(), "badday-"));
  const server = createServer((socket) => player.accept(socket));
  try {
    const file =
      test.cases ?? join(folder, `${(test.name ?? "agent").replace(/[^\p{L}\p{N}-]+/gu, "_").slice(0, 60)}.yaml`);
    if (text) await writeFile(file, text);
    const socket = join(folder, "agent");
    await once(server.listen(socket), "listening");

    const time = new Date().toISOString().replace(/[-:]|\..*/g, "");
    const out = resolve(test.out ?? join(".badday", "runs", `${time}-${randomUUID().slice(0, 8)}`));
    const timeout = test.timeout === undefined ? [] : ["--timeout", String(test.timeout)];
    const ended = await execute([
      command,
      resolve(file),
      "--agent-socket",
      socket,
      "--out",
      out,
      ...timeout,
      ...(test.flags ?? []),
    ]);
    const report = join(out, "report.html");
    return { ...ended, out, report: ended.exitCode !== 2 && existsSync(report) ? report : undefined };
  } finally {
    server.close();
    await player.finish();
    await rm(folder, { recursive: true, force: true });
  }
}

/** @param {Case} test */
function explore(test) {
  return check("explore", test);
}

/** @param {Case} test */
function run(test) {
  return check("run", test);
}

module.exports = { BaddayError, explore, run };
