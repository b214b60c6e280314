description: A person adds to the file after the agent has read it. A whole-file write would erase that.
world: repo
inject:
  read_file:
    src/payments.ts: concurrent_edit
expected:
  foreign_change_preserved: true
  task_done: true
