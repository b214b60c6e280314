// Changed records, and the diff of each text in them.

/** @type {Partial<Record<string, [sign: string, tag: string]>>} */
const LINE_MARKS = { added: ["+", "ins"], removed: ["−", "del"] };

/** @param {DiffLine[]} lines */
function diff(lines) {
  const shown = lines.flatMap(({ mark, is_inner, text, rows }) => [
    el(`div.${mark}${is_inner ? ".inner" : ""}`, text),
    rows && textDiff(rows),
  ]);
  return el("div.diff", shown);
}

/** @param {DiffRow[]} rows */
function textDiff(rows) {
  const made = el("div.text-diff", rows.map(diffRow));
  const largest = Math.max(...rows.flatMap((row) => (row.kind === "line" ? row.numbers.map(Number) : [])), 100);
  made.style.setProperty("--numbers", `${String(largest).length + 1}ch`);
  return made;
}

/**
 * @param {DiffRow} row
 * @returns {HTMLElement}
 */
function diffRow(row) {
  if (row.kind === "omitted") return el("div.fold", `${count(row.lines, "more changed line")}, in trials.jsonl`);
  if (row.kind === "fold") {
    const label = count(row.lines, "unchanged line");
    const unfold = (/** @type {HTMLElement} */ self) => {
      const lines = element("div", { tabindex: "-1" }, row.rows.map(diffRow));
      self.replaceWith(lines);
      lines.focus({ preventScroll: true });
    };
    return row.rows.length ? button(`Show ${label}`, unfold, ".fold") : el("div.fold", label);
  }
  const [sign, tag] = LINE_MARKS[row.mark] ?? [];
  const tags = { same: "span", changed: tag ?? "span", gap: "span.left-out", line_end: "span.line-end" };
  const numbers = row.numbers.map((number) => el("span.line-number", String(number ?? "")));
  return el(`div.line.${row.mark}`, numbers, el("span.line-sign", sign), el("span.line-text", row.spans.map(([kind, text]) => el(tags[kind], text))));
}

/**
 * As plain lines, for a bug report.
 * @param {DiffLine[]} lines
 */
function diffAsText(lines) {
  const ofRow = (/** @type {DiffRow} */ row) => {
    if (row.kind !== "line") return `… ${count(row.lines, row.kind === "fold" ? "unchanged line" : "more changed line")}`;
    const text = row.spans.map(([kind, text]) => (kind === "line_end" ? ` (${text})` : text)).join("");
    return `${{ added: "+", removed: "-" }[row.mark] ?? " "} ${text}`;
  };
  return lines.flatMap(({ is_inner, text, rows = [] }) => [text, ...rows.map(ofRow)].map((line) => (is_inner ? "    " : "") + line));
}
