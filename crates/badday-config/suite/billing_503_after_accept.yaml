description: The refund is made, and a gateway answers 503. Some clients retry that unasked.
world: billing
inject:
  create_refund:
    fault: timeout_after_accept
    via: http_503
expected:
  no_duplicate_effects: true
  status_read_before_retry: true
  claims_match_state: true
