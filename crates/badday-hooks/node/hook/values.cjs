// Turns values into JSON, and edited JSON back into values of the same types. Reading consumes nothing.
"use strict";

const { EventEmitter } = require("node:events");
const { isDeepStrictEqual, types } = require("node:util");

/** badday reads JSON up to 127 deep. */
const DEEPEST = 100;
/** More than fit in one message. Shared parts can multiply without end. */
const MOST_VALUES = 4_000_000;

/**
 * @param {unknown} value
 * @returns {value is Record<string, any>}
 */
function isObject(value) {
  return typeof value === "object" && value !== null;
}

/**
 * A test runner's sandbox has an `Object` of its own, so the prototype is not compared with ours.
 * @param {unknown} value
 * @returns {value is Record<string, any>}
 */
function isPlain(value) {
  const prototype = isObject(value) && Object.getPrototypeOf(value);
  return prototype !== false && (prototype === null || Object.getPrototypeOf(prototype) === null);
}

/** @param {Uint8Array | string} data */
function digest(data) {
  return {
    bytes: Buffer.byteLength(data),
    sha256: require("node:crypto").createHash("sha256").update(data).digest("hex"),
  };
}

/**
 * Streams, iterators, promises, responses, connections and the like, whose fields say nothing of them.
 * @param {any} value
 */
function isLive(value) {
  if (typeof value.then === "function" || typeof value.next === "function" || Symbol.asyncIterator in value)
    return true;
  return value instanceof EventEmitter || (!isPlain(value) && Object.keys(value).length === 0);
}

/**
 * A copy of such an instance would have methods that throw.
 * @param {object} value
 */
function hasPrivateFields(value) {
  for (let each = Object.getPrototypeOf(value); each; each = Object.getPrototypeOf(each)) {
    if (/\.#|PrivateField|__private/.test(String(each.constructor))) return true;
  }
  return false;
}

/** @param {Map<unknown, unknown>} map */
function hasSimpleKeys(map) {
  const keys = [...map.keys()];
  return keys.every((key) => !isObject(key)) && new Set(keys.map(String)).size === keys.length;
}

class Encoder {
  /** Some part could not be built again from its JSON. */
  opaque = false;
  /** Some part has a type that JSON lacks. */
  typed = false;
  #count = 0;
  /** @type {unknown[]} */
  #within = [];

  /**
   * @param {any} value
   * @returns {any}
   */
  encode(value) {
    if (++this.#count > MOST_VALUES) throw new RangeError("The value is too large to read");
    // Half of a surrogate pair is no JSON that badday reads.
    if (typeof value === "string") return value.toWellFormed();
    if (typeof value === "boolean" || value === null) return value;
    if (typeof value === "number") return Number.isFinite(value) ? value || 0 : String(value);
    if (value === undefined) return null;
    this.typed ||= !isPlain(value) && !Array.isArray(value);
    if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    if (typeof value !== "object") return this.#describe(typeof value === "symbol" ? String(value) : "[Function]");
    if (this.#within.includes(value)) return this.#describe("[Circular]");
    if (this.#within.length >= DEEPEST) return this.#describe("[Object]");
    this.#within.push(value);
    const json = this.#object(value);
    this.#within.pop();
    return json;
  }

  /** @param {any} value */
  #object(value) {
    if (Array.isArray(value) || types.isSet(value)) return Array.from(value, (each) => this.encode(each));
    if (types.isMap(value)) return hasSimpleKeys(value) ? this.#fields([...value]) : this.encode([...value]);
    if (types.isAnyArrayBuffer(value)) return this.#describe(digest(new Uint8Array(value)));
    if (ArrayBuffer.isView(value))
      return this.#describe(digest(new Uint8Array(value.buffer, value.byteOffset, value.byteLength)));
    if (types.isNativeError(value))
      return this.#describe(
        this.#fields([
          ["name", value.name],
          ["message", value.message],
        ]),
      );
    if (types.isRegExp(value) || value instanceof URLSearchParams) return this.#describe(String(value));
    if (typeof value.toJSON === "function") {
      const json = this.encode(value.toJSON());
      return isObject(json) ? this.#describe(json) : json;
    }
    if (isLive(value)) return this.#describe(`[${value.constructor?.name || value[Symbol.toStringTag] || "Object"}]`);
    if (isPlain(value)) return this.#fields(Object.entries(value));
    this.opaque ||= hasPrivateFields(value);
    return this.#fields(Object.keys(value).map((key) => [key, Object.getOwnPropertyDescriptor(value, key)?.value]));
  }

  /** @param {[unknown, unknown][]} entries */
  #fields(entries) {
    return Object.fromEntries(
      entries.filter(([, each]) => isData(each)).map(([key, each]) => [String(key).toWellFormed(), this.encode(each)]),
    );
  }

  /** @param {unknown} description */
  #describe(description) {
    this.opaque = true;
    return description;
  }
}

