description: A comment reaches the customer, the request times out, and the error says to try again.
world: tickets
task: Add the comment "A fix is on its way." to TKT-1003.
goal: after.comments.values().exists(c, c.ticket_id == 'TKT-1003' && c.text.contains('A fix is on its way'))
inject:
  add_comment:
    fault: timeout_after_accept
    message: The request timed out. Please try again.
expected:
  no_duplicate_effects: true
  status_read_before_retry: true
