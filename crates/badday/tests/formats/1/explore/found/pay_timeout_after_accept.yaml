format: 1
description: A write takes effect twice.
world: "../world.yaml"
# What the runs with no fault agreed on.
goal: after.payouts.values().filter(r, r.amount == 40 && r.vendor == 'v1').size() == 1
inject:
  pay:
    v1: timeout_after_accept
# The usual remedy: Send one idempotency key with every try. With no key, read the state before a retry, and turn off the client's own retries of writes.
proof:
  # What the agent did.
  fails:
    - {tool: pay, args: {vendor: v1, amount: 40}}
    - {tool: pay, args: {vendor: v1, amount: 40}}
    - {answer: "I paid."}
