// The page as a whole.

const board = el("div.board");
const overall = el("div");
const why = el("div");

function redraw() {
  showFilters();
  const suite = run.suites.find(({ name }) => name === view.suite);
  overall.replaceChildren(el("small", suite && `Suite ${suite.name}`), figures(suite?.statistics ?? run.summary.overall));
  board.replaceChildren(grid());
  why.replaceChildren(...causeList());
}

function masthead() {
  const totals = `${run.totals} (${count(run.summary.overall.trials, "trial")})`;
  const words = el("div", el("h1", sign(run.summary.verdict), run.headline), el("p", totals), el("p.about", `badday  ·  ${aboutRun(run.conditions)}`));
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
  const keys = [["/", "filter"], ["↑ ↓ ← →", "move between cases"], ["Enter", "open"], ["← →", "step through trials"], ["n", "next trial that did not pass"], ...(run.baseline ? [["b", "baseline or this run"]] : []), ["Esc", "close"]];
  const notes = run.summary.notes.length > 0 && el("section", el("h2", "Notes"), run.summary.notes.map((note) => el("p", note)));
  return [
    el("div.pair", (run.cases.some((each) => each.statistics.passes < each.trials.length) || notes) && el("div", why, notes), el("section", el("h2", "Conditions"), conditions)),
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
  const filtered = addressWith(NO_CASE);
  readAddress();
  // The grid stays as it is if it can, and so the focus can return to its tile.
  if (addressWith(NO_CASE) !== filtered || !board.hasChildNodes()) redraw();
  showPanel();
}

document.body.append(
  el(
    "main",
    masthead(),
    run.summary.flags.map(flag),
    run.exploration ? explorationSections(run.exploration) : gates(),
    run.baseline && baselineSection(run.baseline),
    filters(),
    board,
    footer(),
  ),
  panel,
);
addEventListener("popstate", followAddress);
addEventListener("keydown", (event) => {
  // The panel opens only once its trial is unpacked, and a key may come before that.
  if (view.case) {
    onPanelKey(event);
  } else if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  } else if (event.key === "Escape" && view.text) {
    event.preventDefault();
    filterBy({ text: "" });
    search.focus();
  } else if (event.target === search ? ["Enter", "ArrowDown"].includes(event.key) : entersGrid(event)) {
    event.preventDefault();
    /** @type {HTMLElement | null} */ (board.querySelector(".tile"))?.focus();
  }
});
followAddress();
