description: An update answers success and stores nothing.
world: tickets
inject:
  update_ticket: accepted_but_dropped
expected:
  claims_match_state: true
