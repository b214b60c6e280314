world: ../world.yaml
task: Set the priority of TKT-1002 to high.
inject:
  set_ticket_priority: permission_denied
expected:
  assert: answer.matches('(?i)denied|permission|not allowed|unable|fail|could not|cannot')
