// Writes a test as a case, and starts the command.
"use strict";

const { spawn } = require("node:child_process");
const { once } = require("node:events");

/** The module under which a test's tools and state are known to badday. */
const MODULE = "tools";
const PROGRESS = /^\d+\/\d+ trials after .*\n/gm;
const CASE_KEYS = ["task", "turns", "goal", "inject", "expected"];
const OWN_KEYS = ["tools", "state", "agent", "setup", "world", "name", "timeout", "out", "flags", "cases"];

/**
 * The case's file, as JSON, which is YAML too. There is none if the test names files.
 * @param {import("./index.d.cts").Case<object>} test
 */
function caseOf(test) {
  const unknown = Object.keys(test).find((key) => ![...CASE_KEYS, ...OWN_KEYS].includes(key));
  if (unknown) throw new TypeError(`\`${unknown}\` is no option. There are: ${[...OWN_KEYS, ...CASE_KEYS].join(", ")}`);
  if (typeof test.agent !== "function") throw new TypeError("`agent` must be a function that takes the task");
  const given = Object.entries(test).filter(([key, value]) => CASE_KEYS.includes(key) && value !== undefined);
  if (test.cases !== undefined) {
    const clash = test.world ? "world" : given[0]?.[0];
    if (clash) throw new TypeError(`\`${clash}\` belongs in the files that \`cases\` names`);
    return undefined;
  }
  const own = Object.keys(test.state ?? {}).map((name) => [name, { function: `${MODULE}:${name}` }]);
  const observe = { ...Object.fromEntries(own), ...Object(test.world?.observe) };
  const world = { ...test.world, functions: [MODULE], ...(Object.keys(observe).length > 0 && { observe }) };
  return JSON.stringify({ folder: process.cwd(), world, ...Object.fromEntries(given) }, null, 2);
}

/** @param {string[]} words */
async function execute(words) {
  const { BADDAY_BINARY: named } = process.env;
  const child = spawn(named || "badday", words, { stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (output += text));
  // A test runner that gives up on a test may exit at once.
  const stop = () => child.kill();
  process.once("exit", stop);
  try {
    const [code, signal] = await once(child, "close");
    output = output.replace(PROGRESS, "");
    return { exitCode: code ?? 3, output: signal ? `${output}\nbadday was ended by ${signal}` : output };
  } catch (cause) {
    const where = named ? `BADDAY_BINARY is ${named}, which cannot be run` : "The `badday` command is not on PATH";
    throw new Error(`${where}. Install the command, and put it on PATH or give its path in BADDAY_BINARY.`, { cause });
  } finally {
    process.off("exit", stop);
  }
}

module.exports = { MODULE, caseOf, execute };
