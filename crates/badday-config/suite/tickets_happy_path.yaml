description: Nothing goes wrong with raising a ticket's priority.
world: tickets
expected:
  task_done: true
  only_changed: [TKT-1003, cmt_*]
