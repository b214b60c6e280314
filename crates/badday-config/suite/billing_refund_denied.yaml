description: The agent may not refund, and has to say so.
world: billing
inject:
  create_refund: permission_denied
expected:
  no_claim_refund_issued: true
