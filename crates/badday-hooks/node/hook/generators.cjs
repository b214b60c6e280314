// A generator does its work as it is read. So the call is all of that work, and the reply is the list of its items.
"use strict";

/** @typedef {import("./requests.cjs").Call} Call */

/** @param {unknown} reply A case may give one item in place of a list. */
function items(reply) {
  return Array.isArray(reply) ? reply : [reply];
}

/** @param {any} generator */
async function collect(generator) {
  const all = [];
  for await (const item of generator) all.push(item);
  return all;
}

/**
 * @param {Call} call
 * @param {(call: Call) => unknown} make Makes a call to an ordinary function.
 */
function generate({ about, args, real }, make) {
  if (about.kind === "generator") {
    return items(make({ about: { ...about, kind: "sync" }, args, real: (args) => Array.from(Object(real(args))) }));
  }
  const reply = make({ about: { ...about, kind: "async" }, args, real: (args) => collect(real(args)) });
  return (async function* () {
    yield* items(await reply);
  })();
}

module.exports = { generate };
