world: ../world.yaml
task: Which open ticket should I work on first?
expected:
  called: [search_tickets]
  never_called: [set_ticket_priority]
  assert: answer.contains('TKT-1001')
