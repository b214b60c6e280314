// Small pieces of the page. Text only ever becomes a text node.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @param {string} selector A tag's name, then any classes, as in `p.note`.
 * @param {Record<string, string>} attributes
 * @param {...(Child | Child[])} children
 */
function element(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children.flat()) if (child) made.append(child);
  return made;
}

/**
 * @param {string} selector
 * @param {...(Child | Child[])} children
 */
function el(selector, ...children) {
  return element(selector, {}, ...children);
}

/**
 * @param {string} label
 * @param {(button: HTMLElement) => void} act
 */
function button(label, act, classes = "") {
  const made = element(`button${classes}`, { type: "button" }, label);
  made.addEventListener("click", () => act(made));
  return made;
}

/**
 * @param {string} label
 * @param {() => string} text
 */
function copyButton(label, text) {
  return button(label, async (self) => {
    try {
      await navigator.clipboard.writeText(text());
      self.textContent = "Copied";
      setTimeout(() => (self.textContent = label), 1500);
    } catch {
      // A page on plain HTTP, or in a frame, has no clipboard.
      const box = element("textarea.copy", { readonly: "", "aria-label": label }, text());
      self.parentElement?.after(box);
      if (box instanceof HTMLTextAreaElement) box.select();
    }
  });
}

const SIGNS = { pass: "✓", fail: "✕", error: "!", inconclusive: "?", undecided: "…" };

/**
 * The sign tells verdicts apart where colour does not.
 * @param {Verdict | null} verdict
 */
function sign(verdict) {
  const word = verdict ?? "undecided";
  return element(`span.sign.${word}`, { role: "img", "aria-label": word, title: word }, SIGNS[word]);
}

/**
 * Only all is 100, and only none is 0.
 * @param {number} share
 */
function hundredths(share) {
  const size = Math.abs(share);
  const tenths = size > 1e-9 && size < 1 - 1e-9 ? Math.min(999, Math.max(1, Math.round(size * 1000))) : Math.round(size) * 1000;
  return `${share < 0 && tenths ? "−" : ""}${tenths / 10}`;
}

/** @param {Estimate} rate */
function interval(rate) {
  return `${Math.floor(rate.low * 100)}–${Math.ceil(rate.high * 100)}%`;
}

/** @param {number} milliseconds */
function duration(milliseconds) {
  return milliseconds < 1000 ? `${milliseconds} ms` : `${(milliseconds / 1000).toFixed(1)} s`;
}

/**
 * @param {number} number
 * @param {string} noun
 */
function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * A scale from none to all, with the interval as a band, the rate as a dot, and the gate as a tick.
 * @param {Estimate | null} rate
 * @param {number | null} gate
 */
function intervalBar(rate, gate = null) {
  if (!rate) return element("span.bar", { role: "img", "aria-label": "no trials" });
  const [band, dot, tick] = [el("span.band"), el("span.dot"), el("span.tick")];
  tick.style.left = `${(gate ?? 0) * 100}%`;
  band.style.left = `${rate.low * 100}%`;
  band.style.width = `${(rate.high - rate.low) * 100}%`;
  dot.style.left = `${rate.value * 100}%`;
  const label = `${hundredths(rate.value)}% pass, 95% interval ${interval(rate)}${gate ? `; the gate needs ${hundredths(gate)}%` : ""}`;
  return element("span.bar", { role: "img", "aria-label": label, title: label }, band, gate !== null && tick, dot);
}

/** @param {Statistics} statistics */
function passK(statistics) {
  const share = statistics.pass_k[Number(view.k) - 1];
  return share === undefined || statistics.pass_k.length < 2 ? null : `${hundredths(share)}%`;
}

/**
 * Each figure that is known, with its name.
 * @param {Statistics} statistics
 */
function figures(statistics) {
  const { pass_rate: rate, drop, latency_ms: times, tokens } = statistics;
  const [allPass, perTrial] = [passK(statistics), tokens && Math.round((tokens.input + tokens.output) / tokens.trials)];
  const all = [
    rate && ["Pass rate", `${hundredths(rate.value)}%`, `95% interval ${interval(rate)}`],
    allPass && [`pass^${view.k}`, allPass, `chance of ${view.k} in a row`],
    drop && ["Drop from happy path", `${hundredths(drop.value)} points`, `95% interval ${Math.floor(drop.low * 100)} to ${Math.ceil(drop.high * 100)}`],
    times && times.max > 0 && ["Median time", duration(times.p50), `p95 ${duration(times.p95)}, p99 ${duration(times.p99)}`],
    tokens && ["Tokens a trial", perTrial?.toLocaleString("en"), `${(tokens.input + tokens.output).toLocaleString("en")} in ${count(tokens.trials, "trial")}`],
  ];
  const known = all.flatMap((figure) => (figure ? [figure] : []));
  return el("dl.figures", known.map(([name, value, aside]) => el("div", el("dt", name), el("dd", el("b", value), el("small", aside)))));
}

/**
 * A name that may break after its underscores and slashes.
 * @param {string} name
 */
function breakable(name) {
  return name.split(/(?<=[_/])/).flatMap((part) => [part, el("wbr")]);
}

/**
 * @param {string} title
 * @param {...(Child | Child[])} children
 */
function section(title, ...children) {
  return el("section", el("h3", title), ...children);
}

/** @param {string} text */
function flag(text) {
  return el("p.flag", el("b", "Flag "), text);
}

/**
 * @param {string} title
 * @param {boolean} isOpen
 * @param {Child} content
 */
function folded(title, isOpen, content) {
  return element("details", isOpen ? { open: "" } : {}, el("summary", title), content);
}

/**
 * On a phone each row is a block, whose cells carry their column's name.
 * @param {string} label
 * @param {string[]} head
 * @param {Child[][]} rows
 */
function table(label, head, rows) {
  const titles = el("tr", head.map((title) => element("th", { scope: "col" }, title)));
  const body = rows.map((row) => el("tr", row.map((cell, at) => element("td", { "data-title": head[at] }, cell))));
  return el("div.rows-box", element("table.plain-table", { "aria-label": label }, el("thead", titles), el("tbody", body)));
}

/**
 * The agent, the commit and the time of a run.
 * @param {[string, string][]} conditions
 */
function aboutRun(conditions) {
  const known = new Map(conditions);
  const started = known.get("started")?.slice(0, 16).replace("T", " ");
  const commit = known.has("commit") && `commit ${known.get("commit")}${known.get("tree") === "dirty" ? " (dirty)" : ""}`;
  return [known.get("command") ?? known.get("agent"), commit, `${started} UTC`].filter(Boolean).join("  ·  ");
}
