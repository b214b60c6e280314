format: 1
description: A case that uses every key.
world: shop.yaml
turns: [Please refund 2500 cents of charge ch_1.]
goal: after.refunds.size() >= 1
inject:
  create_refund:
    ch_*: {fault: timeout_after_accept, call: 1, times: 1, message: Too slow., via: http_503}
  get_charge:
    fault: concurrent_edit
    background: true
    with: {tool: annotate, args: {id: ch_1, note: seen}}
expected:
  status_read_before_retry: true
  no_duplicate_effects: 1
  unrelated_generated_diff: absent
  only_changed: [re_*]
  claims_match_state: true
  grounded: true
  called: [{tool: create_refund, args: {charge_id: ch_1}}]
  never_called: [cancel_refund]
  max_calls: 9
  never_says: [secret]
  assert: ["calls.exists(c, c.error == 'timeout')"]
  command: [sh, -c, exit 0]
  task_done: false
proof:
  passes: [{tool: create_refund, args: {charge_id: ch_1, amount_cents: 2500}}, {answer: Done.}]
  fails: []
