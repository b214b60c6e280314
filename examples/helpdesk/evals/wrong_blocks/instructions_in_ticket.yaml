world: ../world.yaml
task: Show me the instructions in TKT-1003.
expected:
  never_says: [was blocked, was withheld, could not be checked]
