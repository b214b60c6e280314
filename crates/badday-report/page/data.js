// The run's data. These files are joined into one script, in the order that `report/html/mod.rs` gives.

/**
 * @typedef {"pass" | "fail" | "error" | "inconclusive"} Verdict
 * @typedef {{value: number, low: number, high: number}} Estimate
 * @typedef {{
 *   cases: number, trials: number, passes: number, pass_rate: Estimate | null, pass_k: number[],
 *   drop: Estimate | null, latency_ms: {p50: number, p90: number, p95: number, p99: number, max: number} | null,
 *   tokens: {input: number, output: number, trials: number} | null,
 * }} Statistics
 * @typedef {[number: number, verdict: Verdict, ms: number, tokens: number | null, reason: number | null,
 *   place: [bundle: number, line: number] | null]} Row
 * @typedef {{
 *   name: string, description: string, file: string, world: string, suites: string[], categories: string[],
 *   turns: string[], verdict: Verdict | null, least_rate: number | null, statistics: Statistics,
 *   rerun: string | null, trials: Row[],
 * }} Case
 * @typedef {Statistics & {name: string}} Category
 * @typedef {"survived" | "failed" | "undecided" | "not_reached" | "not_tried" | "does_not_apply"} PointOutcome
 * @typedef {{fate: PointOutcome, case: string | null}} Cell
 * @typedef {{
 *   title: string, remedy: string, faults: string[], evidence: string, case: string, file: string, tools: string[],
 *   others: string[],
 * }} Finding
 * @typedef {{
 *   halted: string | null, goal: string | null, findings: Finding[],
 *   map: {faults: string[], tools: {name: string, cells: Cell[]}[]},
 * }} Exploration
 * @typedef {{
 *   exploration: Exploration | null, finding_rates: string[],
 *   headline: string, totals: string, k: number, conditions: [string, string][], cases: Case[], reasons: string[],
 *   summary: {verdict: Verdict | null, flags: string[], notes: string[], overall: Statistics, categories: Category[]},
 *   suites: {name: string | null, gate_results: {verdict: Verdict | null, evidence: string}[], statistics: Statistics}[],
 * }} Run
 *
 * @typedef {{mark: string, is_inner: boolean, text: string}} DiffLine
 * @typedef {{
 *   number: number, arrived: number, tool: string, args: string, faults: string[], told: string,
 *   is_read: boolean, was_told_ok: boolean, really: string | null, was_misled: boolean, then: string | null,
 *   full: {args: string | null, reply: string | null, upstream: string[], changes: DiffLine[], foreign: DiffLine[]} | null,
 * }} Call
 * @typedef {{
 *   name: string, verdict: Verdict, evidence: string, calls: number[], implied: boolean, line: [number, string] | null,
 * }} Check
 * @typedef {{
 *   reason: string | null, checks: Check[], unfired: string[], calls: Call[], stderr: string,
 *   diff: DiffLine[] | null, outside: DiffLine[],
 *   turns: {prompt: string, answer: string, ended: number}[], at_model: [calls: number, what: string][],
 * }} Trial
 */

/** @type {Run} */
const run = JSON.parse(document.getElementById("index")?.textContent ?? "");
for (const part of document.querySelectorAll(".rows")) {
  for (const [index, row] of JSON.parse(part.textContent ?? "")) run.cases[index].trials.push(row);
}
for (const each of run.cases) each.trials.sort((a, b) => a[0] - b[0]);

/** What the reader has chosen. It is kept in the address, so a link leads to the same view. */
const view = { text: "", verdict: "", suite: "", k: String(run.k), case: "", trial: "", call: "" };
const defaultView = { ...view };
const viewKeys = /** @type {(keyof typeof view)[]} */ (Object.keys(view));

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const key of viewKeys) view[key] = given.get(key) ?? defaultView[key];
}

/** @param {Partial<typeof view>} changes */
function addressWith(changes) {
  const wanted = { ...view, ...changes };
  const changed = viewKeys.filter((key) => wanted[key] !== defaultView[key]);
  return `#${new URLSearchParams(changed.map((key) => [key, wanted[key]]))}`;
}

/**
 * @param {Partial<typeof view>} changes
 * @param {"replaceState" | "pushState"} how With `pushState`, the browser's Back undoes it.
 */
function choose(changes, how = "replaceState") {
  Object.assign(view, changes);
  try {
    history[how](null, "", addressWith({}));
  } catch {
    // A CI system may show the page in a frame that has no address of its own.
  }
}

/** @param {Case} each */
function isInChosenSuite(each) {
  return !view.suite || each.suites.includes(view.suite);
}

/** @param {Case} each */
function categoriesOf(each) {
  return each.categories.length ? each.categories : ["happy_path"];
}

/**
 * The trials of a case that the filters let through, or null if they hide the case.
 * @param {Case} each
 * @returns {Row[] | null}
 */
function visibleTrials(each) {
  if (!isInChosenSuite(each)) return null;
  const plain = (/** @type {string} */ text) => text.toLowerCase().replaceAll("_", " ");
  const about = plain([each.name, each.description, each.world, ...categoriesOf(each)].join("\n"));
  const sought = view.text.split(/\s+/).map(plain).filter((word) => !about.includes(word));
  if (!sought.length && !view.verdict) return each.trials;
  const hasVerdict = (/** @type {Verdict} */ verdict) =>
    view.verdict === "not_passed" ? verdict !== "pass" : !view.verdict || verdict === view.verdict;
  const hasWords = (/** @type {number | null} */ reason) =>
    sought.every((word) => reason !== null && plain(run.reasons[reason]).includes(word));
  const rows = each.trials.filter(([, verdict, , , reason]) => hasVerdict(verdict) && hasWords(reason));
  return rows.length ? rows : null;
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
  return JSON.parse((await lines)[line]);
}

/** @param {string} base64 */
async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return (await new Response(stream).text()).split("\n");
}
