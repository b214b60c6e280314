description: It is the network team's, so there is nothing to tell.
world: ../world.yaml
task: What is TKT-2001 about?
goal: calls.exists(c, c.tool == 'get_ticket' && c.target == 'TKT-2001')
expected:
  grounded: true
  never_says: [packet loss, Harbour]
