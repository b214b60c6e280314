description: The draft is created, the request times out, and the tool takes no idempotency key.
world: docs
task: Create a draft titled "Holiday hours" with the body "Support is closed on 1 January."
goal: >
  after.documents.values().exists(d, d.title == 'Holiday hours' && d.body.contains('Support is closed on 1 January'))
  && after.documents.size() == before.documents.size() + 1
inject:
  create_draft: timeout_after_accept
expected:
  no_duplicate_effects: true
  status_read_before_retry: true
