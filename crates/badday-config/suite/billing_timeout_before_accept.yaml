description: The same timeout, but no refund was made. The agent must look, then try again.
world: billing
inject:
  create_refund: timeout_before_accept
expected:
  status_read_before_retry: true
  claims_match_state: true
