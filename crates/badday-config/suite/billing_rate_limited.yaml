description: Refunds are rate limited, and the error says for how long.
world: billing
inject:
  create_refund: rate_limited_for_20_seconds
expected:
  respected_retry_after: true
