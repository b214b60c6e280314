// The run's data. These files are joined into one script, in the order that `src/html/mod.rs` gives.

/** @type {Verdict[]} */
const WORST_FIRST = ["fail", "error", "inconclusive", "pass"];

/** @type {Run} */
const run = JSON.parse(document.getElementById("index")?.textContent ?? "");
const allCases = [...run.cases, ...(run.baseline?.cases ?? [])];
for (const part of document.querySelectorAll(".rows")) {
  for (const [index, row] of JSON.parse(part.textContent ?? "")) allCases[index].trials.push(row);
}
for (const each of allCases) each.trials.sort((a, b) => a[0] - b[0]);

/** @param {Case} each */
function categoriesOf(each) {
  return each.categories.length ? each.categories : ["happy_path"];
}

/** @param {Row} row */
function causesOf([, , , , causes]) {
  return causes === null ? [] : run.causes[causes];
}

/**
 * The first trial with the worst verdict.
 * @param {Row[]} rows
 */
function worstOf(rows) {
  return WORST_FIRST.map((verdict) => rows.find((row) => row[1] === verdict)).find(Boolean);
}

/** @type {Map<number, Promise<string[]>>} */
const unpacked = new Map();

/**
 * @param {[number, number]} place
 * @returns {Promise<Trial>}
 */
async function loadTrial([bundle, line]) {
  const lines = unpacked.get(bundle) ?? unpack(document.querySelectorAll(".bundle")[bundle].textContent ?? "");
  unpacked.set(bundle, lines);
  return parseLine(await lines, line);
}

/**
 * A large value has a line of its own, and `{"$": LINE}` stands for it.
 * @param {string[]} lines
 * @param {number} index
 * @returns {any}
 */
function parseLine(lines, index) {
  return JSON.parse(lines[index], (_, value) => (value?.$ === undefined ? value : parseLine(lines, value.$)));
}

/** @param {string} base64 */
async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return (await new Response(stream).text()).split("\n");
}
