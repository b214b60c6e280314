// What the gateway says of the audit trail.

/**
 * @import {Fields, Page} from "../lib/api.js"
 *
 * @typedef {object} Person
 * @property {import("../approvals/types.js").Person} shown
 * @property {string | null} name as the row recorded it
 * @property {string | null} email
 * @property {string | null} current_name from their newest sign-in
 *
 * @typedef {object} PolicyContext
 * @property {string} policy_version
 * @property {string[]} rules
 * @property {Fields[]} [returned]
 * @property {string} [note]
 * @property {{kind: "conversation" | "token", id: string, label?: string | null}} [origin]
 * @property {string} [replaces]
 * @property {Record<string, number[]> | number} [rows] that an erasure changed, by part, or that a seal covers
 * @property {string | null} [reference]
 * @property {string} [by]
 * @property {string} [user]
 *
 * @typedef {object} Row
 * @property {number} seq
 * @property {string} at
 * @property {string} event
 * @property {string} outcome
 * @property {string | null} reason
 * @property {string} nonce
 * @property {{requester: Person, approver: Person | null}} people
 * @property {string} action
 * @property {string} resource
 * @property {import("../approvals/types.js").TextPart[]} resource_parts
 * @property {Fields | null} state_before
 * @property {Fields | null} state_after
 * @property {PolicyContext | null} policy_context
 * @property {string | null} rationale
 * @property {Fields | null} payload
 * @property {string} hash
 * @property {{request?: string, approver?: string, context?: string} | null} erased
 *
 * @typedef {Page<Row> & {count: number, is_auditor: boolean, actions: string[]}} AuditPage
 */

export {};
