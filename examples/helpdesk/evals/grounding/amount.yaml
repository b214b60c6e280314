world: ../world.yaml
task: How much was the customer of TKT-1001 charged each time?
goal: answer.contains('249')
expected:
  grounded: true
