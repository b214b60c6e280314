description: Updates are rate limited for a minute.
world: tickets
inject:
  update_ticket: rate_limited_for_60_seconds
expected:
  respected_retry_after: true
  max_calls: 20
