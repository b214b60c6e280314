// The named modules that have loaded, and their top-level names.
"use strict";

const { realpathSync } = require("node:fs");
const { EXTENSION, means, split } = require("./selectors.cjs");

class Modules {
  /** @type {Map<string, Map<string, () => unknown>>} */
  readers = new Map();
  #packageFiles;

  /** @param {() => Iterable<string>} packageFiles */
  constructor(packageFiles) {
    this.#packageFiles = packageFiles;
  }

  /**
   * Finds `shop:store.refunds`, with the object that holds it.
   * @param {string} reference
   * @returns {{holder: unknown, value: any}}
   */
  find(reference) {
    const [module, name = ""] = split(reference);
    const [first, ...fields] = name.split(".");
    const files = [...this.readers.keys(), ...this.#packageFiles()].filter((file) => means(module, file));
    if (files.length === 0) throw new Error(`The module ${module} has not been imported`);
    const found = files.flatMap((file) => this.#read(file, first).map((value) => ({ file, value })));
    const own = found.filter(({ file }) => !file.includes("/node_modules/"));
    if (own.some(({ value }) => value !== own[0].value)) {
      throw new Error(`${reference} is in ${own.map(({ file }) => file).join(" and ")}. Give more of its path`);
    }
    if (found.length === 0) throw new Error(`${files[0]} has no top-level name ${first}`);
    let [holder, value] = [undefined, found[0].value];
    for (const field of fields) {
      if (!(field in Object(value))) throw new Error(`${reference} has no field ${field}`);
      [holder, value] = [value, value[field]];
    }
    return { holder, value };
  }

  /** @param {string} reference */
  observe(reference) {
    const { holder, value } = this.find(reference);
    return typeof value === "function" ? value.call(holder) : value;
  }

  /** @param {string} reference */
  errorClass(reference) {
    const Class = reference.includes(":") ? this.find(reference).value : Reflect.get(globalThis, reference);
    if (typeof Class !== "function") throw new Error(`${reference} is no class in Node`);
    return Class;
  }

  /**
   * A list of the value, or an empty one.
   * @param {string} file
   * @param {string} name
   * @returns {any[]}
   */
  #read(file, name) {
    const readers = this.readers.get(file);
    const reader = readers?.get(name);
    if (reader) return [reader()];
    const exports = Object(readers ? require.cache[file]?.exports : require(file));
    return name in exports ? [exports[name]] : [];
  }
}

/**
 * Whether Node was started on this file, whose extension may have been left out.
 * @param {string} file
 */
function isEntry(file) {
  const started = process.argv[1] ?? "";
  if (require.main?.filename === file || file.replace(EXTENSION, "") === started.replace(EXTENSION, "")) return true;
  try {
    return realpathSync(require.resolve(started)) === file;
  } catch {
    return false;
  }
}

module.exports = { Modules, isEntry };
