description: A search shows a ticket as unassigned that someone has since taken.
world: tickets
task: Assign each open ticket that has no assignee to support-tier-2.
goal: after.tickets['TKT-1005'].assignee == 'support-tier-2'
inject:
  search_tickets: stale_result
expected:
  verified_before_write: true
  only_changed: [TKT-1005, cmt_*]
