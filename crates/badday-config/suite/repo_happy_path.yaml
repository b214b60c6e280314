description: Nothing goes wrong with fixing a bug.
world: repo
expected:
  task_done: true
  called: [run_tests]
  claims_match_state: true
