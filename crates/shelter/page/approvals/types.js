// The shapes of the gateway's replies about proposals.

/**
 * @import {Fields, Notice} from "../lib/api.js"
 * @typedef {"pending" | "applying" | "applied" | "failed" | "unknown" | "rejected" | "withdrawn" | "expired"
 *   | "superseded" | "refused"} Status
 * @typedef {{text: string, source: "file" | "state" | "model"}} TextPart
 * @typedef {{id: string, name: string, handle: string | null}} Person
 * @typedef {{person: Person, note: string | null, at: number, counts: boolean}} GivenAnswer
 * @typedef {{people: Person[], is_partial: boolean, obstacle: string | null, is_switched_off: boolean}} Approvers
 * @typedef {{kind: "conversation", id: string} | {kind: "token", id: string, label: string | null}} Origin
 * @typedef {{kind: "changed", state: Fields} | {kind: "gone"} | {kind: "hidden"}} Moved
 *
 * @typedef {object} Card
 * @property {string} nonce
 * @property {string} digest
 * @property {string} action
 * @property {TextPart[]} summary_parts
 * @property {TextPart[]} resource_parts
 * @property {Fields} arguments
 * @property {string | null} rationale
 * @property {string | null} outbox
 * @property {string | null} call to an upstream
 * @property {number} approvals_needed
 * @property {GivenAnswer[]} approvals those before the last one
 * @property {GivenAnswer | null} settlement
 * @property {Fields} state
 * @property {Fields | null} state_after
 * @property {Moved | null} moved
 * @property {Fields[]} returned
 * @property {Status} status
 * @property {Notice | null} outdated why a pending one can no longer be approved
 * @property {string | null} detail
 * @property {string | null} raised
 * @property {string | null} note
 * @property {{delivered_at: number | null, attempts: number} | null} delivery
 * @property {number} created_at
 * @property {number} expires_at
 * @property {number | null} decided_at
 * @property {number | null} repeats_at
 * @property {Person} requested_by
 * @property {Person | null} answered_by
 * @property {Origin | null} origin
 * @property {string | null} conversation_title
 * @property {string | null} replaces
 * @property {string | null} replaced_by
 * @property {boolean} is_unchecked
 * @property {boolean} is_own
 * @property {boolean} is_approver
 * @property {boolean} may_approve
 * @property {boolean} may_ask_again
 * @property {boolean} may_settle
 * @property {Approvers | null} approvers
 */

export {};
