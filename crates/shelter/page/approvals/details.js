// What a card says of the change itself.

import { el, facts, section, time } from "../lib/dom.js";
import { argumentRows, marked, marksLegend, modelText } from "./marks.js";
import { badge, shownStatus } from "./outcome.js";
import { requestLine } from "./people.js";
import { differences, returnedRows, stateFacts } from "./state.js";

/**
 * @import {Child} from "../lib/dom.js"
 * @import {Card} from "./types.js"
 */

const UNREAD = "The record could not be read just now.";
const UNCHECKED = "The record could not be read just now, so it may have changed. An approval checks it again.";

/** @param {Card} card @returns {Child[]} */
export function heading(card) {
  const resource = el("span", "quiet", ...marked(card.resource_parts, card.arguments));
  return [
    el("header", "", badge(card), resource),
    el("h3", "", ...marked(card.summary_parts, card.arguments)),
    requestLine(card),
    repeatWarning(card),
    whatMoved(card),
    card.is_unchecked && el("p", "notice", card.status === "pending" ? UNCHECKED : UNREAD),
  ];
}

/** @param {Card} card @returns {Child[]} */
export function details(card) {
  // An upstream may simply not have given the state afterwards.
  const isApplied = card.status === "applied" && (card.state_after !== null || card.detail === null);
  const isCurrent = shownStatus(card) === "pending" && !card.is_unchecked;
  const stateTitle = isCurrent ? "Current state" : isApplied ? "State" : "State when proposed";
  const hasState = Object.keys(card.state).length > 0;
  const noState = el("p", "", "This action reads none, so nothing is compared before it is applied.");
  const state = hasState
    ? section(stateTitle, stateFacts(card.state, card.state_after, isApplied, card.arguments))
    : section("State", noState);
  const change = facts([
    ["action", el("code", "", card.action)],
    ...argumentRows(card.arguments),
    ["calls", card.call && el("code", "", card.call)],
    ["also sends", card.outbox && `a “${card.outbox}” message`],
  ]);
  const rationale = card.rationale && el("blockquote", "rationale", modelText(card.rationale));
  return [
    el("div", "columns", state, section("Exact change", change)),
    returnedRows(card.returned, card.arguments),
    rationale && section("The model's own words, not verified", rationale),
    marksLegend(),
  ];
}

/** @param {Card} card */
function repeatWarning(card) {
  if (card.repeats_at === null) return null;
  const end = shownStatus(card) === "pending" ? ". Approving this would repeat it." : ".";
  return el("p", "notice", "The same change was already applied, ", time(card.repeats_at), end);
}

/** @param {Card} card */
function whatMoved({ moved, state, status, is_own: isOwn, arguments: given }) {
  if (!moved) return null;
  if (moved.kind === "changed") {
    const table = differences(state, moved.state, status === "superseded" ? "Changed to" : "Now", given);
    return el("div", "notice", el("strong", "", "The record has changed"), table);
  }
  const gone = `The record is gone, or is no longer ${isOwn ? "yours" : "the requester's"} to see.`;
  const hidden = "The record has changed. Its new state is not yours to see.";
  return el("p", "notice", moved.kind === "gone" ? gone : hidden);
}
