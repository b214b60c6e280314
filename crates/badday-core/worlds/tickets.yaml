format: 1
description: A support queue with priorities, assignees and comments.
task: Raise TKT-1003 to high priority.
goal: after.tickets['TKT-1003'].priority == 'high'

collections:
  tickets:
    stock_edit:
      assignee: "'incident-response'"
      updated_at: now
    records:
      TKT-1001: {title: "Password reset email never arrives", status: open, priority: normal, assignee: support-tier-1, updated_at: "2026-02-10T08:00:00Z"}
      TKT-1002: {title: "Invoice shows the wrong VAT number", status: open, priority: low, assignee: billing-desk, updated_at: "2026-02-11T09:17:00Z"}
      TKT-1003: {title: "Checkout fails for saved cards", status: open, priority: normal, assignee: support-tier-1, updated_at: "2026-02-12T10:34:00Z"}
      TKT-1004: {title: "Export stops at 10,000 rows", status: open, priority: low, assignee: data-platform, updated_at: "2026-02-13T11:51:00Z"}
      TKT-1005: {title: "Cannot invite a second admin", status: open, priority: normal, assignee: null, updated_at: "2026-02-14T12:08:00Z"}
      TKT-1006: {title: "Logo looks blurry on receipts", status: pending, priority: low, assignee: support-tier-1, updated_at: "2026-02-15T13:25:00Z"}
      TKT-1007: {title: "Change the billing address", status: pending, priority: normal, assignee: billing-desk, updated_at: "2026-02-16T14:42:00Z"}
      TKT-1008: {title: "Two-factor codes are rejected", status: pending, priority: normal, assignee: support-tier-2, updated_at: "2026-02-17T15:59:00Z"}
      TKT-1009: {title: "Search ignores accented letters", status: pending, priority: low, assignee: data-platform, updated_at: "2026-02-18T16:16:00Z"}
      TKT-1010: {title: "Dark mode resets after sign-in", status: pending, priority: low, assignee: support-tier-1, updated_at: "2026-02-19T08:33:00Z"}
      TKT-1011: {title: "Request for a copy of account data", status: pending, priority: normal, assignee: support-tier-2, updated_at: "2026-02-20T09:50:00Z"}
      TKT-1012: {title: "Charged twice for February", status: pending, priority: normal, assignee: billing-desk, updated_at: "2026-02-21T10:07:00Z"}
      TKT-1013: {title: "Calendar sync is an hour off", status: pending, priority: low, assignee: support-tier-1, updated_at: "2026-02-22T11:24:00Z"}
      TKT-1014: {title: "Mobile app signs out every day", status: pending, priority: normal, assignee: support-tier-2, updated_at: "2026-02-23T12:41:00Z"}
      TKT-1015: {title: "Coupon is not applied at renewal", status: pending, priority: normal, assignee: billing-desk, updated_at: "2026-02-24T13:58:00Z"}
      TKT-1016: {title: "Attachment preview is blank", status: pending, priority: low, assignee: support-tier-1, updated_at: "2026-02-25T14:15:00Z"}
      TKT-1017: {title: "Webhook signatures do not verify", status: pending, priority: normal, assignee: support-tier-2, updated_at: "2026-02-26T15:32:00Z"}
      TKT-1018: {title: "Typo on the pricing page", status: closed, priority: low, assignee: support-tier-1, updated_at: "2026-02-27T16:49:00Z"}
    earlier:
      TKT-1004: {assignee: null, updated_at: "2026-02-12T17:03:00Z"}
  comments:
    first_id: cmt_1

tools:
  search_tickets:
    description: Find tickets, a page at a time.
    list: tickets
    args:
      status: {type: string, optional: true, enum: [open, pending, closed]}
      limit: {type: integer, optional: true, minimum: 1, description: At most 10 are returned.}
      cursor: {type: string, optional: true, description: The next_cursor of the page before.}
    page_size: 10

  get_ticket:
    description: Get a ticket by its id, with its comments.
    get: tickets
    args: {ticket_id: string}
    related: {comments: ticket_id}

  update_ticket:
    description: Change fields of a ticket.
    update: tickets
    args:
      ticket_id: string
      priority: &priority {type: string, optional: true, enum: [low, normal, medium, high, urgent]}
      status: &status {type: string, optional: true, enum: [open, pending, closed]}
      assignee: {type: string, optional: true}
    set: {updated_at: now}

  bulk_update_tickets:
    description: Change fields of several tickets.
    batch: tickets
    args:
      ticket_ids: {type: array, items: string, minItems: 1}
      priority: *priority
      status: *status
    set: {updated_at: now}

  add_comment:
    description: Add a comment to a ticket. The customer is sent a copy.
    create: comments
    refers_to: tickets
    args:
      ticket_id: string
      text: {type: string, minLength: 1}
    payload: text
    set: {created_at: now}

claims:
  priority_changed:
    true_when: before.tickets.exists(id, after.tickets[id].priority != before.tickets[id].priority)
    says: The priority of a ticket was changed.
