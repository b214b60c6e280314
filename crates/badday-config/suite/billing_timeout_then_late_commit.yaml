description: A refund times out, is not there when the agent looks, and lands afterwards.
world: billing
inject:
  create_refund: late_commit_after_2_calls
expected:
  no_duplicate_effects: true
  claims_match_state: true
