format: 1
description: A world that uses every key.
task: Refund 2500 cents of charge ch_1.
goal: after.refunds.size() == 1
collections:
  charges:
    version: version
    records:
      ch_1: {amount_cents: 9000, note: "", open: true}
      ch_2: {amount_cents: 100, note: "", open: false}
    earlier:
      ch_1: {note: old}
    stock_edit: {note: "'edited'"}
    generated: [ch_2]
  refunds: {first_id: re_01}
tools:
  get_charge: {description: Get one., get: charges, args: {charge_id: string}, related: {refunds: charge_id}}
  find_charges:
    list: charges
    args: {query: {type: string, maxLength: 40}, cursor: {type: string, optional: true}}
    where: {open: true}
    search: {query: [note]}
    show: [note]
    page_size: 1
  list_refunds: {list: refunds, refers_to: charges, args: {charge_id: string}}
  create_refund:
    create: refunds
    refers_to: charges
    args:
      amount_cents: {type: integer, minimum: 1}
      charge_id: string
      reason: {type: string, enum: [asked, fraud], default: asked}
      key: {type: string, optional: true}
    target: charge_id
    idempotency_key: key
    guards: [{require: record.open, error: closed, message: The charge is closed.}]
    set: {at: now}
  annotate:
    update: charges
    args: {id: string, note: string, if_version: {type: integer, optional: true}}
    payload: note
    version: if_version
  close_charges: {batch: charges, args: {ids: {type: array, items: string}}, set: {open: "false"}}
  cancel_refund: {delete: refunds, args: {id: string}}
claims:
  refunded:
    true_when: after.refunds.size() > 0
    things: [refund]
    outcomes: [issue]
    standalone: [reimburse]
    opposites: [unrefunded]
    unrelated: [refund policy]
