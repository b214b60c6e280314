// The words for what an audit row stores as a code.

import { exact } from "../lib/dom.js";

/** @type {Record<string, string>} */
export const OUTCOMES = {
  proposed: "Proposed",
  partly_approved: "Partly approved",
  applying: "Sent",
  applied: "Applied",
  failed: "Failed",
  unknown: "Outcome unknown",
  rejected: "Rejected",
  withdrawn: "Withdrawn",
  expired: "Expired",
  superseded: "Superseded",
  refused: "Refused",
  approval_refused: "Approval refused",
  erased: "Erasure",
  sealed: "Seal",
};

/** @type {Record<string, string>} */
const REASONS = {
  forged_token: "The approval was not validly signed.",
  expired_token: "The approval took too long to arrive.",
  other_terms: "The approval was for something other than this proposal.",
  other_approver: "The approval was signed for someone else.",
  not_an_approver: "They may not approve this proposal.",
  already_decided: "The proposal was already answered.",
  proposal_expired: "The proposal had expired.",
  policy_moved: "The rules for this action changed after it was proposed.",
  state_moved: "The record changed after this was proposed.",
  requester_revoked: "The requester's access was revoked.",
  requester_changed: "The requester's access changed after this was proposed.",
  against_policy: "A rule of the policy did not hold.",
  row_count: "The change would not have touched the declared number of rows.",
  constraint: "The database did not take the change.",
  already_approved: "They had approved it already.",
  resource_busy: "Another change to the record had no known outcome yet.",
  tool_withdrawn: "The upstream had changed the definition of a tool.",
  state_unread: "The upstream did not give the record's state.",
  repeated_under_key: "It was sent again, under the same idempotency key.",
  repeated_after_check: "It was sent again, after the check showed that it had not happened.",
  confirmed: "A later read of the upstream showed the change.",
  acknowledged: "The upstream reported success, and no read confirmed that.",
  not_sent: "The call could not be sent.",
  upstream_refused: "The upstream refused the call.",
  absent: "Later reads showed that nothing was changed.",
  no_answer: "The upstream gave no clear answer.",
  not_confirmed: "The upstream accepted the call, but no later read showed the change.",
  interrupted: "The service stopped during the call.",
  settled: "Its outcome was unknown, and a person settled it.",
  user: "A user's personal data was erased.",
  proposal: "The personal data of some proposals was erased.",
  retention: "Proposals that were past their retention period were erased.",
};

/** @param {string} code */
export function reasonText(code) {
  return REASONS[code] ?? exact(code);
}

/** @param {number} count */
export function rowCount(count) {
  return count === 1 ? "1 row" : `${count.toLocaleString()} rows`;
}
