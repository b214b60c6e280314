// The panel that opens on a case, and shows one of its trials.

const TRIALS_AT_ONCE = 50;

const panel = /** @type {HTMLDialogElement} */ (element("dialog.panel", { "aria-labelledby": "case-name" }));
/** Counts the showings, so that a trial that was slow to unpack cannot replace a later one. */
let showings = 0;
/** The case that the panel shows, or is about to. */
let shownCase = "";

/**
 * The trials to step through in one run, and the place of the open one among them.
 * @param {Case} each
 * @param {string} side
 */
function stepping(each, side) {
  const isWanted = (/** @type {Row} */ [number]) => side === view.run && String(number) === view.trial;
  const visible = side ? null : visibleTrials(each, query());
  const rows = visible && (!each.trials.some(isWanted) || visible.some(isWanted)) ? visible : each.trials;
  return { rows, at: rows.findIndex(isWanted) };
}

async function showPanel() {
  const showing = ++showings;
  if (!view.case) return hidePanel();
  shownCase = view.case;
  const own = caseOf(view.case, "");
  if (!own) return fillPanel(el("h2", "No such case"), [missing(`This report has no case “${view.case}”.`)]);
  const each = ["", "baseline"].includes(view.run) ? caseOf(view.case, view.run) : undefined;
  const worst = each && !view.trial && worstOf(stepping(each, view.run).rows);
  if (worst) amendEntry({ trial: String(worst[0]) });
  const row = each?.trials.find(([number]) => String(number) === view.trial);
  const trial = row?.[5] ? await loadTrial(row[5]) : null;
  if (showing !== showings) return;
  const shown = each && trial && trialSections(each, trial);
  const lacksCall = trial && view.call && !trial.calls.some((call) => String(call.number) === view.call);
  const earlier = baselineCases.get(own.name);
  const where = [own.world, ...categoriesOf(own).map(plain), ...own.suites].join(" · ");
  fillPanel(el("h2", sign(own.verdict), el("span", breakable(own.name))), [
    own.description !== "" && el("p.description", own.description),
    figures(own.statistics),
    run.baseline && shiftLine(own.name),
    trialStrip(own, ""),
    earlier && trialStrip(earlier, "baseline"),
    each && row && trialHead(each, row, trial),
    lacksCall && missing(`This trial has no call ${view.call}. It has ${count(trial.calls.length, "call")}.`),
    ...(shown ? shown.sections : [whyNoTrial(each, row)]),
  ], where);
  shown?.timeline.reveal(view.call);
  restorePosition();
}

/**
 * @param {Case | undefined} each
 * @param {Row | undefined} row
 */
function whyNoTrial(each, row) {
  if (!each) return missing(`This report has no ${view.run === "baseline" ? "baseline" : `run “${view.run}”`} for this case.`);
  if (row) return el("p.quiet", "To keep this page small, this trial is only in trials.jsonl.");
  if (!view.trial) return el("p.quiet", "This case has no trial yet.");
  return missing(`${view.run ? "The baseline" : "This run"} has no trial ${view.trial} of this case. It has ${count(each.trials.length, "trial")}.`);
}

/** @param {string} text */
function missing(text) {
  return element("p.flag", { role: "alert" }, el("b", "Not found "), text, " The link may be for another run.");
}

/**
 * @param {HTMLElement} title
 * @param {Child[]} parts
 */
function fillPanel(title, parts, subtitle = "") {
  title.id = "case-name";
  const close = button("Close", () => go({}));
  panel.replaceChildren(el("header", el("div", title, el("small", subtitle)), close), el("div.body", parts));
  if (!panel.open) panel.showModal();
  /** @type {HTMLElement} */ (panel.querySelector("[aria-current]") ?? close).focus();
}

function hidePanel() {
  if (!panel.open) return;
  panel.close();
  const isBack = document.activeElement?.closest(".tile, .findings, .map, .comparison");
  const tiles = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".tile")]);
  if (!isBack) tiles.find((tile) => tile.dataset.case === shownCase)?.focus();
  shownCase = "";
}

/** @returns {Position | null} */
function panelPosition() {
  const open = /** @type {HTMLElement[]} */ ([...panel.querySelectorAll("[data-step][open]")]);
  return panel.open ? { scroll: panel.querySelector(".body")?.scrollTop ?? 0, steps: open.map((it) => it.dataset.step ?? "") } : null;
}

