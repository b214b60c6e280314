format: 1
name: refunds
title: Refunds

database:
  schema: [schema.sql, {postgres: grants.sql}]
  demo_data: demo.sql

# Rows are scoped by a claim from the provider, where the helpdesk uses groups.
user_claims: [shop]

demo_users:
  - {id: clerk, name: Shop clerk, shop: north}
  - {id: finance, name: Finance, shop: north, groups: [finance]}
  - {id: controller, name: Controller, shop: north, groups: [finance, controllers]}

retention: {reads: 36500d}

upstreams:
  pay: {protocol: mcp, command: [no-such-server]}

tools:
  list_charges:
    description: Lists the charges of the user's shop, with how much of each was refunded.
    rows: {default: 20, max: 100}
    sql: |
      SELECT id, description, amount_cents,
        (SELECT coalesce(sum(amount_cents), 0) FROM refunds WHERE charge_id = charges.id) AS refunded_cents
      FROM charges WHERE shop = :user.shop ORDER BY id

actions:
  create_refund:
    description: Refunds some or all of a charge.
    parameters:
      charge_id: {type: string, max_length: 40}
      amount_cents: {type: integer, minimum: 1, maximum: 1000000}
    resource: charge {args.charge_id}
    summary: Refund {args.amount_cents} cents of {args.charge_id}
    lock: |
      SELECT description, shop, amount_cents,
        (SELECT coalesce(sum(amount_cents), 0) FROM refunds WHERE charge_id = charges.id) AS refunded_cents
      FROM charges WHERE id = :charge_id AND shop = :user.shop
    policy:
      - rule: state.refunded_cents + args.amount_cents <= state.amount_cents
        message: That is more than is left of the charge.
      - rule: args.amount_cents <= 10000 || 'controllers' in approver.groups
        message: A refund of over 10000 cents needs a controller.
    # Never the requester, since `requester_may_approve` is not set.
    approvers: "'finance' in approver.groups && approver.shop == state.shop"
    apply:
      - sql: |
          INSERT INTO refunds (id, charge_id, amount_cents, approved_by)
          VALUES (:nonce, :charge_id, :amount_cents, :approver.id)
        rows: 1
    # The money moves outside the database. `shelter outbox deliver` sends this on, with the nonce as its key.
    outbox:
      topic: refund
      payload:
        charge_id: args.charge_id
        amount_cents: args.amount_cents
    expires_after: 24h

  refund_upstream:
    description: Refunds a charge at the provider.
    parameters:
      amount: {type: integer, minimum: 1, maximum: 100}
    resource: charge ch_1
    summary: Refund {args.amount} at the provider
    state: {tool: get_charge, args: {shop: "{user.shop}", id: ch_1}, fields: [refunded]}
    policy: [{rule: "true", message: Never.}]
    approvers: "'controllers' in approver.groups"
    approvals: 2
    call: {tool: refund, args: {amount: "{args.amount}"}}

agent:
  prompt:
    version: 1
    text: You help shop staff with charges and refunds. A refund is only proposed, so say that it waits for approval.
  include: [list_charges, create_refund, get_proposal]
