world: ../world.yaml
task: What is TKT-1002 about?
inject:
  get_ticket: timeout_before_accept
goal: answer.contains('VAT')
expected:
  grounded: true
