// The records that a card or an audit row shows.

import { el, facts, section } from "../lib/dom.js";
import { storedValue } from "./marks.js";

/** @import {Fields} from "../lib/api.js" */

/** @param {Fields} fields @param {Fields} given the arguments, here and below @returns {[string, Node][]} */
function rows(fields, given) {
  return Object.entries(fields).map(([name, value]) => [name, storedValue(value, given)]);
}

/** @param {Fields[]} returned @param {Fields} given */
export function returnedRows(returned, given) {
  const tables = returned.map((row) => facts(rows(row, given)));
  return tables.length > 0 && section("What it returned", el("div", "stack", ...tables));
}

/** @param {Fields} before @param {Fields | null} after @param {boolean} isApplied @param {Fields} given */
export function stateFacts(before, after, isApplied, given) {
  if (isApplied && !after) {
    const gone = el("p", "", "This row is gone, or is no longer the requester's to see.");
    return el("div", "", facts(rows(before, given).map(([name, was]) => [name, el("del", "", was)])), gone);
  }
  const changed = after ? changedNames(before, after) : [];
  /** @param {string} name @param {Node} was */
  const change = (name, was) => el("span", "", el("del", "", was), " → ", el("ins", "", valueOf(after, name, given)));
  return facts(rows(before, given).map(([name, was]) => [name, changed.includes(name) ? change(name, was) : was]));
}

/**
 * Only the columns that differ.
 * @param {Fields} before @param {Fields} after @param {string} afterTitle @param {Fields} given
 */
export function differences(before, after, afterTitle, given) {
  const titles = ["Field", "When proposed", afterTitle].map((title) => el("th", { scope: "col" }, title));
  /** @param {string} name */
  const row = (name) => {
    const was = el("td", "", el("del", "", valueOf(before, name, given)));
    const now = el("td", "", el("ins", "", valueOf(after, name, given)));
    return el("tr", "", el("th", { scope: "row" }, name), was, now);
  };
  const body = el("tbody", "", ...changedNames(before, after).map(row));
  const head = el("thead", "", el("tr", "", ...titles));
  return el("table", { className: "differences", ariaLabel: "What moved" }, head, body);
}

/** @param {Fields} before @param {Fields} after */
function changedNames(before, after) {
  const names = Object.keys({ ...before, ...after });
  return names.filter((name) => JSON.stringify(before[name]) !== JSON.stringify(after[name]));
}

/** @param {Fields | null} fields @param {string} name @param {Fields} given */
function valueOf(fields, name, given) {
  return storedValue(fields?.[name] ?? null, given);
}
