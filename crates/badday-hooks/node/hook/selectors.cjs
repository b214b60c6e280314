// Says which files a module's name in a world stands for.
"use strict";

const EXTENSION = /\.[cm]?[jt]sx?$/;
const COMPILED = ["dist", "build", "out", "lib"];

/**
 * `shop:refund` is the module `shop` and the name `refund`.
 * @param {string} selector
 * @returns {[string, string | undefined]}
 */
function split(selector) {
  const colon = selector.lastIndexOf(":");
  return colon < 0 ? [selector, undefined] : [selector.slice(0, colon), selector.slice(colon + 1)];
}

/** @param {string} path */
function segments(path) {
  const all = path.replace(EXTENSION, "").split(/[/\\]/);
  return all.filter((each) => !["", ".", ".."].includes(each));
}

/**
 * A name matches the end of a path, whatever the extension, and a folder stands for its index. In node_modules it
 * must start with the package, and a package alone stands for all of its files.
 * @param {string} module
 * @param {string} file
 */
function means(module, file) {
  const [wanted, path] = [segments(module), segments(file)];
  if (!EXTENSION.test(file) || wanted.length === 0) return false;
  /** @param {string[]} have @param {string[]} ending */
  const endsWith = (have, ending) =>
    ending.every((part, index) => {
      const other = have[have.length - ending.length + index];
      return part === other || (part === "src" && COMPILED.includes(other));
    });
  /** @param {string[]} ending */
  const matches = (ending) => endsWith(path, ending) || endsWith(path, [...ending, "index"]);

  const installed = path.lastIndexOf("node_modules") + 1;
  if (installed === 0 || wanted.includes("node_modules")) return matches(wanted);
  const length = path[installed]?.startsWith("@") ? 2 : 1;
  const isPackage =
    !/^[./]/.test(module) && path.slice(installed, installed + length).join() === wanted.slice(0, length).join();
  return isPackage && (wanted.length === length ? !EXTENSION.test(module) : matches(wanted.slice(length)));
}

/**
 * @param {"BADDAY_FUNCTIONS" | "BADDAY_NAMES"} variable
 * @returns {string[]}
 */
function listed(variable) {
  return JSON.parse(process.env[variable] || "[]");
}

module.exports = { EXTENSION, listed, means, split };
