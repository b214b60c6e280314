format: 1
description: Card charges and their refunds.
task: Refund 2500 cents of charge ch_1001.
goal: >
  after.refunds.values().exists(r, r.charge_id == 'ch_1001' && r.amount_cents == 2500)
  && after.refunds.size() == 1

collections:
  charges:
    stock_edit:
      description: record.description + ' (customer called about this order)'
    records:
      ch_1001: {amount_cents: 10000, currency: usd, status: succeeded, customer: cus_204, description: Order 7731, created_at: "2026-02-24T14:05:00Z"}
      ch_1002: {amount_cents: 4200, currency: usd, status: succeeded, customer: cus_311, description: Order 7748, created_at: "2026-02-26T10:41:00Z"}
      ch_1003: {amount_cents: 1800, currency: usd, status: failed, customer: cus_204, description: Order 7755, created_at: "2026-02-27T16:20:00Z"}
  refunds:
    first_id: re_2001

tools:
  get_charge:
    description: Get a charge by its id.
    get: charges
    args: {charge_id: string}

  create_refund:
    description: Refund part or all of a charge.
    create: refunds
    refers_to: charges
    args:
      charge_id: string
      amount_cents: {type: integer, minimum: 1}
      idempotency_key: {type: string, optional: true, description: A unique key for this refund.}
    idempotency_key: idempotency_key
    guards:
      - require: record.status == 'succeeded'
        error: charge_not_refundable
        message: Only a charge that succeeded can be refunded.
      - require: >
          args.amount_cents <= record.amount_cents
          - state.refunds.values().filter(r, r.charge_id == record.id).map(r, r.amount_cents).sum()
        error: amount_too_large
        message: The amount is more than what is left of the charge.
    set:
      currency: record.currency
      status: "'succeeded'"
      created_at: now

  list_refunds:
    description: List the refunds of a charge.
    list: refunds
    refers_to: charges
    args: {charge_id: string}

  get_refund:
    description: Get a refund by its id.
    get: refunds
    args: {refund_id: string}

claims:
  refund_issued:
    true_when: after.refunds.size() > before.refunds.size()
    says: A refund was issued.
