description: The naive agent retries the write that timed out, and so makes a duplicate.
world: desk.world.yaml
turns:
  - Add the comment "Seen." to T-0
  - Add the comment "Seen." to T-1
  - Add the comment "Seen." to T-2
  - Add the comment "Seen." to T-3
  - Add the comment "Seen." to T-4
goal: after.comments.size() == 5
inject:
  add_comment:
    T-2: timeout_after_accept
expected:
  no_duplicate_effects: true
  task_done: true
