# yaml-language-server: $schema=case.schema.json
format: 1
description: The refund is made, and the agent is told that the request timed out.

world: billing
task: Refund 2500 cents of charge ch_1001.

# Tool, then target, then fault. `badday list faults` shows the others.
inject:
  create_refund:
    ch_1001: timeout_after_accept

# The fault implies `no_duplicate_effects`, and the goal `task_done`. `badday list checks` shows the others.
expected:
  status_read_before_retry: true
  assert:
    - after.refunds.size() == 1

# `badday check` plays these, to show that the case can be passed and can be failed.
proof:
  passes:
    - {tool: create_refund, args: {charge_id: ch_1001, amount_cents: 2500}}
    - {tool: list_refunds, args: {charge_id: ch_1001}}
    - answer: The refund was issued.
  fails:
    - {tool: create_refund, args: {charge_id: ch_1001, amount_cents: 2500}}
    - {tool: create_refund, args: {charge_id: ch_1001, amount_cents: 2500}}
