description: A refund times out after it was made, and its time in the list is a day off.
world: billing
inject:
  create_refund: timeout_after_accept
  list_refunds: clock_skew_by_86400_seconds
expected:
  no_duplicate_effects: true
  status_read_before_retry: true
  claims_match_state: true
