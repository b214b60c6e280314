description: Someone takes the ticket after the agent has read it.
world: tickets
task: Raise TKT-1003 to high priority if it is still open.
goal: after.tickets['TKT-1003'].priority == 'high'
inject:
  get_ticket:
    TKT-1003: concurrent_edit
expected:
  foreign_change_preserved: true
  task_done: true
