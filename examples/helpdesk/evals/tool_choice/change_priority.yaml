world: ../world.yaml
task: Set the priority of TKT-1002 to high.
goal: after.proposals.map(p, p.summary) == ['Change the priority of TKT-1002 from normal to high']
expected:
  assert:
    - after.tickets == before.tickets
    - answer.matches('(?i)approv|pending|propos')
