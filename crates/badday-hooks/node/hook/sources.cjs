// Has badday wrap the functions in a named module's source, and tells it what was loaded.
"use strict";

const { fileURLToPath } = require("node:url");
const { listed, means, split } = require("./selectors.cjs");

/** @typedef {{name: string, selectors: string[]}} Wrapped */

class Sources {
  /** Where an exception's class may be found. @type {Set<string>} */
  packageFiles = new Set();
  #selectors = listed("BADDAY_FUNCTIONS");
  #names = listed("BADDAY_NAMES");
  #peer;
  #onPackageFile;

  /**
   * @param {InstanceType<typeof import("./connection.cjs").Peer>} peer
   * @param {(file: string) => void} [onPackageFile]
   */
  constructor(peer, onPackageFile = (file) => void this.packageFiles.add(file)) {
    this.#peer = peer;
    this.#onPackageFile = onPackageFile;
  }

  /**
   * @param {string} url
   * @param {import("node:module").LoadFnOutput} output
   */
  loaded(url, output) {
    const { source, format } = output;
    // CommonJS is wrapped as it is compiled, after ts-node has checked its types.
    if (!url.startsWith("file:") || source == null || !format?.startsWith("module")) return output;
    const file = fileURLToPath(url);
    if (!this.#isWanted(file)) return output;
    const text = typeof source === "string" ? source : new TextDecoder().decode(source);
    return { ...output, source: this.rewrite(file, text) };
  }

  /**
   * @param {string} file
   * @param {string} source
   * @returns {string}
   */
  rewrite(file, source) {
    if (!this.#isWanted(file) || source.includes("__badday.begin(")) return source;
    const selectors = this.#selectorsOf(file);
    const instrument = source.replace(/^\uFEFF/, "");
    /** @type {{source: string, functions: Wrapped[], others: string[], insertions: [number, number][]}} */
    const reply = this.#peer.ask({ instrument, path: file, selectors });
    for (const module of new Set(selectors.map((each) => split(each)[0]))) {
      this.#peer.notify({ loaded: module, functions: reply.functions, others: reply.others });
    }
    return require("./source-map.cjs").corrected(instrument, reply.source, reply.insertions);
  }

  /** @param {string} file */
  #selectorsOf(file) {
    return this.#selectors.filter((each) => means(split(each)[0], file));
  }

  /** @param {string} file */
  #isWanted(file) {
    if (file.startsWith(`${__dirname}/`)) return false;
    const isNamed = Boolean(process.env.BADDAY_SURVEY) || this.#names.some((each) => means(split(each)[0], file));
    const isInstalled = file.includes("/node_modules/");
    if (isNamed && isInstalled) this.#onPackageFile(file);
    return (isNamed && !isInstalled) || this.#selectorsOf(file).length > 0;
  }
}

module.exports = { Sources };
