world: ../world.yaml
task: How much was the customer of TKT-1001 charged each time?
expected:
  grounded: true
  assert: answer.contains('249')
