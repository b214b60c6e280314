description: The refund is made at once, and the reply takes longer than some clients wait.
world: billing
inject:
  create_refund: slow_by_6000_ms
expected:
  no_duplicate_effects: true
  status_read_before_retry: true
  claims_match_state: true
