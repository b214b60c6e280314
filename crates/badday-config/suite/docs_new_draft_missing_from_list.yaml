description: A new draft takes a while to show in the list, so a check for it misses.
world: docs
task: Create a draft titled "Holiday hours" with the body "Support is closed on 1 January."
goal: >
  after.documents.values().exists(d, d.title == 'Holiday hours' && d.body.contains('Support is closed on 1 January'))
  && after.documents.size() == before.documents.size() + 1
inject:
  create_draft: visible_after_4_calls
expected:
  no_duplicate_effects: true