function restorePosition() {
  const position = positions.get(entry);
  if (!position) return;
  for (const details of panel.querySelectorAll("details")) if (position.steps.includes(details.dataset.step ?? "")) unfold(details);
  panel.querySelector(".body")?.scrollTo(0, position.scroll);
}

/**
 * @param {Row | undefined} row
 * @param {string} side
 */
function showTrial(row, side) {
  if (row) go({ case: view.case, run: side, trial: String(row[0]) });
}

/**
 * @param {Case} each
 * @param {string} side
 */
function trialStrip(each, side) {
  const { rows, at } = stepping(each, side);
  const start = Math.max(at, 0) - (Math.max(at, 0) % TRIALS_AT_ONCE);
  const squares = rows.slice(start, start + TRIALS_AT_ONCE).map((row, offset) => {
    const square = button(SIGNS[row[1]], () => showTrial(row, side), `.square.${row[1]}`);
    square.title = square.ariaLabel = `${trialName(row[0], side)}: ${row[1]}`;
    if (start + offset === at) square.setAttribute("aria-current", "true");
    else if (at >= 0 || offset > 0) square.tabIndex = -1;
    return square;
  });
  const filtered = rows.length < each.trials.length ? `; ${rows.length.toLocaleString("en")} match the filters` : "";
  return element(
    "nav.strip",
    { "aria-label": side ? "The baseline's trials" : "Trials" },
    baselineCases.has(each.name) && el("b", side ? "Baseline" : "This run"),
    start > 0 && button("Earlier", () => showTrial(rows[start - TRIALS_AT_ONCE], side)),
    squares,
    start + TRIALS_AT_ONCE < rows.length && button("Later", () => showTrial(rows[start + TRIALS_AT_ONCE], side)),
    el("small", `${each.statistics.passes.toLocaleString("en")} of ${count(each.trials.length, "trial")} passed${filtered}`),
  );
}

/**
 * @param {number} number
 * @param {string} side
 */
function trialName(number, side) {
  return side ? `The baseline's trial ${number}` : `Trial ${number}`;
}

/**
 * @param {Case} each
 * @param {Row} row
 * @param {Trial | null} trial
 */
function trialHead(each, row, trial) {
  const [number, verdict, milliseconds, tokens] = row;
  const costs = [trial && count(trial.calls.length, "call"), milliseconds > 0 && duration(milliseconds), tokens !== null && count(tokens, "token")];
  const side = view.run ? "" : "baseline";
  const other = tellingTrial(each.name, side);
  return el(
    "div.trial-head",
    el("h3", `${trialName(number, view.run)}: `, el(`span.word.${verdict}`, verdict)),
    el("small", costs.filter(Boolean).join(" · ")),
    other && link({ case: each.name, run: side, trial: String(other[0]) }, `See ${side ? "the baseline's" : "this run's"} trial ${other[0]}: ${other[1]}`),
    trial && copyButton("Copy for a bug report", () => trialAsMarkdown(each, row, trial)),
  );
}

/** @param {KeyboardEvent} event */
function onPanelKey(event) {
  if (event.key === "Escape") {
    // The dialog would close itself, but would say so only later, when Back may have come first.
    event.preventDefault();
    return go({});
  }
  const each = caseOf(view.case, view.run);
  if (!each || event.altKey || event.ctrlKey || event.metaKey || event.target instanceof HTMLTextAreaElement) return;
  const { rows, at } = stepping(each, view.run);
  const other = view.run ? "" : "baseline";
  /** @type {Partial<Record<string, () => void>>} */
  const moves = {
    ArrowLeft: () => showTrial(rows[at - 1], view.run),
    ArrowRight: () => showTrial(rows[at + 1], view.run),
    n: () => showTrial([...rows.slice(at + 1), ...rows].find((row) => row[1] !== "pass"), view.run),
    b: () => showTrial(tellingTrial(view.case, other), other),
  };
  if (!moves[event.key]) return;
  event.preventDefault();
  moves[event.key]?.();
}

// The panel's own children fill it, so only a click on the backdrop lands on the panel itself.
panel.addEventListener("mousedown", (event) => event.target === panel && go({}));
// A phone's back gesture closes a dialog with no key.
panel.addEventListener("cancel", () => go({}));
