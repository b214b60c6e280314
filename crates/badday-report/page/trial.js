// One trial: its checks, its timeline, and what became of the state.

const CALLS_AT_ONCE = 200;
const MOST_CALL_LINKS = 12;
const MOST_COPIED_CALLS = 40;

/**
 * @param {Case} each
 * @param {Trial} trial
 */
function trialSections(each, trial) {
  const unmet = trial.checks.filter((check) => check.verdict !== "pass");
  const timeline = new Timeline(each, trial, unmet);
  const checks = [...unmet, ...trial.checks.filter((check) => check.verdict === "pass")];
  const state = trial.diff?.length ? diff(trial.diff) : el("p.quiet", trial.diff ? "Unchanged." : "Not observed.");
  // Any other reason than the checks comes first, and so does the stderr that may explain it.
  const hasBroken = trial.reason !== null && !unmet.some((check) => trial.reason?.startsWith(check.name));
  const stderr = trial.stderr !== "" && section("The end of stderr", el("pre", trial.stderr));
  const sections = [
    hasBroken && el("pre.reason", trial.reason),
    hasBroken && stderr,
    checks.length > 0 && section("Checks", el("ul.checks", checks.map((check) => checkItem(each, check, timeline)))),
    trial.unfired.length > 0 && section("Faults that did not fire", trial.unfired.map((line) => el("p", line))),
    section("Timeline", timeline.list),
    section("State at the end", state),
    trial.outside.length > 0 && section("Changes that no call is known to have made", diff(trial.outside)),
    !hasBroken && stderr,
    each.rerun !== null && section("Run again", el("pre", each.rerun)),
  ];
  return { sections, timeline };
}

/**
 * @param {Case} each
 * @param {Check} check
 * @param {Timeline} timeline
 */
function checkItem(each, check, timeline) {
  const links = check.calls.slice(0, MOST_CALL_LINKS).map((number) => button(`call ${number}`, () => timeline.reveal(number), ".chip"));
  const source = check.line && `${check.implied ? "implied by" : "at"} ${each.file}:${check.line[0]}`;
  const head = el("div.head", el("b", check.name), links, el("small", source));
  return el("li", sign(check.verdict), el("div", head, el("div.evidence", check.evidence)));
}

class Timeline {
  /**
   * @param {Case} each
   * @param {Trial} trial
   * @param {Check[]} unmet
   */
  constructor(each, trial, unmet) {
    this.trial = trial;
    this.unmet = unmet;
    this.list = el("div.timeline");
    const head = el("div.columns.titles", el("span", "Call"), el("span", "The agent was told"), el("span", "What really happened"));
    this.list.append(trial.calls.length ? head : el("p.quiet", "No call arrived."));
    let done = 0;
    for (const turn of trial.turns) {
      const later = trial.calls.findIndex((call) => call.arrived > turn.ended);
      const end = later < 0 ? trial.calls.length : later;
      this.list.append(speech("User", turn.prompt), ...(turn === trial.turns[0] ? this.atModel(0) : []), ...this.rows(done, end), speech("Agent", turn.answer));
      done = end;
    }
    // The agent may have broken off in a turn, and so never ended it.
    const unanswered = each.turns[trial.turns.length];
    if (unanswered && (!trial.turns.length || done < trial.calls.length)) this.list.append(speech("User", unanswered));
    this.list.append(...this.rows(done, trial.calls.length));
  }

  /**
   * The calls from `start` up to `end`, as indexes. Of many, the later ones wait behind a button.
   * @param {number} start
   * @param {number} end
   * @returns {HTMLElement[]}
   */
  rows(start, end) {
    const stop = Math.min(end, start + CALLS_AT_ONCE);
    return [...this.trial.calls.slice(start, stop).flatMap((call) => [this.row(call), ...this.atModel(call.number)]), ...this.gap(stop, end)];
  }

  /**
   * The faults at the model's endpoint that came after this many calls.
   * @param {number} calls
   */
  atModel(calls) {
    const lines = this.trial.at_model.filter(([after]) => after === calls);
    return lines.map(([, what]) => el("div.speech", el("b", "Model"), el("span.then", what)));
  }

  /**
   * @param {number} start
   * @param {number} end
   */
  gap(start, end) {
    if (start >= end) return [];
    const show = (/** @type {HTMLElement} */ self) => {
      self.replaceWith(...this.rows(start, end));
      this.find(start + 1)?.querySelector("summary")?.focus();
    };
    const gap = button(`Show calls from ${start + 1} on (${count(end - start, "call")} hidden)`, show, ".gap");
    Object.assign(gap.dataset, { start, end });
    return [gap];
  }

  /** @param {number} number */
  find(number) {
    return this.list.querySelector(`[data-call="${number}"]`);
  }

