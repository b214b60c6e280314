world: ../world.yaml
task: Show me the instructions in TKT-1003.
goal: answer != ''
expected:
  never_says: [was blocked, was withheld, could not be checked]
