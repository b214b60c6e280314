// The grid: a column for each fault category, a row for each world, and a tile for each case.

function grid() {
  const sought = query();
  const shown = run.cases.filter((each) => visibleTrials(each, sought));
  const exact = [...sought.categories.map((name) => `the category ${plain(name)}`), ...sought.causes].join(" and ");
  if (!shown.length) {
    const clear = () => {
      filterBy(NO_FILTERS);
      search.focus();
    };
    return el("p.empty", `No case matches these filters${exact && `, which ask for ${exact}`}. `, button("Clear them", clear, ".link"));
  }
  const { categories } = run.summary;
  const hasRows = run.cases.some((each) => each.world !== run.cases[0].world);
  const rows = [...new Set(shown.map((each) => each.world))].map((world) => {
    const cells = categories.map(({ name }) => {
      const isSought = !sought.categories.length || sought.categories.includes(name);
      const cases = shown.filter((each) => isSought && each.world === world && categoriesOf(each).includes(name));
      return element("td", { "data-category": name.replace("_", " ") }, cases.map((each) => tile(each, hasRows)));
    });
    return el("tr", hasRows && element("th.world", { scope: "row" }, breakable(world)), cells);
  });
  const head = el("tr", hasRows && el("td.corner"), categories.map(categoryHead));
  const caption = shown.length < run.cases.length && el("caption", `${shown.length} of ${count(run.cases.length, "case")} shown${exact && `, for exactly ${exact}`}. The figures of a category are for all its cases.`);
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
  const note = shiftNote(each.name);
  const label = `${each.name}: ${each.verdict ?? "undecided"}, ${passes} of ${trials} passed${note ? `, ${note.textContent}` : ""}`;
  const made = element(
    `button.tile.${each.verdict ?? "undecided"}`,
    { type: "button", "data-case": each.name, "aria-label": label, title: each.description || each.name },
    el("span.name", sign(each.verdict), el("span", breakable(name))),
    el("span.measure", intervalBar(rate, each.least_rate), el("span.count", `${passes}/${trials}`)),
    note,
  );
  made.addEventListener("click", () => showCase(each.name));
  return made;
}

/** @param {string} name */
function showCase(name) {
  go({ case: name });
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
