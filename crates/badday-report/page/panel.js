// The panel that opens on a case, and shows one of its trials.

const TRIALS_AT_ONCE = 50;
const WORST_FIRST = ["fail", "error", "inconclusive", "pass"];

const panel = /** @type {HTMLDialogElement} */ (element("dialog.panel", { "aria-labelledby": "case-name" }));
/** Counts the showings, so that a trial that was slow to unpack cannot replace a later one. */
let showings = 0;

/** The open case, the trials to step through, and the place of the open one among them. */
function openCase() {
  const each = run.cases.find((each) => each.name === view.case);
  if (!each) return null;
  const isWanted = (/** @type {Row} */ [number]) => String(number) === view.trial;
  const visible = visibleTrials(each);
  const rows = visible && (!view.trial || visible.some(isWanted)) ? visible : each.trials;
  const worst = WORST_FIRST.map((verdict) => rows.findIndex((row) => row[1] === verdict));
  return { each, rows, at: [rows.findIndex(isWanted), ...worst].find((at) => at >= 0) ?? -1 };
}

async function showPanel() {
  const opened = openCase();
  if (!opened) return panel.close();
  const { each, rows, at } = opened;
  const showing = ++showings;
  /** @type {Row | undefined} */
  const row = rows[at];
  if (row) choose({ trial: String(row[0]) });
  const trial = row?.[5] ? await loadTrial(row[5]) : null;
  if (showing !== showings) return;
  const shown = trial && trialSections(each, trial);
  const lack = row ? "To keep this page small, this trial is only in trials.jsonl." : "This case has no trial yet.";
  const body = el(
    "div.body",
    each.description !== "" && el("p.description", each.description),
    figures(each.statistics),
    row && trialStrip(each, rows, at),
    row && trialHead(each, row, trial),
    shown ? shown.sections : el("p.quiet", lack),
  );
  const title = element("h2", { id: "case-name" }, sign(each.verdict), el("span", breakable(each.name)));
  const where = [each.world, ...categoriesOf(each).map((name) => name.replace("_", " ")), ...each.suites].join(" · ");
  panel.replaceChildren(el("header", el("div", title, el("small", where)), button("Close", () => panel.close())), body);
  if (!panel.open) panel.showModal();
  /** @type {HTMLElement | null} */ (panel.querySelector("[aria-current]"))?.focus();
  shown?.timeline.reveal(Number(view.call));
}

/**
 * @param {Row[]} rows
 * @param {number} at
 */
function showTrial(rows, at) {
  if (!rows[at]) return;
  choose({ trial: String(rows[at][0]), call: "" });
  showPanel();
}

/**
 * @param {Case} each
 * @param {Row[]} rows
 * @param {number} at
 */
function trialStrip(each, rows, at) {
  const start = at - (at % TRIALS_AT_ONCE);
  const squares = rows.slice(start, start + TRIALS_AT_ONCE).map(([number, verdict], offset) => {
    const square = button(SIGNS[verdict], () => showTrial(rows, start + offset), `.square.${verdict}`);
    square.title = square.ariaLabel = `Trial ${number}: ${verdict}`;
    if (start + offset === at) square.setAttribute("aria-current", "true");
    else square.tabIndex = -1;
    return square;
  });
  const filtered = rows.length < each.trials.length ? `; ${rows.length.toLocaleString("en")} match the filters` : "";
  return element(
    "nav.strip",
    { "aria-label": "Trials" },
    start > 0 && button("Earlier", () => showTrial(rows, start - TRIALS_AT_ONCE)),
    squares,
    start + TRIALS_AT_ONCE < rows.length && button("Later", () => showTrial(rows, start + TRIALS_AT_ONCE)),
    el("small", `${each.statistics.passes.toLocaleString("en")} of ${count(each.trials.length, "trial")} passed${filtered}`),
  );
}

/**
 * @param {Case} each
 * @param {Row} row
 * @param {Trial | null} trial
 */
function trialHead(each, row, trial) {
  const [number, verdict, milliseconds, tokens] = row;
  const costs = [trial && count(trial.calls.length, "call"), milliseconds > 0 && duration(milliseconds), tokens !== null && count(tokens, "token")];
  return el(
    "div.trial-head",
    el("h3", `Trial ${number}: `, el(`span.word.${verdict}`, verdict)),
    el("small", costs.filter(Boolean).join(" · ")),
    trial && copyButton("Copy for a bug report", () => trialAsMarkdown(each, row, trial)),
  );
}

panel.addEventListener("keydown", (event) => {
  const opened = openCase();
  if (!opened || event.altKey || event.ctrlKey || event.metaKey || event.target instanceof HTMLTextAreaElement) return;
  const { rows, at } = opened;
  const nextUnpassed = () => [...rows.keys()].map((step) => (at + step + 1) % rows.length).find((next) => rows[next][1] !== "pass");
  const wanted = { ArrowLeft: at - 1, ArrowRight: at + 1, n: event.key === "n" ? nextUnpassed() : undefined }[event.key];
  if (wanted === undefined) return;
  event.preventDefault();
  showTrial(rows, wanted);
});

// The panel's own children fill it, so only a click on the backdrop lands on the panel itself.
panel.addEventListener("mousedown", (event) => event.target === panel && panel.close());

panel.addEventListener("close", () => {
  if (panel.open) return;
  const tiles = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".tile")]);
  const isBack = tiles.some((tile) => tile === document.activeElement) || document.activeElement?.closest(".findings, .map");
  if (!isBack) tiles.find((tile) => tile.dataset.case === view.case)?.focus();
  showings += 1;
  choose({ case: "", trial: "", call: "" });
});
