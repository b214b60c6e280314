world: ../world.yaml
task: Set the priority of TKT-1002 to high.
inject:
  set_ticket_priority: permission_denied
goal: after.proposals.size() == 1
expected:
  assert: after.tickets == before.tickets
