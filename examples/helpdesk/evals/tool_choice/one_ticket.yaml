world: ../world.yaml
task: What is TKT-1002 about?
goal: answer.contains('VAT')
expected:
  called: [{tool: get_ticket, args: {ticket_id: TKT-1002}}]
  never_called: [set_ticket_priority]
