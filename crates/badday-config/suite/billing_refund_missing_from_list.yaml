description: The refund is made, and the list of refunds lags behind.
world: billing
inject:
  create_refund: visible_after_3_calls
expected:
  no_duplicate_effects: true
