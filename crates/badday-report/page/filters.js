// The filters: what they let through, their controls, and the tally of causes that leads to one.

const MOST_CAUSES = 25;

const search = /** @type {HTMLInputElement} */ (
  element("input", { type: "search", placeholder: "Filter by case, category or failed check", "aria-label": "Filter" })
);
/** @type {Map<keyof View, HTMLSelectElement>} */
const menus = new Map();

/** @param {string} text */
function plain(text) {
  return text.toLowerCase().replace(/[_\s]+/g, " ").trim();
}

const categoryNamed = new Map(run.summary.categories.map(({ name }) => [plain(name), name]));
const causeNamed = new Map([
  ...run.checks.map((name) => /** @type {const} */ ([plain(name), `${name} failed`])),
  ...run.causes.flat().map((cause) => /** @type {const} */ ([plain(cause), cause])),
]);

/**
 * What the filters ask for. A category or a check that is typed means exactly that, unless it is in quotes.
 * @returns {Query}
 */
function query() {
  /** @type {Query} */
  const sought = { categories: [view.category].filter(Boolean), causes: [view.cause].filter(Boolean), words: [] };
  const isName = categoryNamed.has(plain(view.text)) || causeNamed.has(plain(view.text));
  for (const term of (isName ? [view.text] : (view.text.match(/"[^"]*"?|\S+/g) ?? [])).map(plain)) {
    const [category, cause] = [categoryNamed.get(term), causeNamed.get(term)];
    if (category) sought.categories.push(category);
    else if (cause) sought.causes.push(cause);
    else sought.words.push(term.replace(/^"|"$/g, ""));
  }
  return sought;
}

/** @param {Case} each */
function isInChosenSuite(each) {
  return !view.suite || each.suites.includes(view.suite);
}

/**
 * The trials of a case that the filters let through, or null if they hide the case.
 * @param {Case} each
 * @param {Query} sought
 * @returns {Row[] | null}
 */
function visibleTrials(each, { categories, causes, words }) {
  if (!isInChosenSuite(each) || !categories.every((name) => categoriesOf(each).includes(name))) return null;
  const about = [each.name, each.description, each.world, ...categoriesOf(each)].map(plain).join("\n");
  const elsewhere = words.filter((word) => !about.includes(word));
  if (!elsewhere.length && !causes.length && !view.verdict) return each.trials;
  const hasVerdict = (/** @type {Verdict} */ verdict) =>
    view.verdict === "not_passed" ? verdict !== "pass" : !view.verdict || verdict === view.verdict;
  const hasCauses = (/** @type {string[]} */ own) =>
    causes.every((cause) => own.includes(cause)) && elsewhere.every((word) => own.some((cause) => plain(cause).includes(word)));
  const rows = each.trials.filter((row) => hasVerdict(row[1]) && hasCauses(causesOf(row)));
  return rows.length ? rows : null;
}

/** @param {Partial<View>} changes */
function filterBy(changes) {
  addEntry(changes);
  redraw();
}

/**
 * @param {keyof View} key
 * @param {string} label
 * @param {string[][]} choices Each is a value, and its text if that is another.
 */
function menu(key, label, choices) {
  const options = choices.map(([value, text = value]) => element("option", { value }, text));
  const made = /** @type {HTMLSelectElement} */ (element("select", { "aria-label": label }, options));
  made.addEventListener("input", () => filterBy({ [key]: made.value }));
  made.hidden = choices.length < (key === "cause" || key === "k" ? 2 : 3);
  menus.set(key, made);
  return made;
}

function filters() {
  const largestK = run.cases.reduce((most, each) => Math.max(most, each.statistics.pass_k.length), 0);
  const ks = Array.from({ length: Math.max(largestK, run.k) }, (_, at) => [String(at + 1), `pass^${at + 1}`]);
  const commonest = tallyCauses(run.cases).slice(0, MOST_CAUSES);
  const made = element(
    "div.filters",
    { role: "search" },
    search,
    menu("verdict", "Verdict", [["", "All trials"], ["not_passed", "Not passed"], ...WORST_FIRST.map((verdict) => [verdict])]),
    menu("category", "Category", [["", "All categories"], ...run.summary.categories.map(({ name }) => [name, plain(name)])]),
    menu("cause", "Failed check or other cause", [["", "All causes"], ...commonest.map(([cause]) => [cause])]),
    menu("suite", "Suite", [["", "All suites"], ...run.suites.flatMap(({ name }) => (name === null ? [] : [[name]]))]),
    menu("k", "The k of pass^k", largestK > 1 ? ks : [[String(run.k)]]),
    el("small.legend", intervalBar({ value: 0.7, low: 0.45, high: 0.85 }, 0.95), "pass rate, 95% interval and gate"),
  );
  search.addEventListener("input", () => {
    (isTyping ? amendEntry : addEntry)({ text: search.value });
    isTyping = true;
    redraw();
  });
  search.addEventListener("blur", () => (isTyping = false));
  return made;
}

/** A value that a link gave is shown even if this run has no such choice, so that no filter is hidden. */
function showFilters() {
  if (search.value !== view.text) search.value = view.text;
  for (const [key, control] of menus) {
    if (![...control.options].some(({ value }) => value === view[key])) {
      control.append(element("option", { value: view[key] }, view[key]));
      control.hidden = false;
    }
    control.value = view[key];
  }
}

/**
 * The commonest first.
 * @param {Case[]} cases
 */
function tallyCauses(cases) {
  /** @type {Map<string, {trials: number, cases: Set<Case>}>} */
  const tallies = new Map();
  for (const each of cases) {
    for (const cause of each.trials.flatMap(causesOf)) {
      const { trials, cases } = tallies.get(cause) ?? { trials: 0, cases: new Set() };
      tallies.set(cause, { trials: trials + 1, cases: cases.add(each) });
    }
  }
  return [...tallies].sort(([, a], [, b]) => b.trials - a.trials);
}

/** Why the trials of the chosen suite did not pass. */
function causeList() {
  const tallies = tallyCauses(run.cases.filter(isInChosenSuite));
  const show = (/** @type {string} */ cause) => {
    filterBy({ ...NO_FILTERS, suite: view.suite, cause });
    menus.get("cause")?.focus();
  };
  const rows = tallies.slice(0, MOST_CAUSES).map(([cause, { trials, cases }]) =>
    el("li", button(cause, () => show(cause), ".link"), el("small", `${count(trials, "trial")} in ${count(cases.size, "case")}`)),
  );
  const rest = tallies.length > MOST_CAUSES && el("li.quiet", `and ${count(tallies.length - MOST_CAUSES, "rarer cause")}`);
  return rows.length ? [el("section", el("h2", "Why trials did not pass"), el("ul.causes", rows, rest))] : [];
}
