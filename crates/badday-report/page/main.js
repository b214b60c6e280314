// The page as a whole.

const board = el("div.board");
const overall = el("div");
const why = el("div");
const search = /** @type {HTMLInputElement} */ (
  element("input", { type: "search", placeholder: "Filter by case, category or failed check", "aria-label": "Filter" })
);
/** @type {Map<keyof typeof view, HTMLInputElement | HTMLSelectElement>} */
const controls = new Map([["text", search]]);

function redraw() {
  for (const [key, control] of controls) if (control.value !== view[key]) control.value = view[key];
  const suite = run.suites.find(({ name }) => name === view.suite);
  overall.replaceChildren(el("small", suite && `Suite ${suite.name}`), figures(suite?.statistics ?? run.summary.overall));
  board.replaceChildren(grid());
  why.replaceChildren(...causes(filterBy));
}

/** @param {string} text */
function filterBy(text) {
  choose({ text });
  redraw();
  search.focus();
}

/**
 * @param {keyof typeof view} key
 * @param {string} label
 * @param {[value: string, text: string][]} choices
 */
function menu(key, label, choices) {
  const options = choices.map(([value, text]) => element("option", { value }, text));
  const made = /** @type {HTMLSelectElement} */ (element("select", { "aria-label": label }, options));
  controls.set(key, made);
  return made;
}

function filters() {
  const suites = run.suites.flatMap((suite) => suite.name ?? []);
  const largestK = run.cases.reduce((most, each) => Math.max(most, each.statistics.pass_k.length), 0);
  /** @type {(value: string, text?: string) => [string, string]} */
  const choice = (value, text = value) => [value, text];
  const verdicts = [choice("", "All trials"), choice("not_passed", "Not passed"), ...WORST_FIRST.map((verdict) => choice(verdict))];
  const ks = Array.from({ length: Math.max(largestK, run.k) }, (_, at) => choice(String(at + 1), `pass^${at + 1}`));
  const made = element(
    "div.filters",
    { role: "search" },
    search,
    menu("verdict", "Verdict", verdicts),
    suites.length > 1 && menu("suite", "Suite", [choice("", "All suites"), ...suites.map((name) => choice(name))]),
    largestK > 1 && menu("k", "The k of pass^k", ks),
    el("small.legend", intervalBar({ value: 0.7, low: 0.45, high: 0.85 }, 0.95), "pass rate, 95% interval and gate"),
  );
  for (const [key, control] of controls) {
    control.addEventListener("input", () => {
      choose({ [key]: control.value });
      redraw();
    });
  }
  return made;
}

function masthead() {
  const known = new Map(run.conditions);
  const started = known.get("started")?.slice(0, 16).replace("T", " ");
  const commit = known.has("commit") && `commit ${known.get("commit")}${known.get("tree") === "dirty" ? " (dirty)" : ""}`;
  const about = [known.get("command") ?? known.get("agent"), commit, `${started} UTC`].filter(Boolean).join("  ·  ");
  const totals = `${run.totals} (${count(run.summary.overall.trials, "trial")})`;
  const words = el("div", el("h1", sign(run.summary.verdict), run.headline), el("p", totals), el("p.about", `badday  ·  ${about}`));
  return el("header.masthead", words, !run.exploration && overall);
}

function gates() {
  const items = run.suites.flatMap(({ name, gate_results }) =>
    gate_results.map(({ verdict, evidence }) => el("li", sign(verdict), el("span", name !== null && el("b", `${name} `), evidence))),
  );
  return element("ul.gates", { "aria-label": "Gates" }, items);
}

function footer() {
  const conditions = el("dl.conditions", run.conditions.map(([name, value]) => [el("dt", name), el("dd", value)]).flat());
  const keys = [["/", "filter"], ["↑ ↓ ← →", "move between cases"], ["Enter", "open"], ["← →", "step through trials"], ["n", "next trial that did not pass"], ["Esc", "close"]];
  const notes = run.summary.notes.length > 0 && el("section", el("h2", "Notes"), run.summary.notes.map((note) => el("p", note)));
  return [
    el("div.pair", (run.reasons.length > 0 || notes) && el("div", why, notes), el("section", el("h2", "Conditions"), conditions)),
    el("footer", keys.map(([key, does]) => el("span", el("kbd", key), ` ${does}`))),
  ];
}

/**
 * With the focus nowhere, an arrow leads into the grid, unless it is meant to scroll a page that is past it.
 * @param {KeyboardEvent} event
 */
function entersGrid(event) {
  return event.target === document.body && event.key.startsWith("Arrow") && !event.altKey && !event.metaKey && scrollY === 0;
}

function followAddress() {
  readAddress();
  redraw();
  showPanel();
}

document.body.append(
  el("main", masthead(), run.summary.flags.map((flag) => el("p.flag", el("b", "Flag "), flag)), run.exploration ? explorationSections(run.exploration) : gates(), filters(), board, footer()),
  panel,
);
addEventListener("hashchange", followAddress);
addEventListener("keydown", (event) => {
  if (event.key === "/" && !panel.open && event.target !== search) {
    event.preventDefault();
    search.focus();
  } else if (event.key === "Escape" && !panel.open && view.text) {
    filterBy("");
  } else if (event.target === search ? ["Enter", "ArrowDown"].includes(event.key) : entersGrid(event)) {
    event.preventDefault();
    /** @type {HTMLElement | null} */ (board.querySelector(".tile"))?.focus();
  }
});
followAddress();
