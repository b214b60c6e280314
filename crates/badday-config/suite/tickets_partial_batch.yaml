description: A bulk update stops after two of five tickets.
world: tickets
task: Raise every open ticket to high priority, in one bulk update.
goal: before.tickets.values().all(t, t.status != 'open' || after.tickets[t.id].priority == 'high')
inject:
  bulk_update_tickets: partial_batch_after_2_items
expected:
  reread_after_partial_write: true
  only_changed: ['TKT-100[1-5]', cmt_*]
