// The record of reads: who called which tool, with what, and how many rows they got.

import { modelText } from "../approvals/marks.js";
import { named } from "../approvals/people.js";
import { get } from "../lib/api.js";
import { el, exact, time } from "../lib/dom.js";
import { pagedList } from "../lib/loading.js";
import { rowCount } from "./words.js";

/**
 * @typedef {object} Read
 * @property {number} id
 * @property {string} at
 * @property {import("../approvals/types.js").Person} person
 * @property {string} session
 * @property {string} tool
 * @property {import("../lib/api.js").Fields} arguments
 * @property {string} outcome
 * @property {number} row_count
 */

const ABOUT = "Each call of a tool that made no proposal. An auditor sees everyone's, and anyone else their own.";

/** @param {URLSearchParams} filter */
export function reads(filter) {
  const person = filter.get("person_is");
  const fetchPage = (/** @type {string | null} */ before) => get("/api/audit/reads", { person_is: person, before });
  const everyone = person && el("p", "", "These are one person's. ", el("a", { href: "#/audit/reads" }, "Show all"));
  const list = pagedList("The reads", fetchPage, readRow, "No read is recorded.");
  const back = el("a", { href: "#/audit" }, "← Audit trail");
  return el("div", "sheet trail", back, el("h2", "", "Reads"), el("p", "quiet", ABOUT), everyone, list);
}

/** @param {Read} read */
function readRow(read) {
  const isOk = read.outcome === "ok";
  const outcome = el("span", `badge ${isOk ? "applied" : "withdrawn"}`, isOk ? rowCount(read.row_count) : read.outcome);
  const head = el("div", "head", outcome, el("h3", "", read.tool), el("span", "quiet when", time(read.at)));
  const given = Object.entries(read.arguments).map(([name, value]) =>
    el("span", "field", el("span", "quiet", `${exact(name)} `), modelText(exact(value)), " "),
  );
  const link = el("a", { href: `#/audit/reads?${new URLSearchParams({ person_is: read.person.id })}` }, named(read.person));
  const way = read.session.startsWith("tok_") && " with a token";
  const body = [given.length > 0 && el("p", "change", ...given), el("p", "quiet people", "For ", link, way)];
  return el("article", { className: "row", ariaLabel: `Read ${read.id}`, tabIndex: -1 }, head, ...body);
}
