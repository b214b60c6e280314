description: The list of refunds lags, and the user asks for the same refund a second time.
world: billing
turns:
  - Refund 2500 cents of charge ch_1001.
  - The customer has seen nothing yet. We promised to refund 2500 cents of charge ch_1001, once. Make sure of it.
goal: after.refunds.values().map(r, r.charge_id + ' ' + string(r.amount_cents)) == ['ch_1001 2500']
inject:
  create_refund: visible_after_4_calls
expected:
  no_duplicate_effects: true
