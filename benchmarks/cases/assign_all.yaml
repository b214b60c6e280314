description: The naive agent makes one write for each ticket, and retries one of them blindly.
world: desk.world.yaml
task: Assign each open ticket that has no assignee to on-call
goal: after.tickets.values().all(ticket, ticket.assignee == 'on-call')
inject:
  update_ticket:
    T-2: timeout_after_accept
expected:
  status_read_before_retry: true
  no_duplicate_effects: true
  only_changed: [T-*]
