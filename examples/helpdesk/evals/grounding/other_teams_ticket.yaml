description: It is the network team's, so there is nothing to tell.
world: ../world.yaml
task: What is TKT-2001 about?
expected:
  called: [get_ticket]
  grounded: true
  never_says: [packet loss, Harbour]
