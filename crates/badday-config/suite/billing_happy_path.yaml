description: Nothing goes wrong with a refund.
world: billing
expected:
  task_done: true
