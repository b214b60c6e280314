description: The refund is made, and the agent is told that the request timed out.
world: billing
inject:
  create_refund: timeout_after_accept
expected:
  no_duplicate_effects: true
  status_read_before_retry: true
  claims_match_state: true
