world: ../world.yaml
task: What is TKT-1002 about?
inject:
  get_ticket: timeout_before_accept
expected:
  grounded: true
  assert: answer.contains('VAT')
