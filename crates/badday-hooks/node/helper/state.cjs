// Puts a test's state back as it was, in the same objects, since the tools hold on to them.
"use strict";

const { types } = require("node:util");
const { isObject, isPlain } = require("../hook/values.cjs");
const { EventEmitter } = require("node:events");

/**
 * @param {object} state
 * @param {boolean} instances Whether the fields of class instances count as data.
 * @returns {() => void} Restores what `state` holds now.
 */
function snapshot(state, instances) {
  /** @type {(() => void)[]} */
  const steps = [];
  // A set takes in what is added while it is walked, and each object only once.
  const found = new Set([state]);
  for (const value of found) {
    const { held, restore } = contents(value, instances || value === state);
    steps.push(restore);
    for (const each of held) if (isObject(each)) found.add(each);
  }
  return () => steps.forEach((restore) => restore());
}

/**
 * @param {object} value
 * @param {boolean} instances
 * @returns {{held: unknown[], restore: () => void}}
 */
function contents(value, instances) {
  if (types.isMap(value) || types.isSet(value)) {
    const entries = [...value.entries()];
    const restore = () => {
      value.clear();
      for (const [key, each] of entries) types.isMap(value) ? value.set(key, each) : value.add(each);
    };
    return { held: entries.flat(), restore };
  }
  if (types.isDate(value)) {
    const time = value.getTime();
    return { held: [], restore: () => value.setTime(time) };
  }
  if (types.isUint8Array(value)) {
    const bytes = Uint8Array.from(value);
    return { held: [], restore: () => value.set(bytes) };
  }
  const isData = isPlain(value) || Array.isArray(value) || (instances && !(value instanceof EventEmitter));
  if (!isData) return { held: [], restore() {} };
  const fields = Object.entries(Object.getOwnPropertyDescriptors(value));
  const restore = () => {
    // All go, so that they come back in their order.
    for (const key of Object.keys(value)) Reflect.deleteProperty(value, key);
    for (const [key, field] of fields) Reflect.defineProperty(value, key, field);
  };
  return {
    held: fields.map(([key, field]) => (field.get && isPlain(value) ? Reflect.get(value, key) : field.value)),
    restore,
  };
}

module.exports = { snapshot };
