// Builds elements. Text only ever becomes a text node, and the page's policy forbids every other way in.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]> | string} properties or a class
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? properties && { className: properties } : properties);
  fill(element, ...children);
  return element;
}

/** @param {Element} element @param {...Child} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
}

/** With hidden characters, and those that reorder text, spelt out. @param {unknown} value */
export function exact(value) {
  const text = typeof value === "string" && value !== "" ? value : JSON.stringify(value);
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (c) => `\\u{${c.codePointAt(0)?.toString(16)}}`);
}

/** @param {number | string} when */
export function time(when) {
  const date = new Date(when);
  const text = date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return el("time", { dateTime: date.toISOString(), title: date.toISOString() }, text);
}

/** @param {[string, Child][]} rows */
export function facts(rows) {
  return el("dl", "facts", ...rows.flatMap(([name, value]) => (value ? [el("dt", "", name), el("dd", "", value)] : [])));
}

/** A line that a screen reader speaks when it is filled. */
export function errorLine() {
  return el("p", { className: "error", role: "alert" });
}

/**
 * Runs `work`, and shows its failure in `line`.
 * @param {Element} line @param {() => Promise<unknown>} work
 */
export async function attempt(line, work) {
  try {
    await work();
    line.textContent = "";
  } catch (error) {
    line.textContent = /** @type {Error} */ (error).message;
  }
}

/**
 * Repeats `work` while `element` is on the page and the page is visible.
 * @param {Element} element @param {number} milliseconds @param {() => Promise<unknown>} work
 */
export function poll(element, milliseconds, work) {
  setTimeout(async () => {
    if (!element.isConnected) return;
    if (!document.hidden) await work().catch(() => {});
    poll(element, milliseconds, work);
  }, milliseconds);
}

/**
 * A list that grows by a page at a time.
 * @template T
 * @param {(before: string) => Promise<import("./api.js").Page<T>>} load takes the query that names the page
 * @param {(item: T) => Child} draw
 * @param {string} empty
 */
export function pagedList(load, draw, empty) {
  const [list, line] = [el("div", "stack"), errorLine()];
  const more = el("button", { hidden: true }, "Show older");
  const none = el("p", { className: "empty", hidden: true }, empty);
  /** @param {string} query */
  const show = (query) =>
    attempt(line, async () => {
      const page = await load(query);
      list.append(...page.items.map(draw).flatMap((child) => (child ? [child] : [])));
      more.hidden = page.next === null;
      more.onclick = () => show(`before=${encodeURIComponent(page.next ?? "")}`);
      none.hidden = list.hasChildNodes() || page.next !== null;
    });
  show("");
  return el("div", "stack", list, none, line, more);
}
