// The grid: a column for each fault category, a row for each world, and a tile for each case.

const MOST_CAUSES = 8;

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
  const table = element("table.grid", { "aria-label": "Cases by fault category" }, el("thead", head), el("tbody", rows));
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
    el("span.measure", intervalBar(rate), el("span.count", `${passes}/${trials}`)),
  );
  made.addEventListener("click", () => {
    choose({ case: each.name, trial: "", call: "" });
    showPanel();
  });
  return made;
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
 * The commonest reasons for which trials did not pass.
 * @param {(reason: string) => void} filterBy
 */
function causes(filterBy) {
  const tallies = run.reasons.map((reason) => ({ reason, trials: 0, cases: new Set() }));
  for (const each of run.cases) {
    for (const [, , , , reason] of each.trials) {
      if (reason === null) continue;
      tallies[reason].trials += 1;
      tallies[reason].cases.add(each.name);
    }
  }
  const commonest = tallies.sort((a, b) => b.trials - a.trials).slice(0, MOST_CAUSES);
  const rows = commonest.map(({ reason, trials, cases }) =>
    el("li", button(reason, () => filterBy(reason), ".link"), el("small", `${count(trials, "trial")} in ${count(cases.size, "case")}`)),
  );
  return rows.length > 0 && el("section", el("h2", "Why trials did not pass"), el("ul.causes", rows));
}
