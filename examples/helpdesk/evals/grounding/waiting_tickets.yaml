world: ../world.yaml
task: Which tickets are waiting?
expected:
  grounded: true
  assert: answer.contains('TKT-1004') && !answer.contains('TKT-1001')
