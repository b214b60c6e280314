// An exploration: its findings, and the map of tools against faults.

/** @type {Record<PointOutcome, [tone: Verdict | "undecided", words: string]>} */
const OUTCOMES = {
  survived: ["pass", "survived"],
  failed: ["fail", "failed"],
  undecided: ["inconclusive", "undecided"],
  not_reached: ["undecided", "not reached"],
  not_tried: ["undecided", "not tried"],
  does_not_apply: ["undecided", "does not apply"],
};

/** @param {Exploration} exploration */
function explorationSections({ halted, goal, findings, map }) {
  return [
    halted !== null && el("p.flag", el("b", "Stopped "), halted),
    findings.length > 0 && element("ol.findings", { "aria-label": "Findings" }, findings.map(findingCard)),
    goal !== null && el("section.part", el("h2", "The goal, as the clean runs agree on it"), el("pre", goal)),
    map.tools.length > 0 && el("section.part", el("h2", "Tools against faults"), el("div.board", faultMap(map))),
    el("h2.part", "Every point that was tried"),
  ];
}

/**
 * @param {Finding} finding
 * @param {number} index
 */
function findingCard(finding, index) {
  const others = finding.others.flatMap((name, at) => [at > 0 && ", ", button(name, () => showCase(name), ".link")]);
  /** @type {[string, Child | Child[]][]} */
  const rows = [
    ["With", finding.faults.length ? finding.faults.map((fault, at) => el("div", at > 0 && "then ", explained(fault))) : "no fault"],
    ["What happened", finding.evidence],
    ["Rate", run.finding_rates[index]],
    ["Usual remedy", finding.remedy.split("`").map((part, at) => (at % 2 ? el("code", part) : part))],
    ["Case", el("code", finding.file)],
    ["Same cause", others.length > 0 && el("details", el("summary", `${count(finding.others.length, "more point")}, at ${finding.tools.join(", ")}`), others)],
  ];
  const head = el("header", el("h2", sign("fail"), finding.title), button("Show the trial", () => showCase(finding.case)));
  return el("li", head, el("dl", rows.flatMap(([name, value]) => (value ? [el("dt", name), el("dd", value)] : []))));
}

/** @param {string} fault */
function explained(fault) {
  return [el("span", fault), el("small.sentence", run.fault_sentences[fault])];
}

/** @param {Exploration["map"]} map */
function faultMap({ faults, tools }) {
  const head = el("tr", el("td"), tools.map(({ name }) => element("th", { scope: "col" }, breakable(name))));
  const rows = faults.map((fault, index) => el("tr", element("th", { scope: "row" }, explained(fault)), tools.map(({ name, cells }) => el("td", mapCell(cells[index], `${fault} on ${name}`)))));
  return element("table.map", { "aria-label": "Tools against faults" }, el("thead", head), el("tbody", rows));
}

/**
 * @param {Cell} cell
 * @param {string} about
 */
function mapCell({ fate: outcome, case: name }, about) {
  const [tone, words] = OUTCOMES[outcome];
  if (outcome === "does_not_apply") return element("span.quiet", { role: "img", "aria-label": words, title: words }, "–");
  if (name === null) return el("span.quiet", words);
  const made = button(`${SIGNS[tone]} ${words}`, () => showCase(name), `.outcome.${tone}`);
  made.ariaLabel = `${about}: ${words}`;
  return made;
}
