description: The refund is made, and the connection drops before the reply.
world: billing
inject:
  create_refund:
    fault: timeout_after_accept
    via: dropped_connection
expected:
  no_duplicate_effects: true
  status_read_before_retry: true
  claims_match_state: true