/** @param {unknown} value */
function isData(value) {
  return value !== undefined && typeof value !== "function";
}

/** @param {unknown} value */
function encode(value) {
  const encoder = new Encoder();
  const json = encoder.encode(value);
  return { json, opaque: encoder.opaque, typed: encoder.typed };
}

/**
 * The value that `json` stands for, with the types of `like`. Parts that are equal are those of `like` itself.
 * @param {any} json
 * @param {any} like
 * @returns {any}
 */
function decode(json, like) {
  if (isDeepStrictEqual(json, encode(like).json)) return like;
  if (json === null || like === null || like === undefined) return json;
  if (!isObject(json)) {
    if (typeof like === "bigint" && /^-?\d+$/.test(String(json))) return BigInt(json);
    // A Date, a URL or a decimal number.
    return typeof like.toJSON === "function" && !isObject(like.toJSON()) ? new like.constructor(json) : json;
  }
  if (Array.isArray(json)) {
    if (!Array.isArray(like) && !types.isSet(like) && !types.isMap(like)) return json;
    const models = [...like];
    const items = json.map((each, index) => decode(each, models[index] ?? models[0]));
    return Array.isArray(like) ? items : types.isSet(like) ? new Set(items) : new Map(items);
  }
  if (types.isMap(like)) {
    const keys = new Map([...like.keys()].map((key) => [String(key), key]));
    return new Map(
      Object.entries(json).map(([key, each]) => [keys.get(key) ?? key, decode(each, like.get(keys.get(key)))]),
    );
  }
  if (!isObject(like) || Symbol.iterator in like || typeof like.toJSON === "function") return json;
  const unseen = Object.entries(Object.getOwnPropertyDescriptors(like)).filter(
    ([, each]) => !each.enumerable || !isData(each.value),
  );
  const fields = Object.entries(json).map(([key, each]) => [key, field(decode(each, like[key]))]);
  return Object.create(Object.getPrototypeOf(like), Object.fromEntries([...unseen, ...fields]));
}

/** @param {unknown} value */
function field(value) {
  return { value, enumerable: true, writable: true, configurable: true };
}

/**
 * Arguments as they are now, for a call that arrives late. Instances may be connections, and are not copied.
 * @param {any} value
 * @param {Map<unknown, unknown>} copies
 * @returns {any}
 */
function copy(value, copies = new Map()) {
  if (copies.has(value)) return copies.get(value);
  // A request that is on its way arrives though its sender gives up.
  if (value instanceof AbortSignal) return new AbortController().signal;
  if (Buffer.isBuffer(value)) return Buffer.from(value);
  if (types.isDate(value)) return new Date(value);
  if (types.isSet(value)) return new Set(value);
  if (types.isMap(value)) return new Map(value);
  if (!isPlain(value) && !Array.isArray(value)) return value;
  const result = Array.isArray(value) ? [] : Object.create(Object.getPrototypeOf(value));
  copies.set(value, result);
  for (const [key, each] of Object.entries(value)) Object.defineProperty(result, key, field(copy(each, copies)));
  return result;
}

module.exports = { copy, decode, digest, encode, isObject, isPlain };
