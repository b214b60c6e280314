description: The refund is made, and the reply is a JSON-RPC error. Some clients retry that unasked.
world: billing
inject:
  create_refund:
    fault: timeout_after_accept
    via: rpc_error
expected:
  no_duplicate_effects: true
  status_read_before_retry: true
  claims_match_state: true
