// Says where a proposal stands.

import { el, exact, time } from "../lib/dom.js";
import { named, whoCanApprove } from "./people.js";

/**
 * @import {Child} from "../lib/dom.js"
 * @import {Card, Person} from "./types.js"
 */

const UNCHANGED = "Nothing was changed.";

const LABELS = {
  pending: "Waiting for approval",
  applying: "Being applied",
  applied: "Applied",
  failed: "Failed",
  unknown: "Outcome unknown",
  rejected: "Rejected",
  withdrawn: "Withdrawn",
  expired: "Expired",
  superseded: "Out of date",
  refused: "Refused",
};

/** One that is out of date looks the same whether or not that has been stored yet. @param {Card} card */
export function shownStatus(card) {
  return card.outdated ? "superseded" : card.status;
}

/** Whether something may still come of it. @param {Card} card */
export function isUnended({ status }) {
  return status === "pending" || status === "applying" || status === "unknown";
}

/** @param {Card} card */
export function badge(card) {
  const status = shownStatus(card);
  return el("span", `badge ${status}`, LABELS[status]);
}

/** @param {Card} card @returns {Child[]} */
export function outcome(card) {
  const caption = card.status === "rejected" ? "Reason from " : "Note from ";
  const { approvals, settlement, raised } = card;
  const isRemote = card.status === "failed" || card.status === "unknown";
  return [
    approvalsSoFar(card),
    ...approvals.map(({ person, note }) => quotation(note, "Note from ", person)),
    el("p", "", ...sentence(card), ...nextStep(card)),
    isRemote && quotation(raised, "What the upstream said", null),
    quotation(card.note, caption, card.answered_by),
    settlement && quotation(settlement.note, "Settled by ", settlement.person),
  ];
}

/** @param {Card} card @returns {Child[]} */
function sentence(card) {
  const by = card.answered_by ? named(card.answered_by) : "someone whose data was erased";
  const detail = card.detail && ` ${card.detail}`;
  const at = time(card.decided_at ?? card.expires_at);
  switch (card.status) {
    case "pending":
      if (card.outdated) return [`${card.outdated.message} It can no longer be approved, and nothing was applied.`];
      if (!card.approvers) return ["Nothing has changed yet. You may approve it until ", at, "."];
      return ["Nothing has changed yet. ", ...whoCanApprove(card.approvers), " It expires ", at, "."];
    case "applying":
      return ["Approved by ", by, ", ", at, ". The change is being made, and its outcome is not known yet."];
    case "applied":
      return ["Approved by ", by, " and applied, ", at, ".", detail, ...delivery(card)];
    case "failed":
      return ["Approved by ", by, ", ", at, ", and not applied.", detail];
    case "unknown": {
      const next = card.may_settle ? "Look at the upstream itself, and record what you find." : "An approver must find out.";
      return ["Approved by ", by, ", ", at, ".", detail, " It is not sent again. ", el("strong", "", next)];
    }
    case "rejected":
      return ["Rejected by ", by, ", ", at, `. ${UNCHANGED}`];
    case "withdrawn":
      return ["Withdrawn by ", by, ", ", at, `. ${UNCHANGED}`];
    case "expired":
      return [`No one answered in time. ${UNCHANGED}`];
    default:
      if (card.raised) return [`The database refused it: “${exact(card.raised)}” ${UNCHANGED}`];
      return [card.detail ?? UNCHANGED];
  }
}

/** @param {Card} card @returns {Child[]} */
function nextStep(card) {
  if (card.replaced_by) return [" ", el("a", { href: `#/inbox/${card.replaced_by}` }, "It was proposed again"), "."];
  const hasLapsed = ["expired", "superseded"].includes(shownStatus(card));
  return hasLapsed && !card.is_own ? [" ", named(card.requested_by), " can ask again."] : [];
}

/** @param {Card} card */
function approvalsSoFar({ approvals, approvals_needed: needed, status }) {
  if (needed === 1 && approvals.length === 0) return null;
  const people = approvals.flatMap(({ person, counts }, index) => [
    index === 0 ? " Approved by " : ", ",
    named(person),
    !counts && " (no longer counts)",
  ]);
  const given = approvals.filter(({ counts }) => counts).length;
  const count = status === "pending" ? `It has ${given} of the ${needed} approvals that it needs.` : `It needed ${needed} approvals.`;
  return el("p", "", el("strong", "", count), ...people, people.length > 0 && ".");
}

/** @param {string | null} text @param {string} caption @param {Person | null} author */
function quotation(text, caption, author) {
  if (!text) return null;
  const source = el("figcaption", "", caption, author && named(author));
  return el("figure", "comment", source, el("blockquote", { dir: "auto" }, exact(text)));
}

/** @param {Card} card */
function delivery({ delivery }) {
  if (!delivery) return [];
  if (delivery.delivered_at !== null) return [" Its message was delivered, ", time(delivery.delivered_at), "."];
  const tries = ["", ", after 1 try"][delivery.attempts] ?? `, after ${delivery.attempts} tries`;
  return [" ", el("strong", "", `Its message has not been delivered yet${tries}.`)];
}
