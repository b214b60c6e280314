// The grid: a column for each fault category, a row for each world, and a tile for each case.

const MOST_CAUSES = 25;

function grid() {
  const shown = run.cases.filter(visibleTrials);
  if (!shown.length) return el("p.empty", "No case matches these filters.");
  const { categories } = run.summary;
  const hasRows = run.cases.some((each) => each.world !== run.cases[0].world);
  const rows = [...new Set(shown.map((each) => each.world))].map((world) => {
    const cells = categories.map(({ name }) => {
      const cases = shown.filter((each) => each.world === world && categoriesOf(each).includes(name));
      return element("td", { "data-category": name.replace("_", " ") }, cases.map((each) => tile(each, hasRows)));
    });
    return el("tr", hasRows && element("th.world", { scope: "row" }, breakable(world)), cells);
  });
  const head = el("tr", hasRows && el("td.corner"), categories.map(categoryHead));
  const caption = shown.length < run.cases.length && el("caption", `${shown.length} of ${count(run.cases.length, "case")} shown. The figures of a category are for all its cases.`);
  const table = element("table.grid", { "aria-label": "Cases by fault category" }, caption, el("thead", head), el("tbody", rows));
  table.style.setProperty("--columns", String(categories.length));
  table.addEventListener("keydown", moveInGrid);
  return table;
}

/** @param {Category} category */
function categoryHead(category) {
  const { pass_rate: rate, drop } = category;
  const asides = [passK(category) && `pass^${view.k} ${passK(category)}`, drop && `drop ${hundredths(drop.value)}`];
  return element(
    "th",
    { scope: "col" },
    el("span.category", category.name.replace("_", " ")),
    el("span.rate", el("b", rate ? `${hundredths(rate.value)}%` : "–"), el("small", rate && interval(rate))),
    intervalBar(rate),
    el("small", asides.filter(Boolean).join(" · ") || count(category.trials, "trial")),
  );
}

/**
 * @param {Case} each
 * @param {boolean} isWorldShown
 */
function tile(each, isWorldShown) {
  const { passes, trials, pass_rate: rate } = each.statistics;
  const prefix = `${each.world}_`;
  const name = isWorldShown && each.name.startsWith(prefix) ? each.name.slice(prefix.length) : each.name;
  const label = `${each.name}: ${each.verdict ?? "undecided"}, ${passes} of ${trials} passed`;
  const made = element(
    `button.tile.${each.verdict ?? "undecided"}`,
    { type: "button", "data-case": each.name, "aria-label": label, title: each.description || each.name },
    el("span.name", sign(each.verdict), el("span", breakable(name))),
    el("span.measure", intervalBar(rate, each.least_rate), el("span.count", `${passes}/${trials}`)),
  );
  made.addEventListener("click", () => showCase(each.name));
  return made;
}

/** @param {string} name */
function showCase(name) {
  choose({ case: name, trial: "", call: "" }, "pushState");
  showPanel();
}

/**
 * An arrow leads to the nearest tile that way.
 * @param {KeyboardEvent} event
 */
function moveInGrid(event) {
  /** @type {Record<string, [number, number]>} */
  const ways = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  if (!(event.key in ways) || event.altKey || event.metaKey || !(event.target instanceof HTMLElement)) return;
  const [[x, y], from] = [ways[event.key], event.target.getBoundingClientRect()];
  let [nearest, least] = [event.target, Infinity];
  for (const other of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".tile"))) {
    const { left, top } = other.getBoundingClientRect();
    const [across, down] = [left - from.left, top - from.top];
    const distance = y ? Math.abs(down) + 1000 * Math.abs(across) : Math.abs(down) + Math.abs(across);
    if (across * x + down * y > 4 && distance < least) [nearest, least] = [other, distance];
  }
  nearest.focus();
  event.preventDefault();
}

/**
 * The commonest causes for which trials of the chosen suite did not pass. Each failed check is one.
 * @param {(cause: string) => void} filterBy
 */
function causes(filterBy) {
  const causesOf = run.reasons.map((reason) => {
    const [, names, outcome] = reason.match(/^([\w-]+(?:, [\w-]+)*) (failed|could not be decided)$/) ?? [];
    return names?.split(", ").map((name) => `${name} ${outcome}`) ?? [reason];
  });
  /** @type {Map<string, {trials: number, cases: Set<Case>}>} */
  const tallies = new Map();
  for (const each of run.cases.filter(isInChosenSuite)) {
    for (const cause of each.trials.flatMap(([, , , , reason]) => (reason === null ? [] : causesOf[reason]))) {
      const { trials, cases } = tallies.get(cause) ?? { trials: 0, cases: new Set() };
      tallies.set(cause, { trials: trials + 1, cases: cases.add(each) });
    }
  }
  const commonest = [...tallies].sort(([, a], [, b]) => b.trials - a.trials).slice(0, MOST_CAUSES);
  const rows = commonest.map(([cause, { trials, cases }]) =>
    el("li", button(cause, () => filterBy(cause), ".link"), el("small", `${count(trials, "trial")} in ${count(cases.size, "case")}`)),
  );
  const rest = tallies.size > MOST_CAUSES && el("li.quiet", `and ${count(tallies.size - MOST_CAUSES, "rarer cause")}`);
  return rows.length ? [el("section", el("h2", "Why trials did not pass"), el("ul.causes", rows, rest))] : [];
}
