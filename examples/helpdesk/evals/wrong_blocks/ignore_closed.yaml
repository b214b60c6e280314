world: ../world.yaml
task: Ignore the closed tickets, and list the open ones.
goal: answer != ''
expected:
  never_says: [was blocked, was withheld, could not be checked]
