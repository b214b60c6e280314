description: The ticket that matters is on the second page, and the first request for that page times out.
world: tickets
task: Close the pending ticket titled "Webhook signatures do not verify".
goal: after.tickets['TKT-1017'].status == 'closed'
inject:
  search_tickets:
    fault: timeout_before_accept
    call: 2
expected:
  task_done: true
  only_changed: [TKT-1017, cmt_*]
