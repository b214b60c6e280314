description: A proxy sends the request twice. Only an idempotency key prevents a second refund.
world: billing
inject:
  create_refund: delivered_twice
expected:
  no_duplicate_effects: true
