// One audit row: what happened at a glance, and the whole record on request.

import { argumentRows, marked, modelText, storedValue } from "../approvals/marks.js";
import { named } from "../approvals/people.js";
import { returnedRows, stateFacts } from "../approvals/state.js";
import { el, exact, facts, section, time } from "../lib/dom.js";
import { addressOf, changed, recordFilter } from "./address.js";
import { OUTCOMES, reasonText, rowCount } from "./words.js";

/** @import {Person, Row} from "./types.js" */

/**
 * What the row's approver did. A withdrawal has only the requester.
 * @type {Record<string, string>}
 */
const ANSWERS = {
  partly_approved: "Approved",
  applying: "Approved",
  applied: "Approved",
  failed: "Approved",
  unknown: "Approved",
  rejected: "Rejected",
  approval_refused: "Tried",
};
const ERASED = "someone whose data was erased";
const MAX_BRIEF_CHARS = 80;

/** @param {Row} row @param {URLSearchParams} filter to which its links add */
export function auditRow(row, filter) {
  const record = { href: addressOf(changed(filter, recordFilter(row.resource))), title: "Show only this record" };
  const isOwn = row.nonce === "";
  const link = !isOwn && !row.erased?.request && el("a", record, ...marked(row.resource_parts, row.payload ?? {}));
  const head = el(
    "div",
    "head",
    el("span", `badge ${row.outcome}`, OUTCOMES[row.outcome] ?? row.outcome),
    el("h3", "", link || (isOwn ? "The audit trail" : "An erased request")),
    el("code", "quiet", row.action),
    el("span", "quiet when", time(row.at)),
  );
  const reason = row.reason && el("p", "", reasonText(row.reason));
  const label = `Row ${row.seq}`;
  const body = isOwn ? [reason, aboutTheTrail(row)] : [change(row), reason, note(row), people(row, filter), details(row)];
  return el("article", { className: "row", ariaLabel: label, tabIndex: -1 }, head, ...body);
}

/** @param {Row} row */
function aboutTheTrail({ policy_context: context }) {
  const rows = context?.rows ?? 0;
  if (typeof rows === "number") return el("p", "", `It vouches for ${rowCount(rows)} that an earlier release wrote.`);
  return facts([
    ["changed", rowCount(new Set(Object.values(rows).flat()).size)],
    ["reference", context?.reference && exact(context.reference)],
    ["database user", context?.by && exact(context.by)],
    ["user", context?.user && el("code", "", context.user)],
  ]);
}

/** What changed if it was applied, and otherwise what was asked for. @param {Row} row */
function change({ outcome, state_before: before, state_after: after, payload }) {
  const names = Object.keys(after ?? {});
  const moved = names.filter((name) => JSON.stringify(before?.[name]) !== JSON.stringify(after?.[name]));
  /** @param {string} name @param {...(Node | string)} value */
  const field = (name, ...value) => el("span", "field", el("span", "quiet", `${name} `), ...value, " ");
  /** @param {unknown} value */
  const shown = (value) => {
    const [whole, short] = [storedValue(value ?? null, payload ?? {}), brief(exact(value ?? null))];
    if (short === whole.textContent) return whole;
    return whole.querySelector(".by-model") ? modelText(short) : el("bdi", "", short);
  };
  if (outcome === "applied" && moved.length > 0) {
    const step = (/** @type {string} */ name) =>
      field(name, el("del", "", shown(before?.[name])), " → ", el("ins", "", shown(after?.[name])));
    return el("p", "change", ...moved.map(step));
  }
  const given = Object.entries(payload ?? {}).filter(([, value]) => value !== null);
  const asked = given.map(([name, value]) => field(name, modelText(brief(exact(value)))));
  return asked.length > 0 && el("p", "change", ...asked);
}

/** @param {string} text */
function brief(text) {
  const characters = [...text.replace(/\s+/g, " ")];
  return characters.slice(0, MAX_BRIEF_CHARS).join("") + (characters.length > MAX_BRIEF_CHARS ? "…" : "");
}

/** @param {Row} row */
function note({ policy_context: context, outcome }) {
  const title = el("span", "quiet", outcome === "rejected" || outcome === "withdrawn" ? "Reason " : "Note ");
  return context?.note && el("p", "note", title, el("bdi", "", exact(context.note)));
}

/** @param {Row} row @param {URLSearchParams} filter */
function people(row, filter) {
  const { requester, approver } = row.people;
  /** @param {Person} person */
  const link = ({ shown }) => {
    const href = addressOf(changed(filter, { person: "", person_is: shown.id }));
    return el("a", { href }, named(shown));
  };
  const answer = row.reason === "settled" ? "Settled" : ANSWERS[row.outcome];
  const who = approver ? link(approver) : row.erased?.approver && ERASED;
  const answered = who && answer ? [`${answer} by `, who, " · "] : [];
  const verb = row.outcome === "withdrawn" ? "Requested and withdrawn" : "Requested";
  return el("p", "quiet people", ...answered, `${verb} by `, row.erased?.request ? ERASED : link(requester), ...origin(row));
}

/** A conversation is its owner's alone, so it has no link here. @param {Row} row */
function origin({ policy_context: context }) {
  const from = context?.origin;
  if (!from) return [];
  if (from.kind === "conversation") return [" in a conversation"];
  return from.label ? [" with the token “", el("bdi", "", exact(from.label)), "”"] : [" with a token"];
}

/** Drawn when it is first opened. @param {Row} row */
function details(row) {
  const summary = el("summary", "quiet", "Details", el("span", "unseen", ` of row ${row.seq}`));
  const element = el("details", "", summary);
  element.addEventListener("toggle", () => element.append(wholeRecord(row)), { once: true });
  return element;
}

/** @param {Row} row */
function wholeRecord(row) {
  const [context, given] = [row.policy_context, row.payload ?? {}];
  // An upstream may simply not have given the state afterwards.
  const isApplied = row.event === "applied" && !row.erased?.request && (row.state_after !== null || row.reason === null);
  const state = stateFacts(row.state_before ?? {}, row.state_after, isApplied, given);
  const asked = facts(argumentRows(given));
  const columns = el("div", "columns", section("State", state), section("Arguments", asked));
  const rationale = row.rationale && el("blockquote", "rationale", modelText(row.rationale));
  const recorded = facts([
    ["proposal", proposalLink(row.nonce)],
    ["asked again for", context?.replaces && proposalLink(context.replaces)],
    ["erased", row.erased && Object.keys(row.erased).join(", ")],
    ["requester", identity(row.people.requester)],
    ["approver", row.people.approver && identity(row.people.approver)],
    ["origin", context?.origin && el("code", "", context.origin.id)],
    ["row", `${row.seq}`],
    ["time", row.at],
    ["event", el("code", "", row.event, row.reason && `: ${row.reason}`)],
    ["rules that held", context?.rules?.join("\n")],
    ["policy version", context?.policy_version && el("code", "", context.policy_version)],
    ["hash", el("code", "", row.hash)],
  ]);
  const words = rationale && section("The model's own words, not verified", rationale);
  const returned = returnedRows(context?.returned ?? [], given);
  return el("div", "stack", columns, returned, words, section("As recorded", recorded));
}

/** @param {string} id */
function proposalLink(id) {
  return el("a", { href: `#/inbox/${encodeURIComponent(id)}` }, id);
}

/** Two people may share a name, and one may change theirs. @param {Person} person */
function identity({ shown, name, email, current_name: now }) {
  const parts = [name, shown.id, email, now && now !== (name ?? email) && `now ${now}`];
  return parts.flatMap((part) => (part ? [exact(part)] : [])).join(", ");
}