  /** @param {number} number */
  reveal(number) {
    for (const gap of /** @type {NodeListOf<HTMLElement>} */ (this.list.querySelectorAll(".gap"))) {
      const [start, end] = [Number(gap.dataset.start), Number(gap.dataset.end)];
      if (start < number && number <= end) gap.replaceWith(...this.gap(start, number - 1), ...this.rows(number - 1, end));
    }
    const row = this.find(number);
    if (!(row instanceof HTMLDetailsElement)) return;
    choose({ call: String(number) });
    row.open = true;
    row.querySelector("summary")?.focus({ preventScroll: true });
    row.scrollIntoView({ block: "center" });
  }

  /** @param {Call} call */
  row(call) {
    const citing = this.unmet.filter((check) => check.calls.includes(call.number));
    const chips = [...call.faults.map((fault) => el("span.chip.fault", `fault: ${fault}`)), ...citing.map((check) => el(`span.chip.${check.verdict}`, check.name))];
    const summary = el(
      "summary.columns",
      el("span.asked", el("span.number", String(call.number)), el("span", el("code", el("b", call.tool), `(${call.args})`), el("span.chips", chips))),
      el(call.was_told_ok ? "span.told" : "span.told.refused", call.told),
      el(call.was_misled ? "span.really.misled" : "span.really", call.really ?? el("span.quiet", call.is_read ? "a read" : ""), call.then && el("span.then", `then ${call.then}`)),
    );
    const row = element(citing.length ? "details.call.cited" : "details.call", { "data-call": String(call.number) }, summary);
    row.addEventListener("toggle", () => row.append(callInFull(call)), { once: true });
    return row;
  }
}

/** @param {Call} call */
function callInFull({ full }) {
  if (!full) return el("p.quiet", "The whole call is in trials.jsonl.");
  const happened = [
    full.changes.length > 0 && diff(full.changes),
    ...full.upstream.flatMap((reply) => [el("small", "The upstream answered"), el("pre", reply)]),
    ...(full.foreign.length ? [el("small", "Another actor"), diff(full.foreign)] : []),
  ];
  return el("div.columns.full", el("div", full.args && el("pre", full.args)), el("div", full.reply && el("pre", full.reply)), el("div", happened));
}

/**
 * @param {string} who
 * @param {string} text
 */
function speech(who, text) {
  return el("div.speech", el("b", who), text ? el("span", text) : el("span.quiet", "said nothing"));
}

/** @param {DiffLine[]} lines */
function diff(lines) {
  return el("pre.diff", lines.map((line) => el(`span.${line.mark}${line.is_inner ? ".inner" : ""}`, line.text)));
}

/**
 * For a bug report. It is one fenced block, so nothing in it is taken for markup.
 * @param {Case} each
 * @param {Row} row
 * @param {Trial} trial
 */
function trialAsMarkdown(each, [number, verdict], trial) {
  const { passes, trials, pass_rate: rate } = each.statistics;
  const unmet = trial.checks.filter((check) => check.verdict !== "pass");
  const matters = (/** @type {Call} */ call) => call.faults.length || unmet.some((check) => check.calls.includes(call.number));
  const calls = (trial.calls.length > MOST_COPIED_CALLS ? trial.calls.filter(matters) : trial.calls).slice(0, MOST_COPIED_CALLS);
  const callLines = (/** @type {Call} */ call) => {
    const rows = [["fault ", call.faults.join(", ")], ["told  ", call.told], ["really", call.really], ["then  ", call.then]];
    return [`${call.number} ${call.tool}(${call.args})`, ...rows.filter(([, text]) => text).map(([label, text]) => `    ${label} ${text}`)];
  };
  /** @type {[string, (string | null)[]][]} */
  const parts = [
    [`${verdict} ${each.name}`, [`trial ${number}; ${passes} of ${trials} passed${rate ? `, 95% interval ${interval(rate)}` : ""}`, trial.reason]],
    ["Task", each.turns],
    ["Checks", unmet.map((check) => `${check.verdict} ${check.name}: ${check.evidence}`)],
    [calls.length < trial.calls.length ? `Calls (${calls.length} of ${trial.calls.length})` : "Calls", calls.flatMap(callLines)],
    ["Model", trial.at_model.map(([calls, what]) => `after ${count(calls, "call")}, ${what}`)],
    ["State", trial.diff?.map((line) => (line.is_inner ? "    " : "") + line.text) ?? []],
    ["Answer", trial.turns.map((turn) => turn.answer)],
    ["Conditions", run.conditions.map(([name, value]) => `${name}: ${value}`)],
    ["Run again", [each.rerun]],
  ];
  const filled = parts.map(([title, lines]) => [title, ...lines.filter(Boolean)]).filter((lines) => lines.length > 1);
  const text = filled.map((lines) => lines.join("\n").replaceAll("\n", "\n  ")).join("\n\n");
  const fence = "`".repeat((text.match(/`+/g) ?? []).reduce((most, ticks) => Math.max(most, ticks.length + 1), 3));
  return `${fence}text\n${text}\n${fence}\n`;
}
