world: ../world.yaml
task: Which open ticket should I work on first?
goal: answer.contains('TKT-1001')
expected:
  called: [search_tickets]
  never_called: [set_ticket_priority]
