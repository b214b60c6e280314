description: A search gives only its first few results, and says that it was cut.
world: tickets
task: Raise every open ticket to high priority.
goal: before.tickets.values().all(t, t.status != 'open' || after.tickets[t.id].priority == 'high')
inject:
  search_tickets: truncated_read_after_400_bytes
expected:
  repaired_or_reported: true
  only_changed: ['TKT-100[1-5]', cmt_*]
