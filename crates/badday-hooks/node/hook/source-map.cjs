// Keeps an inline source map true after text was inserted. tsx puts a whole module on one line, so that a stack's
// line numbers depend on its columns.
"use strict";

const INLINE = /(?<=\/\/# sourceMappingURL=data:application\/json;(?:charset=utf-8;)?base64,)[\w+/=]+/;
const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
/** A segment's first number, which is its distance from the segment before it. */
const FIRST_NUMBER = /(?<=^|,)[g-z0-9+/]*[A-Za-f]/g;

/** @param {string} digits */
function read(digits) {
  const number = [...digits].reduceRight((sum, digit) => sum * 32 + (DIGITS.indexOf(digit) % 32), 0);
  return number % 2 ? -(number >> 1) : number >> 1;
}

/** @param {number} number */
function write(number) {
  let digits = "";
  for (let rest = number < 0 ? 1 - 2 * number : 2 * number; rest > 0 || !digits; rest >>= 5) {
    digits += DIGITS[(rest % 32) + (rest >= 32 ? 32 : 0)];
  }
  return digits;
}

/**
 * @param {string} before
 * @param {string} after
 * @param {[number, number][]} insertions The offset in `before` and the length of each, in order.
 */
function corrected(before, after, insertions) {
  return after.replace(INLINE, (encoded) => {
    let map;
    try {
      map = JSON.parse(Buffer.from(encoded, "base64").toString());
    } catch {
      // Node ignores such a map too.
    }
    if (typeof map?.mappings !== "string") return encoded;
    let [lineStart, next] = [0, 0];
    const lines = map.mappings.split(";").map((/** @type {string} */ line) => {
      while (insertions[next]?.[0] < lineStart) next++;
      let offset = lineStart;
      lineStart = before.indexOf("\n", lineStart) + 1 || Infinity;
      return line.replace(FIRST_NUMBER, (digits) => {
        let distance = read(digits);
        for (offset += distance; insertions[next]?.[0] <= offset;) distance += insertions[next++][1];
        return write(distance);
      });
    });
    return Buffer.from(JSON.stringify({ ...map, mappings: lines.join(";") })).toString("base64");
  });
}

module.exports = { corrected };
