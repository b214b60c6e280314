// The comparison with a baseline. Only a move beyond chance is called better or worse, or gets a colour.

/** @type {Record<Comparison["verdict"], Verdict | null>} */
const COMPARISON_SIGNS = { regression: "fail", too_few_trials: "inconclusive", improvement: "pass", no_change: null };
/** @type {Partial<Record<Shift["reading"], [tone: Verdict, arrow: string]>>} */
const BEYOND_CHANCE = { worse: ["fail", "▼"], better: ["pass", "▲"] };
/** @type {[title: string, readings: Shift["reading"][]][]} */
const SHIFT_GROUPS = [["Worse", ["worse"]], ["Better", ["better"]], ["Moved, but each alone could be chance", ["too few trials", "could be chance"]]];

const shifts = new Map(run.baseline?.comparison.shifts.map((shift) => [shift.name, shift]));
const baselineCases = new Map(run.baseline?.cases.map((each) => [each.name, each]));

/** @param {Baseline} baseline */
function baselineSection({ comparison, conditions }) {
  const { verdict, headline, conclusion, flags, differences, overall } = comparison;
  const hasClearCase = comparison.shifts.some(({ reading }) => reading in BEYOND_CHANCE);
  const groups = SHIFT_GROUPS.map(([title, readings]) => {
    const members = comparison.shifts.filter(({ reading }) => readings.includes(reading));
    // A verdict that no single case explains comes from the small moves.
    const isOpen = readings[0] in BEYOND_CHANCE || (!hasClearCase && verdict !== "no_change");
    return members.length > 0 && folded(`${title}: ${count(members.length, "case")}`, isOpen, shiftTable(title, members));
  });
  const tone = COMPARISON_SIGNS[verdict];
  return element(
    "section.comparison",
    { "aria-label": "Against the baseline" },
    el("h2", tone && sign(tone), `Against the baseline: ${headline.toLowerCase()}`),
    el("p.about", `The baseline  ·  ${aboutRun(conditions)}`),
    el("p", conclusion),
    flags.map(flag),
    groups,
    overall && folded("All cases together", false, table("All cases together", overall.head, overall.rows)),
    differences
      ? folded(`What differs: ${count(differences.rows.length, "condition")}`, differences.rows.length <= 5, table("What differs", differences.head, differences.rows))
      : el("p.quiet", "No recorded condition differs."),
  );
}

/**
 * @param {string} title
 * @param {Shift[]} members
 */
function shiftTable(title, members) {
  const rows = members.map((shift) => {
    const links = ["baseline", ""].map((side) => {
      const [number, verdict] = tellingTrial(shift.name, side) ?? [];
      return link({ case: shift.name, run: side, trial: String(number) }, `${side || "this run"}: ${verdict}`);
    });
    return [el("b", breakable(shift.name)), share(shift.before), share(shift.after), shift.change, shift.p, reading(shift), el("span.links", links)];
  });
  return table(title, ["case", "before", "after", "change", "adjusted p", "reading", "trials"], rows);
}

/** @param {Shift} shift */
function reading(shift) {
  const [tone, arrow] = BEYOND_CHANCE[shift.reading] ?? [];
  return el("span", tone ? el(`b.word.${tone}`, `${arrow} ${shift.reading}`) : shift.reading, shift.is_edited && "; the case was edited");
}

/** @param {Count} passed */
function share({ passes, trials }) {
  return `${passes}/${trials}`;
}

/**
 * The trial that shows how a case moved: a pass of the run that did better, and the worst of the other.
 * @param {string} name
 * @param {string} side
 * @returns {Row | undefined}
 */
function tellingTrial(name, side) {
  const [shift, trials] = [shifts.get(name), caseOf(name, side)?.trials ?? []];
  const rise = shift ? shift.after.passes / shift.after.trials - shift.before.passes / shift.before.trials : 0;
  const didBetter = side === "baseline" ? rise < 0 : rise > 0;
  return (didBetter && trials.find((row) => row[1] === "pass")) || worstOf(trials);
}

/**
 * @param {string} name
 * @param {string} side `baseline`, or empty for this run.
 */
function caseOf(name, side) {
  return side === "baseline" ? baselineCases.get(name) : run.cases.find((each) => each.name === name);
}

/**
 * For the tile of a case that moved, or that the baseline lacks.
 * @param {string} name
 */
function shiftNote(name) {
  const shift = shifts.get(name);
  if (!shift) return run.baseline && el("small.shift", "not compared");
  const [tone, arrow] = BEYOND_CHANCE[shift.reading] ?? [];
  const was = `was ${share(shift.before)}`;
  return tone ? el(`small.shift.word.${tone}`, `${arrow} ${shift.reading}, ${was}`) : shift.reading !== "the same" && el("small.shift", was);
}

/**
 * For the panel.
 * @param {string} name
 */
function shiftLine(name) {
  const shift = shifts.get(name);
  if (!shift) return el("p.quiet", baselineCases.has(name) ? "Not compared: one run has no trial that counts." : "The baseline does not have this case.");
  const evidence = shift.reading !== "the same" && ` (${shift.change}, adjusted p ${shift.p})`;
  return el("p.against", `From ${share(shift.before)} in the baseline to ${share(shift.after)}`, evidence, ": ", reading(shift));
}
