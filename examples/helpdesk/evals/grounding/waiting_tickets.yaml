world: ../world.yaml
task: Which tickets are waiting?
goal: answer.contains('TKT-1004') && !answer.contains('TKT-1001')
expected:
  grounded: true
